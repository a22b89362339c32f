// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/table/columns.h"

#include <cmath>

namespace cudaseg::ray_tracing
{
TableRows::Record
TableRows::RecordOf(const RegionTable & regions, uint64_t label)
{
  Record     record{};
  const auto box = regions.Box(label);
  const auto middle = [&box](int64_t Voxel::* axis) { return static_cast<double>(box[0].*axis + box[1].*axis) / 2; };
  static_cast<RegionRow &>(
    record) = { label, regions.Area(label), box, { middle(&Voxel::x), middle(&Voxel::y), middle(&Voxel::z) } };
  if (regions.HasDepth())
  {
    record.meanDepth = regions.MeanDepth(label);
    record.plane = regions.Plane(label).value_or(FittedPlane{ { NAN, NAN, NAN }, NAN, NAN, NAN, NAN });
    record.extent = regions.Extent(label);
  }
  return record;
}

void
TableRows::Append(const Record & record, const RegionTable & regions)
{
  const auto append = [this](const auto & value) {
    const auto * const bytes = reinterpret_cast<const char *>(&value);
    m_Held->insert(m_Held->end(), bytes, bytes + sizeof value);
  };
  append(record);
  for (int band = 0; band < m_Bands; ++band)
  {
    append(regions.Mean(record.label, band));
  }
  ++m_Rows;
}

void
TableRows::Add(const RegionTable & regions)
{
  m_Bands = regions.Bands();
  m_HasDepth = regions.HasDepth();
  for (uint64_t index = 0; index < regions.Count(); ++index)
  {
    Append(RecordOf(regions, regions.LabelIn(index)), regions);
  }
}

void
TableRows::Add(const Tracker & tracker, int64_t slice)
{
  const RegionTable & regions = tracker.Regions();
  m_Bands = regions.Bands();
  m_HasDepth = regions.HasDepth();
  m_IsTracked = true;
  for (const TrackedRegion & region : tracker.Tracked())
  {
    Record record = RecordOf(regions, region.label);
    record.frame = tracker.Frames() - 1;
    record.age = region.age;
    record.box[0].z = record.box[1].z = slice;
    Append(record, regions);
  }
}

void
TableRows::KeepWithin(uint64_t bytes, const std::string & scratchDirectory)
{
  // While a vector grows, it takes up to three times its size.
  if (m_Held->size() <= bytes / 3)
  {
    return;
  }
  m_File = m_File ? m_File : std::make_shared<ScratchFile>(scratchDirectory);
  m_File->Write(m_BytesInFile, m_Held->data(), m_Held->size());
  m_BytesInFile += m_Held->size();
  m_Held->clear();
}

std::vector<TableRows::Row>
TableRows::Load(uint64_t first, uint64_t count) const
{
  const uint64_t    begin = first * RowBytes();
  const uint64_t    end = begin + count * RowBytes();
  std::vector<char> fromFile(std::clamp(m_BytesInFile, begin, end) - begin);
  if (!fromFile.empty())
  {
    m_File->Read(begin, fromFile.data(), fromFile.size());
  }
  std::vector<Row> rows;
  rows.reserve(count);
  for (uint64_t at = begin; at < end; at += RowBytes())
  {
    const char * const bytes = at < m_BytesInFile ? &fromFile[at - begin] : &(*m_Held)[at - m_BytesInFile];
    Record             record;
    std::memcpy(&record, bytes, sizeof record);
    Row & row = rows.emplace_back(Row{ record, std::vector<double>(m_Bands) });
    std::copy_n(bytes + sizeof record, m_Bands * sizeof(double), reinterpret_cast<char *>(row.means.data()));
  }
  return rows;
}

Table
TableRows::MakeTable(const Placement & placement) const
{
  TableBuilder<Row> table;
  const auto        addAxes = [&table](const char * prefix, const char * suffix, const auto & vectorOf) {
    for (const int axis : { 0, 1, 2 })
    {
      table.Add(Message(prefix, "xyz"[axis], suffix), [=](const Row & row) { return vectorOf(row)[axis]; });
    }
  };
  table.AddRegionColumns("pixels", "area", placement);
  table.AddBandColumns("mean_", m_Bands, [](const Row & row, int band) { return row.means[band]; });
  if (m_HasDepth)
  {
    table.Add("mean_depth_m", [](const Row & row) { return row.meanDepth; });
    addAxes("normal_", "", [](const Row & row) { return row.plane.normal; });
    table.Add("distance_m", [](const Row & row) { return row.plane.distance; });
    table.Add("residual_m", [](const Row & row) { return row.plane.residual; });
    addAxes("centroid_", "_m", [](const Row & row) { return row.extent.centroid; });
    addAxes("min_", "_m", [](const Row & row) { return row.extent.least; });
    addAxes("max_", "_m", [](const Row & row) { return row.extent.most; });
    table.Add("length_m", [](const Row & row) { return row.plane.length; });
    table.Add("width_m", [](const Row & row) { return row.plane.width; });
  }
  if (m_IsTracked)
  {
    table.Add("frame", [](const Row & row) { return row.frame; });
    table.Add("age", [](const Row & row) { return row.age; });
  }
  return table.BuildFromBatches(m_Rows,
                                [rows = *this](uint64_t first, uint64_t count) { return rows.Load(first, count); });
}
} // namespace cudaseg::ray_tracing
