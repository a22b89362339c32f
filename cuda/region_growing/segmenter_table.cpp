// SPDX-License-Identifier: Apache-2.0
// The part of RegionGrowingSegmenter that measures the segments.

#include "cudaseg/region_growing/segmenter.h"

#include "measure/columns/tables.h"
#include "region_growing/streaming/streamed.h"
#include "segmenter/input/input_reader.h"

#include <cmath>

namespace cudaseg
{
namespace
{
/** For each label of a scale, the label that its pixels have at the next. Both are in the context's memory. */
std::vector<uint32_t>
FindParents(Context & context, Pixels fine, Pixels coarse, int64_t pixels, uint64_t count)
{
  constexpr int64_t     Chunk = 1 << 16;
  std::vector<uint32_t> parents(count + 1);
  fine.Visit(LabelTypes{}, [&](auto * labels) {
    using Label = Pointee<decltype(labels)>;
    std::vector<Label> own(Chunk);
    std::vector<Label> next(Chunk);
    for (int64_t first = 0; first < pixels; first += Chunk)
    {
      const int64_t length = std::min(Chunk, pixels - first);
      context.CopyOut(own.data(), labels + first, length * sizeof(Label));
      context.CopyOut(next.data(), (coarse + first).Data(), length * sizeof(Label));
      for (int64_t i = 0; i < length; ++i)
      {
        parents[own[i]] = static_cast<uint32_t>(next[i]);
      }
    }
  });
  return parents;
}

struct SegmentRow : RegionRow
{
  uint64_t perimeter;
  uint64_t zone;
};

} // namespace

void
RegionGrowingSegmenter::Measure(Context & context, const std::vector<Pixels> & whole, const uint32_t * zones)
{
  const Shape & shape = Image().shape;
  for (size_t scale = 0; scale + 1 < Results(); ++scale)
  {
    m_Scales[scale]->parents =
      m_Streamed
        ? m_Streamed->Parents(scale)
        : FindParents(context, whole[scale], whole[scale + 1], shape.Count(), m_Scales[scale]->segments.Count());
  }

  // The graph has been freed, so a part of its memory serves for the sums. A segment's zone is the mean of that image.
  const bool          hasZones = Input("zones") != nullptr;
  const uint64_t      share = Budget() / 8;
  LabelSums::Contents contents;
  contents.images.assign(hasZones ? 1 : 0, { ElementType::Of<uint32_t>(), 1 });
  TrimHostPool(0);
  for (const auto & scale : m_Scales)
  {
    scale->sums = std::make_shared<LabelSums>(shape, contents, share / Results(), settings.scratchDirectory);
    scale->sums->Records().Expect(scale->segments.Count());
  }
  if (!m_Streamed)
  {
    for (size_t scale = 0; scale < Results() && shape.Count() > 0; ++scale)
    {
      m_Scales[scale]->sums->Add(context,
                                 { WholeOf(shape), { whole[scale].Data(), whole[scale].Type() }, { { zones } } });
    }
    return;
  }
  // Streamed labels are looked up on the host, and the sums are taken where they lie.
  Context       host(OptionsFor(context, HostPlace));
  const Shape   slices = Squeezed(shape);
  const auto    pixels = static_cast<int64_t>(std::min<uint64_t>(share / (sizeof(uint32_t) + ReadBytes()), 1 << 22));
  const int64_t depth = std::max<int64_t>(pixels / slices.Slice(), 1);
  for (int64_t first = 0; first < slices.nz; first += depth)
  {
    const Window           box = SlicesOf(shape, first, std::min(first + depth, slices.nz));
    const Buffer<uint32_t> labels(host, box.size.Count());
    PreparedPixels         held{ labels.Data() };
    const ConstPixels      ownZones = ReadOther(host, "zones", box, held);
    for (size_t scale = 0; scale < Results(); ++scale)
    {
      Paint(host, box, scale, labels.Data());
      m_Scales[scale]->sums->Add(host, { box, labels.Data(), { { ownZones } } });
    }
  }
  ReleaseSources();
}

Table
RegionGrowingSegmenter::MakeTable(Context &, size_t result)
{
  const std::shared_ptr<const Scale> scale = m_Scales[result];
  const Shape &                      shape = Image().shape;
  const bool                         isVolume = shape.nx > 1 && shape.ny > 1 && shape.nz > 1;
  const auto                         bands = static_cast<int>(Job().bands);
  TableBuilder<SegmentRow>           table;
  table.AddRegionColumns("pixels", "area", Image().placement);
  table.Add("perimeter", [](const SegmentRow & row) { return row.perimeter; });
  table.Add("compactness", [isVolume](const SegmentRow & row) {
    const auto pixels = static_cast<double>(row.pixels);
    return static_cast<double>(row.perimeter) / (isVolume ? std::cbrt(pixels * pixels) : std::sqrt(pixels));
  });
  table.Add("smoothness", [isVolume](const SegmentRow & row) {
    const auto side = [&](int64_t Voxel::* axis) {
      return static_cast<double>(row.box[1].*axis - row.box[0].*axis + 1);
    };
    const auto [a, b, c] = Vector3{ side(&Voxel::x), side(&Voxel::y), side(&Voxel::z) };
    return static_cast<double>(row.perimeter) / (2 * (isVolume ? a * b + b * c + c * a : a + b + c - 1));
  });
  table.AddBandColumns(
    "mean_", bands, [scale](const SegmentRow & row, int band) { return scale->segments.Mean(row.label, band); });
  table.AddBandColumns(
    "std_", bands, [scale](const SegmentRow & row, int band) { return scale->segments.Deviation(row.label, band); });
  if (!scale->parents.empty())
  {
    table.Add("parent", [scale](const SegmentRow & row) { return scale->parents[row.label]; });
  }
  measure::AddCentroidColumns(table, Image().placement);
  const InputReader * const zones = Input("zones");
  if (zones != nullptr)
  {
    table.Add("zone", [](const SegmentRow & row) { return row.zone; });
  }
  const Table built = table.Build(scale->segments.Count(), [scale](uint64_t index) {
    const uint64_t * const record = scale->sums->RecordOf(index + 1, index);
    SegmentRow             row{};
    measure::Describe(index + 1, measure::PartOf<measure::PositionSums>(record), row);
    row.perimeter = scale->segments.Perimeter(row.label);
    row.zone = scale->sums->Bands() > 0 ? std::llround(scale->sums->MeanOf(record)) : 0;
    return row;
  });
  return zones == nullptr ? built
                          : built.WithIds("zone", zones->Source().ids ? zones->Source().ids : zones->Rules().Ids());
}
} // namespace cudaseg
