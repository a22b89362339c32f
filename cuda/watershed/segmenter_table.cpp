// SPDX-License-Identifier: Apache-2.0
// The part of WatershedSegmenter that measures the labels.

#include "cudaseg/watershed/segmenter.h"
#include "measure/columns/tables.h"
#include "segmenter/input/input_reader.h"

namespace cudaseg
{
namespace
{
/** The number of voxels that are measured at a time. */
constexpr int64_t MeasuredVoxels = 1 << 16;

struct BasinRow : RegionRow
{
  double mean;
};

Table
TableOf(const std::shared_ptr<LabelSums> & sums, const LabelCount & labels, const Placement & placement)
{
  TableBuilder<BasinRow> table;
  table.AddRegionColumns("voxels", "volume", placement);
  measure::AddCentroidColumns(table, placement);
  table.Add("mean", [](const BasinRow & row) { return row.mean; });
  // The rows are filled where they lie. Copying each into place would take longer than working it out.
  return table.BuildFromBatches(labels.count, [sums, labels](uint64_t first, uint64_t count) {
    std::vector<BasinRow> rows(count);
    for (BasinRow & row : rows)
    {
      const uint64_t   label = labels.LabelIn(first);
      const uint64_t * record = sums->RecordOf(label, first++);
      measure::Describe(label, measure::PartOf<measure::PositionSums>(record), row);
      row.mean = sums->MeanOf(record);
    }
    return rows;
  });
}

LabelSums::Contents
ContentsFor(const InputReader & image)
{
  return { { { image.Rules().Type(), 1 } } };
}

/** The slices are added in order, so this is also the next one to add. */
int64_t
SlicesIn(const LabelSums & sums, const Shape & shape)
{
  return shape.Count() > 0 ? sums.AddedPixels() / Squeezed(shape).Slice() : Squeezed(shape).nz;
}
} // namespace

std::shared_ptr<LabelSums>
WatershedSegmenter::NewSums(uint64_t bytes) const
{
  return std::make_shared<LabelSums>(Image().shape, ContentsFor(*Input()), bytes, settings.scratchDirectory);
}

void
WatershedSegmenter::StartMeasuring()
{
  uint64_t bytes = Input()->ReadBytes() > 0 ? ShareOfBudget() / 2 : ShareOfBudget(); // Reading takes the other half.
  // A small job without a budget is given a nominal one. That should not send its sums to disk while memory is free.
  if (settings.memoryBudget == 0 && 2 * m_Counts[0].count * LabelSums::BytesForLabel(ContentsFor(*Input())) > bytes)
  {
    bytes = std::max(bytes, DefaultMemoryBudget() / 16);
  }
  m_Sums = NewSums(bytes);
  m_Sums->Records().Expect(m_Counts[0].count);
}

void
WatershedSegmenter::Measure(Context & context, int64_t first, int64_t end, ConstPixels labels, Place place)
{
  if (!m_Sums || Image().shape.Count() == 0)
  {
    return;
  }
  // The sums are taken where the labels lie. The host's own context leaves the filter's progress alone.
  Context       host(OptionsFor(context, HostPlace));
  Context &     worker = place == HostPlace ? host : context;
  const Shape & shape = Image().shape;
  const int64_t slice = Squeezed(shape).Slice();
  // A read is as large as its half of the table's share allows.
  const auto most =
    std::clamp<int64_t>(static_cast<int64_t>(ShareOfBudget() / 2 / std::max<uint64_t>(Input()->ReadBytes(), 1)),
                        MeasuredVoxels,
                        256 * MeasuredVoxels);
  for (int64_t from = SlicesIn(*m_Sums, shape); from >= first && from < end; from = SlicesIn(*m_Sums, shape))
  {
    const Window         box = SlicesOf(shape, from, std::min(from + std::max<int64_t>(most / slice, 1), end));
    const PreparedPixels pixels = Input()->Read(worker, box, false);
    m_Sums->Add(worker, { box, labels + (from - first) * slice, { { pixels.values } } });
  }
}

Table
WatershedSegmenter::MakeTable(Context & context, size_t)
{
  Require(m_Sums != nullptr, "there is no table, because the last run did not measure");
  const Shape slices = Squeezed(Image().shape);
  for (int64_t first = SlicesIn(*m_Sums, Image().shape); first < slices.nz; first = SlicesIn(*m_Sums, Image().shape))
  {
    const Window box =
      SlicesOf(Image().shape, first, std::min(first + DivideUp(MeasuredVoxels, slices.Slice()), slices.nz));
    const Block labels(HostPlace, box.size.Count() * settings.labelType.bytes);
    Paint(context, box, 0, { labels.Data(), settings.labelType });
  }
  return TableOf(m_Sums, m_Counts[0], Image().placement);
}

std::vector<uint64_t>
WatershedSegmenter::SumSlab(Context & context, int64_t first, int64_t end, ConstPixels labels) const
{
  const auto           sums = NewSums(DefaultMemoryBudget());
  const Window         box = SlicesOf(Image().shape, first, end);
  const PreparedPixels pixels = Input()->Read(context, box, false);
  sums->Add(context, { box, labels, { { pixels.values } } });
  return sums->Records().Export();
}

Table
WatershedSegmenter::JoinSums(const std::function<std::optional<std::vector<uint64_t>>()> & next) const
{
  const auto             sums = NewSums(DefaultMemoryBudget());
  measure::RecordStore & records = sums->Records();
  while (const auto part = next())
  {
    records.Import(*part);
  }
  records.Finish();
  LabelCount labels{ records.Count() };
  for (uint64_t row = 0; Input("markers") != nullptr && row < labels.count; ++row)
  {
    labels.given.push_back(*records.At(row));
  }
  return TableOf(sums, labels, Image().placement);
}

double
WatershedSegmenter::Mean(uint64_t label) const
{
  Require(m_Sums != nullptr && !m_Counts.empty(), "there are no means; run the filter, and ask it to measure");
  return m_Sums->MeanOf(m_Sums->RecordOf(label, m_Counts[0].RowOf(label)));
}
} // namespace cudaseg
