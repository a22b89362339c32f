// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/watershed/segmenter.h"

#include "cudaseg/filters/distance/distance.h"
#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/runtime/costs.h"
#include "segmenter/input/input_reader.h"
#include "runtime/message.h"
#include "watershed/merging/basin_graph.h"
#include "watershed/run.h"

namespace cudaseg
{
namespace
{
OptionList
List(WatershedSegmenter::Options & options)
{
  OptionList list;
  list.Add("sigma", options.sigma, "Smoothing before the gradient, in the unit of the spacing")
    .Default("one voxel of the finest axis")
    .Label("Sigma (mm)");
  list.Add("relief", options.isRelief, "The input is the relief: take no gradient").Excludes({ "sigma" });
  list.Add("split_objects", options.splitsObjects, "The input is a mask: separate its touching objects")
    .Excludes({ "sigma", "relief" });
  list.Add("level", options.level, "Merge basins of this depth or less")
    .Default("0, or about one voxel for `split_objects`")
    .Itk("Level");
  list.Add("min_size", options.labelling.minimumSize, "Merge regions of fewer voxels into a neighbour")
    .Itk("MinimumSize");
  list.Add("regions", options.labelling.regions, "Merge until this many regions are left")
    .Range(1)
    .Default("no limit")
    .Itk("NumberOfRegions");
  list.AddImage("markers", ImageRole::Markers, "Grow the labels of this image, which is 0 elsewhere")
    .Excludes({ "level", "min_size", "regions" });
  list.Add("lines", options.labelling.lines, "Set the boundaries between regions to 0").Itk("MarkWatershedLine");
  list
    .Add(
      "slope", options.descendsBySlope, "Descend by the steepest slope in physical units, not to the lowest neighbour")
    .Advanced()
    .Itk("UseImageSpacing");
  list.Add("fully_connected", options.descent.fullyConnected, "Use 8 or 26 neighbours instead of 4 or 6")
    .Advanced()
    .Itk("FullyConnected");
  return list;
}

/** Runs a filter that would take the whole range of the progress in a context of its own. It can still be cancelled. */
void
RunAside(Context & context, const std::function<void(Context &)> & filter)
{
  ContextOptions options = OptionsFor(context, context.GetPlace());
  options.progress = [&context](double) {
    context.Tick();
    return true;
  };
  context.Synchronize();
  Context aside(options);
  filter(aside);
  aside.Synchronize();
}

/** The default level for splitting objects. The steps of a digital outline leave dents in its distance map that are up
 * to a voxel deep, or half a thick slice. */
double
SplittingLevel(const Shape & shape, const Vector3 & spacing)
{
  const auto half = [](int64_t size, double step) { return size > 1 ? step / 2 : 0; };
  return std::max({ FinestSpacing(shape, spacing),
                    half(shape.nx, spacing[0]),
                    half(shape.ny, spacing[1]),
                    half(shape.nz, spacing[2]) });
}
} // namespace

double
FinestSpacing(const Shape & shape, const Vector3 & spacing)
{
  const std::array<int64_t, 3> sizes{ shape.nx, shape.ny, shape.nz };
  double                       finest = 0;
  for (size_t axis = 0; axis < 3; ++axis)
  {
    finest = sizes[axis] > 1 && (finest == 0 || spacing[axis] < finest) ? spacing[axis] : finest;
  }
  return finest > 0 ? finest : spacing[0];
}

WatershedSegmenter::WatershedSegmenter()
  : m_Run(std::make_unique<WatershedRun>())
{}

WatershedSegmenter::~WatershedSegmenter() = default;

OptionList
WatershedSegmenter::ListOptions()
{
  return List(options);
}

Parameters
WatershedSegmenter::GetParameters()
{
  return ParametersOf(List(m_Used));
}

ImageUse
WatershedSegmenter::Use() const
{
  ImageUse use;
  use.combinesBands = true;
  use.zeroIsMissing = options.splitsObjects;
  use.fillsMissing = !options.isRelief && !options.splitsObjects;
  use.allowsInfinity = !use.fillsMissing; // An infinite height is a wall in a relief, but it has no gradient.
  use.skipsNonFinite = options.isRelief;
  return use;
}

void
WatershedSegmenter::Prepare()
{
  const Vector3 & spacing = Image().placement.spacing;
  const double    finest = FinestSpacing(Image().shape, spacing);
  Require(int{ options.sigma.has_value() } + int{ options.isRelief } + int{ options.splitsObjects } <= 1,
          Name("sigma"),
          ", ",
          Name("relief"),
          " and ",
          Name("split_objects"),
          " exclude one another");
  Require(options.sigma.value_or(0) / finest <= MaximumSigma,
          Name("sigma"),
          " is ",
          Rounded(options.sigma.value_or(0) / finest),
          " voxels at a spacing of ",
          Rounded(finest),
          ", and the limit is ",
          MaximumSigma,
          "; give it in the units of the spacing");
  for (const double step : spacing) // Beyond this range, its square would not fit a float.
  {
    Require(options.isRelief || (step >= 1e-18 && step <= 1e18),
            Image().name,
            " has a spacing of ",
            step,
            ", which is outside the range from 1e-18 to 1e18; give the true one with ",
            Name("spacing"));
  }
  const Labelling before = m_Used.labelling;
  m_Used = options;
  if (Use().fillsMissing)
  {
    m_Used.sigma = options.sigma.value_or(finest);
  }
  const bool mergesDents = options.splitsObjects && Input("markers") == nullptr && options.labelling.regions == 0;
  m_Used.level = m_Used.labelling.level =
    options.level.value_or(mergesDents ? SplittingLevel(Image().shape, spacing) : 0);
  m_Used.descent.slopeSpacing = options.descendsBySlope ? std::optional(spacing) : std::nullopt;
  watershed::CheckLabelling(m_Used.labelling, Input("markers") != nullptr);
  m_Sums = before == m_Used.labelling ? m_Sums : nullptr;
}

int64_t
WatershedSegmenter::Margin() const
{
  const Shape & shape = Image().shape;
  const int64_t slices = Squeezed(shape).nz;
  // A distance depends on the whole image.
  return m_Used.splitsObjects         ? slices
         : m_Used.sigma && slices > 1 ? GaussianRadius(*m_Used.sigma, Image().placement.spacing[shape.nz > 1 ? 2 : 1])
                                      : 0;
}

WatershedRequest
WatershedSegmenter::Request() const
{
  const ElementType values = Input()->Rules().Type();
  const bool        keepsType = m_Used.isRelief || (m_Used.sigma && values == ElementType::Of<double>());
  WatershedRequest  request{ { Image().shape,
                               keepsType ? values : ElementType::Of<float>(),
                               settings.labelType,
                               HasMask(),
                               Input("markers") != nullptr,
                               m_Used.labelling.Merges(),
                               m_Used.labelling.lines },
                             m_Used.descent,
                             m_Used.labelling,
                             Budget(),
                             static_cast<int64_t>(std::min<uint64_t>(m_Used.slabDepth, INT64_MAX)),
                             settings.scratchDirectory };
  WatershedJob &    job = request.job;
  // The distance filter keeps two bits a voxel, for which a byte is set aside.
  request.pulledBytes = ReadBytes() + (m_Used.isRelief ? 0 : job.relief.bytes) + (m_Used.splitsObjects ? 1 : 0);
  if (m_Used.splitsObjects)
  {
    job.upstreamFixedBytes = request.pulledBytes * job.shape.Count();
  }
  else
  {
    const Shape slices = Squeezed(job.shape);
    job.upstreamVoxelBytes = request.pulledBytes - std::min(request.pulledBytes, job.InputBytes());
    job.upstreamFixedBytes = std::min(2 * Margin(), slices.nz) * slices.Slice() * Input()->ReadBytes();
  }
  return request;
}

double
WatershedSegmenter::SecondsPerPixel() const
{
  return (m_Used.isRelief ? 0 : cost::Everyday) +
         (Request().job.NeedsGraph() ? cost::MergedWatershed : cost::Watershed);
}

MemoryNeeds
WatershedSegmenter::FilterNeeds(bool onDevice) const
{
  const WatershedRequest request = Request();
  return { LeastBudget(request, onDevice),
           UsualBudget(request, onDevice),
           WholeBudget(request),
           false,
           Margin(),
           Message(request.job.NeedsGraph()
                     ? "; merging holds a graph of the basins, of which a smoother image has fewer"
                     : "",
                   m_Used.splitsObjects ? "; " + Name("split_objects") + " holds the whole distance map" : "") };
}

SlabSource
WatershedSegmenter::Slabs(Context & context) const
{
  struct Held
  {
    std::optional<PreparedPixels> pixels;
    WatershedInput                input{ static_cast<const float *>(nullptr) };
  };
  const auto held = std::make_shared<Held>();
  const auto makeRelief = [this, held, &context](int64_t first, int64_t end) {
    const Shape & shape = Image().shape;
    const Window  box = SlicesOf(shape, first, end);
    context.Synchronize();
    held->pixels.reset();
    PreparedPixels & pixels = held->pixels.emplace(ReadImage(context, box, Margin()));
    held->input = { pixels.values, pixels.present, ReadOther(context, "markers", box, pixels) };
    if (m_Used.isRelief)
    {
      return;
    }
    // The filters take a margin along z, so the rows of a 2D image become their slices.
    const auto [x, y, z] = Image().placement.spacing;
    const Vector3                spacing{ x, y, shape.nz > 1 ? z : y };
    const std::array<int64_t, 2> margins{ std::min(Margin(), first), std::min(Margin(), Squeezed(shape).nz - end) };
    const Shape                  read = SlicesOf(shape, first - margins[0], end + margins[1]).size;
    const Shape                  layers = shape.nz > 1 ? read : Shape{ read.nx, 1, read.ny };
    const ElementType            type = Request().job.relief;
    const Pixels                 relief(pixels.Allocate(context, box.size.Count() * type.bytes), type);
    held->input.relief = { relief.Data(), type };
    RunAside(context, [&](Context & aside) {
      const double sigma = m_Used.sigma.value_or(0);
      m_Used.splitsObjects ? SignedDistanceToContour(aside, pixels.present, relief.As<float>(), layers, { 0, spacing })
                           : GaussianGradientMagnitude(
                               aside, pixels.values, relief, layers, { { sigma, sigma, sigma }, spacing, margins });
    });
  };
  const auto read = [this, held, makeRelief](int64_t first, int64_t end) {
    const Shape slices = Squeezed(Image().shape);
    if (!m_Used.splitsObjects)
    {
      makeRelief(first, end);
      return held->input;
    }
    if (!held->pixels) // The distance map is made once, whole.
    {
      makeRelief(0, slices.nz);
    }
    const int64_t skip = first * slices.Slice();
    return WatershedInput{ held->input.relief + skip, held->input.mask + skip, held->input.markers + skip };
  };
  const auto release = [this, held, &context] {
    context.Synchronize();
    held->pixels.reset();
    ReleaseSources();
  };
  return { read, release };
}

bool
WatershedSegmenter::PlanFilter(const Context & context)
{
  m_Run->Plan(context, Request());
  return m_Run->Streams();
}

void
WatershedSegmenter::Flood(Context & context, const WholeLabels & labels)
{
  const int64_t         slices = Squeezed(Image().shape).nz;
  const SlabSource      source = Slabs(context);
  std::optional<Pixels> whole;
  if (m_Run->Streams())
  {
    m_Counts = { m_Run->SegmentInSlabs(context, source) };
  }
  else
  {
    const WatershedInput input = source.read(0, slices);
    m_Counts = { m_Run->Segment(context, input, whole.emplace(labels(0))) };
  }
  if (settings.measures && (whole || !m_Sums)) // Slabs that are kept have been measured already.
  {
    StartMeasuring();
  }
  if (whole)
  {
    Measure(context, 0, slices, { whole->Data(), whole->Type() }, context.GetPlace());
  }
}

void
WatershedSegmenter::Execute(Context & context, const WholeLabels & labels)
{
  try
  {
    Flood(context, labels);
  }
  catch (const BudgetError & error)
  {
    const uint64_t streaming = CanReadAtWill() ? m_Run->StreamingBudget() : 0;
    if (streaming == 0 || streaming > Budget() || m_Run->Streams())
    {
      throw BudgetError(error.what(), streaming > Budget() ? streaming : error.NeededBytes());
    }
    // The whole image left too little room for its graph, so the run starts again in slabs.
    DropLabels();
    ReleaseSources();
    m_Run->Forget();
    EmptyPool();
    WatershedRequest request = Request();
    request.memoryBudget = streaming;
    m_Run->Plan(context, request);
    m_Streams = m_Run->Streams();
    Flood(context, labels);
  }
}

void
WatershedSegmenter::Paint(Context & context, const Window & box, size_t, Pixels labels)
{
  Require(m_Run->HasSlabs(), "the labels are no longer kept; run the filter again");
  const auto [first, end] = SliceRangeOf(box);
  m_Run->Write(context, first, end, labels);
  Measure(context, first, end, { labels.Data(), labels.Type() }, HostPlace);
}

int64_t
WatershedSegmenter::LastSlabDepth() const
{
  return m_Run->Streams() ? m_Run->SlabDepth() : 0;
}

uint64_t
WatershedSegmenter::StreamingBudget() const
{
  return WholeBudgetFor(m_Run->StreamingBudget());
}

void
WatershedSegmenter::ForgetFilter()
{
  m_Sums.reset();
  m_Run->Forget();
}
} // namespace cudaseg
