// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/region_growing/segmenter.h"

#include "cudaseg/runtime/costs.h"
#include "region_growing/streaming/streamed.h"
#include "segmenter/input/input_reader.h"
#include "segmenter/table_builder.h"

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
};
} // namespace

OptionList
RegionGrowingSegmenter::ListOptions()
{
  OptionList list;
  list.Add("scale", options.scales, "Larger gives larger segments; several give nested results")
    .Length(1, 256)
    .Required("30")
    .Itk("Scales");
  list.Add("shape", options.shape, "The weight of shape against colour").Range(0, 1).Itk("Shape");
  list.Add("compactness", options.compactness, "The weight of compactness against smoothness")
    .Range(0, 1)
    .Itk("Compactness");
  list.Add("band_weights", options.bandWeights, "A weight for each band, not normalised")
    .Length(0, 1 << 20)
    .Default("1 each")
    .Itk("BandWeights");
  list
    .AddChoice("shape_features",
               options.shapeFeatures,
               { ShapeFeatures::Perimeter, ShapeFeatures::Moments },
               "How shape is measured")
    .Advanced()
    .Itk("ShapeFeatures");
  list.AddChoice("rule", options.rule, { MergeRule::MutualBestFit, MergeRule::BestFit }, "Which pairs merge in a round")
    .Advanced()
    .Itk("MergeRule");
  list.Add("min_size", options.minimumSize, "Merge segments of fewer pixels into their best neighbour")
    .Itk("MinimumSize");
  list.AddImage("segments", ImageRole::Segments, "Start from the labels of this image, and from pixels where it is 0");
  list.AddImage("zones", ImageRole::Zones, "Cross no border between two values of this image");
  return list;
}

Table
RegionGrowingSegmenter::MakeTable(Context &, size_t result)
{
  const std::shared_ptr<const Scale> scale = m_Scales[result];
  const Shape &                      shape = Image().shape;
  const bool                         isVolume = shape.nx > 1 && shape.ny > 1 && shape.nz > 1;
  const auto                         bands = static_cast<int>(Job().bands);
  TableBuilder<SegmentRow>           table;
  table.AddRegionColumns("pixels", "area", Image().placement.VoxelVolume());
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
  return table.Build(scale->segments.Count(), [scale](uint64_t row) {
    const SegmentTable & segments = scale->segments;
    return SegmentRow{ { row + 1, segments.Area(row + 1), segments.Box(row + 1) }, segments.Perimeter(row + 1) };
  });
}

ImageUse
RegionGrowingSegmenter::Use() const
{
  ImageUse use;
  use.skipsNonFinite = true;
  use.weights = options.bandWeights.size();
  return use;
}

double
RegionGrowingSegmenter::SecondsPerPixel() const
{
  return cost::RegionGrowing;
}

GrowingJob
RegionGrowingSegmenter::Job() const
{
  const InputRules & rules = Input()->Rules();
  return {
    Image().shape, rules.Type(), rules.Bands(), HasMask(), Input("segments") != nullptr, Input("zones") != nullptr
  };
}

void
RegionGrowingSegmenter::Prepare()
{
  options.measure = settings.measures;
  CheckGrowing(options, Image().shape, Job().bands);
}

uint64_t
RegionGrowingSegmenter::WorkBytes() const
{
  return InMemoryBytes(Job(), options) + Image().shape.Count() * settings.labelType.bytes * Results();
}

MemoryNeeds
RegionGrowingSegmenter::FilterNeeds(bool) const
{
  constexpr uint64_t ThinnestStrip = 32; // Thinner strips have no room for their margins.
  const uint64_t     whole = WorkBytes() + Image().shape.Count() * ReadBytes();
  const uint64_t     least = std::min(whole, ThinnestStrip * StripSliceBytes(Job(), options));
  return { least, whole, true };
}

bool
RegionGrowingSegmenter::PlanFilter(const Context & context)
{
  const uint64_t pixels = Image().shape.Count();
  return m_Streamed || FilterNeeds(false).whole > Budget() ||
         (context.OnDevice() && pixels > 0 && WorkBytes() + pixels * Job().InputBytes() > UsableDeviceMemory());
}

void
RegionGrowingSegmenter::Keep(std::vector<SegmentTable> tables)
{
  for (SegmentTable & table : tables)
  {
    m_Scales.push_back(std::make_shared<Scale>(Scale{ std::move(table), {} }));
  }
}

void
RegionGrowingSegmenter::Execute(Context & context, const WholeLabels & labels)
{
  const Shape &                 shape = Image().shape;
  std::optional<PreparedPixels> held;
  const auto                    read = [&](int64_t first, int64_t end) -> GrowingInput {
    const Window box = SlicesOf(shape, first, end);
    context.Synchronize();
    held.reset();
    PreparedPixels & pixels = held.emplace(ReadImage(context, box));
    return { pixels.values,
             Job().bands,
             pixels.present,
             ReadOther(context, "segments", box, pixels).As<uint32_t>(),
             ReadOther(context, "zones", box, pixels).As<uint32_t>() };
  };
  const auto release = [&] {
    context.Synchronize();
    held.reset();
    ReleaseSources();
  };

  if (!m_Streamed)
  {
    m_Scales.clear();
    std::vector<Pixels> whole;
    if (m_Streams)
    {
      m_Streamed = std::make_shared<StreamedSegments>(
        context, GrowingSource{ read, release }, Job(), options, Budget(), settings.scratchDirectory);
      Keep(std::move(m_Streamed->Tables()));
    }
    else
    {
      const GrowingInput input = read(0, Squeezed(shape).nz);
      std::generate_n(std::back_inserter(whole), Results(), [&] { return labels(whole.size()); });
      Keep(GrowRegions(context, input, shape, options, whole));
    }
    for (size_t scale = 0; settings.measures && scale + 1 < Results(); ++scale)
    {
      m_Scales[scale]->parents =
        m_Streamed
          ? m_Streamed->Parents(scale)
          : FindParents(context, whole[scale], whole[scale + 1], shape.Count(), m_Scales[scale]->segments.Count());
    }
  }
  for (const auto & scale : m_Scales)
  {
    m_Counts.push_back({ scale->segments.Count(), scale->segments.Count() });
  }
}

void
RegionGrowingSegmenter::Paint(Context & context, const Window & box, size_t result, Pixels labels)
{
  Require(m_Streamed != nullptr, "the labels are no longer kept; run the filter again");
  const auto [first, end] = SliceRangeOf(box);
  m_Streamed->Write(context.Threads(), result, first, end, labels);
}

const SegmentTable &
RegionGrowingSegmenter::Segments(size_t scale) const
{
  Require(scale < m_Scales.size(), "there are no segments for scale number ", scale, "; update the filter");
  return m_Scales[scale]->segments;
}
} // namespace cudaseg
