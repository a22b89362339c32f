// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/table/columns.h"

#include <cmath>

namespace cudaseg::ray_tracing
{
void
TableRows::Add(const RegionTable & regions)
{
  m_Bands = regions.Bands();
  m_HasDepth = regions.HasDepth();
  for (uint64_t index = 0; index < regions.Count(); ++index)
  {
    const uint64_t label = regions.LabelIn(index);
    Row &          row = m_Rows->emplace_back();
    const auto     box = regions.Box(label);
    const auto middle = [&box](int64_t Voxel::* axis) { return static_cast<double>(box[0].*axis + box[1].*axis) / 2; };
    static_cast<RegionRow &>(
      row) = { label, regions.Area(label), box, { middle(&Voxel::x), middle(&Voxel::y), middle(&Voxel::z) } };
    for (int band = 0; band < m_Bands; ++band)
    {
      row.means.push_back(regions.Mean(label, band));
    }
    if (m_HasDepth)
    {
      row.meanDepth = regions.MeanDepth(label);
      row.plane = regions.Plane(label).value_or(FittedPlane{ { NAN, NAN, NAN }, NAN, NAN, NAN, NAN });
      row.extent = regions.Extent(label);
    }
  }
}

void
TableRows::Add(const Tracker & tracker, int64_t slice)
{
  m_IsTracked = true;
  size_t index = m_Rows->size();
  Add(tracker.Regions());
  for (const TrackedRegion & region : tracker.Tracked())
  {
    Row & row = m_Rows->at(index++);
    row.frame = tracker.Frames() - 1;
    row.age = region.age;
    row.box[0].z = row.box[1].z = slice;
  }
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
  return table.Build(m_Rows->size(), [rows = m_Rows](uint64_t index) { return (*rows)[index]; });
}
} // namespace cudaseg::ray_tracing
