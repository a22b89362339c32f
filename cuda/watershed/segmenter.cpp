// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/watershed/segmenter.h"

#include "cudaseg/runtime/costs.h"
#include "runtime/message.h"
#include "segmenter/input/input_reader.h"
#include "watershed/relief/objects.h"
#include "watershed/run.h"

namespace cudaseg
{
using watershed::Recipe;

WatershedSegmenter::WatershedSegmenter()
  : m_Run(std::make_unique<WatershedRun>())
{}

WatershedSegmenter::~WatershedSegmenter() = default;

WatershedRequest
WatershedSegmenter::Request() const
{
  const Recipe     recipe = GetRecipe();
  const bool       isObjects = recipe.kind == Recipe::Kind::Objects;
  WatershedRequest request{
    { recipe.shape, recipe.ReliefType(), settings.labelType, isObjects || HasMask(), Input("markers") != nullptr },
    m_Used.descent,
    m_Used.labelling,
    Budget(),
    static_cast<int64_t>(std::min<uint64_t>(m_Used.slabDepth, INT64_MAX)),
    settings.scratchDirectory
  };
  WatershedJob & job = request.job;
  job.SetLabelling(m_Used.labelling);
  request.pulledBytes = ReadBytes() + (isObjects || recipe.sigma || recipe.inverts ? job.relief.bytes : 0);
  if (isObjects)
  {
    request.pulledBytes += ObjectBytes(recipe);
    job.upstreamFirstBytes = watershed::StoredObjectRelief::LeastBudget(recipe, ReadBytes());
    job.upstreamVoxelBytes = job.hasMarkers ? Input("markers")->ReadBytes() : 0;
  }
  else
  {
    const Shape slices = Squeezed(job.shape);
    job.upstreamVoxelBytes = request.pulledBytes - std::min(request.pulledBytes, job.InputBytes());
    job.upstreamFixedBytes = std::min(2 * recipe.Margin(), slices.nz) * slices.Slice() * Input()->ReadBytes();
  }
  request.pulledBytes += keepsBasins ? job.relief.bytes + (job.hasMask ? 1 : 0) : 0;
  return request;
}

double
WatershedSegmenter::SecondsPerPixel() const
{
  return (m_Used.isRelief && m_Used.sigma.empty() ? 0 : cost::Everyday) +
         (Request().job.NeedsGraph() ? cost::MergedWatershed : cost::Watershed);
}

MemoryNeeds
WatershedSegmenter::FilterNeeds(bool onDevice) const
{
  const WatershedRequest request = Request();
  std::string            remedy;
  if (request.labelling.minimumSize > static_cast<uint64_t>(Squeezed(request.job.shape).Slice()))
  {
    remedy =
      "; a " + Name("min_size") + " of more than a slice's voxels keeps regions waiting, for which much less may do";
  }
  return { LeastBudget(request, onDevice), WholeBudget(request), false, GetRecipe().Margin(), remedy };
}

SlabSource
WatershedSegmenter::Source(Context & context, bool isAlone) const
{
  struct Held
  {
    std::optional<PreparedPixels>                pixels;
    std::optional<watershed::StoredObjectRelief> objects;
  };
  const auto                  held = std::make_shared<Held>();
  const Recipe                recipe = GetRecipe();
  const watershed::ReadSlices readImage = [this, recipe, &context](int64_t first, int64_t end) {
    return ReadImage(context, SlicesOf(recipe.shape, first, end), recipe.Margin());
  };
  const auto makeRelief = [=, &context](int64_t first, int64_t end) {
    if (recipe.kind != Recipe::Kind::Objects)
    {
      PreparedPixels pixels = readImage(first, end);
      FilterSlices(context, recipe, first, end, pixels);
      return pixels;
    }
    if (isAlone || !m_Streams)
    {
      return isAlone ? SlabObjectRelief(context, recipe, readImage, first, end)
                     : WholeObjectRelief(context, recipe, readImage, settings.scratchDirectory);
    }
    if (!held->objects)
    {
      const watershed::StoredObjectRelief::Limits limits{
        Budget(), ReadBytes(), Request().slabDepth, settings.scratchDirectory
      };
      held->objects.emplace(context, recipe, readImage, [this] { ReleaseSources(); }, limits);
    }
    return held->objects->Get(context, first, end);
  };
  const auto read = [=, &context](int64_t first, int64_t end) {
    context.Synchronize();
    held->pixels.reset();
    PreparedPixels &  pixels = held->pixels.emplace(makeRelief(first, end));
    const ConstPixels markers = ReadOther(context, "markers", SlicesOf(recipe.shape, first, end), pixels);
    return WatershedInput{ pixels.values, pixels.present, markers };
  };
  const auto release = [this, held, &context] {
    context.Synchronize();
    held->pixels.reset();
    held->objects.reset();
    ReleaseSources();
  };
  return { read, release };
}

SlabSource
WatershedSegmenter::Slabs(Context & context) const
{
  return Source(context, /* isAlone */ true);
}

WatershedInput
WatershedSegmenter::KeptInput(Context & context, const SlabSource & source, PreparedPixels & held)
{
  const WatershedJob job = Request().job;
  if (m_KeptRelief.Data() == nullptr || m_KeptRelief.GetPlace() != context.GetPlace())
  {
    m_KeptRelief = {};
    const WatershedInput input = source.read(0, Squeezed(job.shape).nz);
    const auto           keep = [&](const void * data, size_t bytes) {
      Block copy(context.GetPlace(), data != nullptr ? bytes : 0);
      if (data != nullptr)
      {
        context.Copy(copy.Data(), data, bytes);
        context.Synchronize();
      }
      return copy;
    };
    m_KeptMask = keep(input.mask, job.shape.Count());
    m_KeptRelief = keep(input.relief.Data(), job.shape.Count() * job.relief.bytes);
    source.release();
  }
  return { { m_KeptRelief.Data(), job.relief },
           static_cast<const uint8_t *>(m_KeptMask.Data()),
           ReadOther(context, "markers", WholeOf(job.shape), held) };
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
  const SlabSource      source = Source(context, /* isAlone */ false);
  std::optional<Pixels> whole;
  if (m_Run->Streams())
  {
    m_KeptRelief = {};
    m_KeptMask = {};
    m_Counts = { m_Run->SegmentInSlabs(context, source) };
  }
  else
  {
    PreparedPixels       held{ static_cast<const uint32_t *>(nullptr) };
    const WatershedInput input = keepsBasins ? KeptInput(context, source, held) : source.read(0, slices);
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

bool
WatershedSegmenter::HoldsBasins() const
{
  return m_Run->HoldsBasins();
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
  if (keepsBasins)
  {
    m_Run->ForgetMarkers();
    return;
  }
  m_Run->Forget();
  m_KeptRelief = {};
  m_KeptMask = {};
}
} // namespace cudaseg
