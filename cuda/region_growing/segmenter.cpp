// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/region_growing/segmenter.h"

#include "cudaseg/runtime/costs.h"
#include "region_growing/scale/choice.h"
#include "region_growing/streaming/strips.h"
#include "segmenter/input/input_reader.h"
#include "runtime/message.h"

namespace cudaseg
{
namespace
{
OptionList
List(GrowingOptions & options, uint64_t & segmentCount)
{
  OptionList list;
  list.Add("scale", options.scales, "Larger gives larger segments; several give nested results")
    .Length(1, 256)
    .Default("chosen from the image")
    .OneInPanel()
    .Itk("Scales");
  list.Add("segment_count", segmentCount, "Choose the scale that gives about so many segments")
    .Range(1)
    .Excludes({ "scale" })
    .Itk("NumberOfSegments");
  list.Add("shape", options.shape, "The weight of shape against colour").Range(0, 1).Itk("Shape");
  list.Add("compactness", options.compactness, "The weight of compactness against smoothness")
    .Range(0, 1)
    .Itk("Compactness");
  list.Add("unit", options.unit, "The difference in value that counts as 1 against shape")
    .Positive()
    .Default("from the image, or 1 with a `scale` unless the values are close fractions")
    .Advanced()
    .Itk("Unit");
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
} // namespace

OptionList
RegionGrowingSegmenter::ListOptions()
{
  return List(options, segmentCount);
}

Parameters
RegionGrowingSegmenter::GetParameters()
{
  GrowingOptions used = m_Used;
  return ParametersOf(List(used, segmentCount));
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

GrowingOptions
RegionGrowingSegmenter::PlannedOptions() const
{
  GrowingOptions planned = options;
  planned.scales.resize(Results(), 1);
  return planned;
}

bool
RegionGrowingSegmenter::Surveys() const
{
  return Image().shape.Count() > 0 && (options.scales.empty() || (options.unit == 0 && Job().pixels.isFloat));
}

void
RegionGrowingSegmenter::Prepare()
{
  options.measure = settings.measures;
  Require(segmentCount == 0 || options.scales.empty(),
          "the scale decides the number of segments, so give only one of the two");
  CheckGrowing(PlannedOptions(), Image().shape, Job().bands);
}

uint64_t
RegionGrowingSegmenter::WorkBytes() const
{
  return InMemoryBytes(Job(), PlannedOptions()) + Image().shape.Count() * settings.labelType.bytes * Results();
}

MemoryNeeds
RegionGrowingSegmenter::FilterNeeds(bool) const
{
  constexpr uint64_t ThinnestStrip = 32; // Thinner strips have no room for their margins.
  const uint64_t sample = options.scales.empty() && Surveys() ? region_growing::ScaleLadder::Bytes(Job(), options) : 0;
  const uint64_t whole = std::max(WorkBytes(), sample) + Image().shape.Count() * ReadBytes();
  const uint64_t least = std::min(whole, std::max(ThinnestStrip * StripSliceBytes(Job(), options), sample));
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
    m_Scales.push_back(std::make_shared<Scale>(Scale{ std::move(table), {}, {} }));
  }
}

void
RegionGrowingSegmenter::ChooseAndGrow(Context &                     context,
                                      const GrowingSource &         source,
                                      const std::function<void()> & grow)
{
  using namespace region_growing;
  m_Used = PlannedOptions();
  m_Used.unit = options.unit > 0 ? options.unit : 1;
  if (!Surveys())
  {
    return grow();
  }
  {
    const Survey survey = SurveyImage(context, source, Job(), options, m_Streams ? 0 : Squeezed(Image().shape).nz);
    m_Used.unit = options.unit > 0 ? options.unit : ChooseUnit(survey, Job(), options);
    if (options.scales.empty())
    {
      const ScaleLadder ladder(context, source, Job(), m_Used, survey);
      m_Used.scales = { segmentCount > 0 ? ladder.ScaleFor(segmentCount) : ladder.NaturalScale() };
    }
  }
  TrimHostPool(0);
  if (segmentCount == 0)
  {
    return grow();
  }
  SearchScale(m_Used.scales[0], segmentCount, [&](double scale) {
    m_Used.scales = { scale };
    grow();
    return m_Scales[0]->segments.Count();
  });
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
    std::vector<Pixels> whole;
    const uint32_t *    zones = nullptr;
    if (m_Streams)
    {
      // To choose, the scene is read several times. A copy in scratch allows that for any source.
      GrowingSource                              source{ read, release };
      std::optional<region_growing::StoredScene> scene;
      std::vector<Buffer<uint8_t>>               arrays;
      if (Surveys())
      {
        scene.emplace(context, source, Job(), /* slices at a time */ 32, settings.scratchDirectory);
        source = { [&](int64_t first, int64_t end) { return scene->Load(context, first, end, arrays); },
                   [&] { arrays.clear(); } };
      }
      ChooseAndGrow(context, source, [&] {
        m_Streamed.reset();
        m_Scales.clear();
        arrays.clear();
        m_Streamed =
          std::make_shared<StreamedSegments>(context, source, Job(), m_Used, Budget(), settings.scratchDirectory);
        Keep(std::move(m_Streamed->Tables()));
      });
    }
    else
    {
      const GrowingInput input = read(0, Squeezed(shape).nz);
      zones = input.zones;
      std::generate_n(std::back_inserter(whole), Results(), [&] { return labels(whole.size()); });
      const auto from = [&](int64_t first, int64_t) { return input.From(first * Squeezed(shape).Slice()); };
      ChooseAndGrow(context, { from }, [&] {
        m_Scales.clear();
        Keep(GrowRegions(context, input, shape, m_Used, whole));
      });
    }
    if (settings.measures)
    {
      Measure(context, whole, zones);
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
