// SPDX-License-Identifier: Apache-2.0
// The part of WatershedSegmenter that measures the labels.

#include "cudaseg/watershed/segmenter.h"
#include "measure/label_sums.h"
#include "segmenter/input/input_reader.h"
#include "segmenter/table_builder.h"

namespace cudaseg
{
namespace
{
/** The number of voxels that are measured at a time. */
constexpr int64_t MeasuredVoxels = 1 << 16;

struct BasinRow : RegionRow
{
  Vector3 centroid;
  double  mean;
};

Table
TableOf(const std::shared_ptr<LabelSums> & sums, const Placement & placement)
{
  TableBuilder<BasinRow> table;
  table.AddRegionColumns("voxels", "volume", placement.VoxelVolume());
  for (const int axis : { 0, 1, 2 })
  {
    table.Add(Message("centroid_", "xyz"[axis]), [axis](const BasinRow & row) { return row.centroid[axis]; });
  }
  table.Add("mean", [](const BasinRow & row) { return row.mean; });
  return table.Build(sums->Labels().count, [sums, placement](uint64_t row) {
    const auto [voxels, indices, low, high] = sums->At(row);
    const auto mean = [count = static_cast<double>(voxels)](auto sum) { return static_cast<double>(sum) / count; };
    return BasinRow{
      { sums->Labels().LabelIn(row), voxels, { { { low[0], low[1], low[2] }, { high[0], high[1], high[2] } } } },
      placement.Position({ mean(indices[0]), mean(indices[1]), mean(indices[2]) }),
      sums->Mean(row)
    };
  });
}
} // namespace

void
WatershedSegmenter::StartMeasuring()
{
  m_Sums = std::make_shared<LabelSums>(Image().shape, 1, m_Counts[0], ShareOfBudget() / 2, settings.scratchDirectory);
}

void
WatershedSegmenter::Measure(Context & context, int64_t first, int64_t end, ConstPixels labels, Place place)
{
  const int64_t slice = Squeezed(Image().shape).Slice();
  Context       host(OptionsFor(context, HostPlace));
  while (m_Sums && m_Sums->Slices() >= first && m_Sums->Slices() < end && slice > 0)
  {
    // A read is as large as its half of the table's share allows.
    const int64_t from = m_Sums->Slices();
    const auto    most =
      std::clamp<int64_t>(static_cast<int64_t>(ShareOfBudget() / 2 / (Input()->ReadBytes() + sizeof(uint64_t))),
                          MeasuredVoxels,
                          256 * MeasuredVoxels);
    const int64_t slices = std::min(std::max<int64_t>(most / slice, 1), end - from);
    ConstPixels   part = labels + (from - first) * slice;
    const Block   copy(HostPlace, place == HostPlace ? 0 : slices * slice * part.Type().bytes);
    if (place != HostPlace)
    {
      context.CopyOut(copy.Data(), part.Data(), slices * slice * part.Type().bytes);
      part = { copy.Data(), part.Type() };
    }
    m_Sums->Add(slices, part, Input()->Read(host, SlicesOf(Image().shape, from, from + slices), false).values);
  }
}

Table
WatershedSegmenter::MakeTable(Context & context, size_t)
{
  Require(m_Sums != nullptr, "there is no table, because the last run did not measure");
  const Shape slices = Squeezed(Image().shape);
  for (int64_t first = m_Sums->Slices(); first < slices.nz && slices.Slice() > 0; first = m_Sums->Slices())
  {
    const Window box =
      SlicesOf(Image().shape, first, std::min(first + DivideUp(MeasuredVoxels, slices.Slice()), slices.nz));
    const Block labels(HostPlace, box.size.Count() * settings.labelType.bytes);
    Paint(context, box, 0, { labels.Data(), settings.labelType });
  }
  return TableOf(m_Sums, Image().placement);
}

double
WatershedSegmenter::Mean(uint64_t label) const
{
  Require(m_Sums != nullptr && !m_Counts.empty(), "there are no means; run the filter, and ask it to measure");
  return m_Sums->Mean(m_Sums->Labels().RowOf(label));
}
} // namespace cudaseg
