// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/ray_tracing/segmenter.h"

#include "cudaseg/runtime/costs.h"
#include "segmenter/input/input_reader.h"
#include "segmenter/table_builder.h"

#include <cmath>

namespace cudaseg
{
namespace
{
OptionList
List(RayTracingSegmenter::Options & options)
{
  RayOptions & tracing = options.tracing;
  Camera &     camera = tracing.camera;
  OptionList   list;
  const auto   addOutput = [&](const char * name, RayOutput output, const char * help) -> Option & {
    const auto set = [&tracing, output](const OptionValue & isOn) {
      tracing.output = std::get<bool>(isOn) ? output : tracing.output;
    };
    return list
      .emplace_back(
        Option{ name, Option::Kind::Flag, help, [&tracing, output] { return tracing.output == output; }, set })
      .Advanced();
  };
  const auto getIntrinsics = [&camera] {
    return camera != Camera{} ? OptionValue(std::vector{ camera.fx, camera.fy, camera.cx, camera.cy }) : OptionValue();
  };
  const auto setIntrinsics = [&camera](const OptionValue & value) {
    const auto & lens = std::get<std::vector<double>>(value);
    camera = { lens[0], lens[1], lens[2], lens[3], camera.unitsPerMetre };
  };

  list.Add("seed_spacing", tracing.seedSpacing, "The distance between seeds, in pixels. Larger is faster and coarser")
    .Range(1, 256)
    .Itk("SeedSpacing");
  list.Add("sensitivity", tracing.sensitivity, "Higher values give more regions").Range(0, 1).Itk("Sensitivity");
  addOutput("sparse", RayOutput::Sparse, "Stop after the net: only pixels on rays get labels");
  list.Add("unvisited", tracing.unvisited, "The label of valid pixels off the net")
    .Needs("sparse")
    .Advanced()
    .Itk("UnvisitedLabel");
  addOutput("no_merge", RayOutput::Complete, "Merge only regions under the minimum size").Excludes({ "sparse" });
  list.Add("link_limit", tracing.linkLimit, "Superpixels: link seeds only within blocks of this many a side")
    .Range(1)
    .Default("no limit")
    .Itk("LinkLimit");
  list.Add("min_size", tracing.minimumSize, "Merge regions of fewer pixels into a neighbour")
    .Default("half a seed's cell")
    .Excludes({ "sparse" })
    .Itk("MinimumSize");
  list
    .AddChoice("kind",
               options.kind,
               { RayInput::Auto, RayInput::Bands, RayInput::Colour, RayInput::Depth, RayInput::Edges },
               "What the input holds")
    .Default("depth with `intrinsics`, colour for RGB, else bands")
    .Itk("InputKind");
  list.AddImage("edges", ImageRole::Measurements, "An image that is high on borders, in place of the gradient");
  list
    .emplace_back(Option{ "intrinsics",
                          Option::Kind::Numbers,
                          "The depth camera's focal lengths and centre, in pixels",
                          getIntrinsics,
                          setIntrinsics })
    .Range(-HUGE_VAL)
    .Length(4, 4)
    .Form("FX,FY,CX,CY")
    .Needs("depth_scale")
    .Advanced();
  list.Add("depth_scale", camera.unitsPerMetre, "Units of depth in a metre").Positive().Needs("intrinsics").Advanced();
  list.AddImage("depth", ImageRole::Depth, "Depth that is registered to the input's colour or bands")
    .Needs("intrinsics")
    .Advanced();
  RayThresholds & given = tracing.thresholds;
  list.Add("depth_noise", given.depthNoise, "The deviation of a depth of 1 m, in metres")
    .Positive()
    .Default("estimated")
    .Needs("intrinsics")
    .Advanced()
    .Itk("DepthNoise");
  list.Add("noise", given.noise, "The usual gradient away from edges")
    .Positive()
    .Default("estimated")
    .Advanced()
    .Itk("Noise");
  list.Add("edge_threshold", given.edge, "The gradient that stops rays")
    .Positive()
    .Default("from the noise")
    .Advanced()
    .Itk("EdgeThreshold");
  list.Add("link_threshold", given.link, "How far linked seeds may differ")
    .Positive()
    .Default("from the noise")
    .Advanced()
    .Itk("LinkThreshold");
  return list;
}

struct TracedRow : RegionRow
{
  FittedPlane plane;
};
} // namespace

Table
RayTracingSegmenter::MakeTable(Context &, size_t)
{
  const auto              regions = std::make_shared<const RegionTable>(Regions());
  TableBuilder<TracedRow> table;
  table.AddRegionColumns("pixels", "area", Image().placement);
  table.AddBandColumns(
    "mean_", regions->Bands(), [regions](const TracedRow & row, int band) { return regions->Mean(row.label, band); });
  if (regions->HasDepth())
  {
    table.Add("mean_depth_m", [regions](const TracedRow & row) { return regions->MeanDepth(row.label); });
    for (const int axis : { 0, 1, 2 })
    {
      table.Add(Message("normal_", "xyz"[axis]), [axis](const TracedRow & row) { return row.plane.normal[axis]; });
    }
    table.Add("distance_m", [](const TracedRow & row) { return row.plane.distance; });
    table.Add("residual_m", [](const TracedRow & row) { return row.plane.residual; });
  }
  return table.Build(regions->Count(), [regions](uint64_t row) {
    const auto plane = regions->HasDepth() ? regions->Plane(row + 1) : std::nullopt;
    return TracedRow{ { row + 1, regions->Area(row + 1), regions->Box(row + 1) },
                      plane.value_or(FittedPlane{ { NAN, NAN, NAN }, NAN, NAN }) };
  });
}

OptionList
RayTracingSegmenter::ListOptions()
{
  return List(options);
}

Parameters
RayTracingSegmenter::GetParameters()
{
  Options used = m_Used;
  used.tracing.thresholds = m_Result.thresholds;
  Parameters parameters = ParametersOf(List(used));
  parameters.emplace_back("output", Message(used.tracing.output));
  return parameters;
}

double
RayTracingSegmenter::SecondsPerPixel() const
{
  return options.tracing.output == RayOutput::Sparse ? cost::SparseRays : cost::CompleteRays;
}

void
RayTracingSegmenter::Prepare()
{
  const unsigned bands = Bands().ValueBands();
  const bool     hasCamera = options.tracing.camera != Camera{};
  const bool     lacksDepth = hasCamera && Input("depth") == nullptr;
  m_Used = options;
  m_Used.tracing.measure = settings.measures;
  const RayInput      kind = m_Used.kind = ResolveRayInput(options.kind, Bands().isRgb && bands == 3, lacksDepth);
  const std::string & name = Image().name;
  Require(kind != RayInput::Depth || hasCamera,
          "depth needs the camera's ",
          Name("intrinsics"),
          " and ",
          Name("depth_scale"));
  // An ITK class keeps its camera from frame to frame, whether or not each has depth.
  Require(kind == RayInput::Depth || !lacksDepth || settings.spelling == Spelling::Itk,
          Name("intrinsics"),
          " is for depth; give that with ",
          Name("depth"),
          ", or leave out ",
          Name("kind"));
  Require(kind != RayInput::Depth || bands == 1,
          "depth has one band, but ",
          name,
          " has ",
          bands,
          "; if that is the colour, give the depth with ",
          Name("depth"));
  Require(
    kind != RayInput::Edges || bands == 1, "an edge map has one band, but ", name, " has ", bands, "; save it as grey");
  Require(kind != RayInput::Colour || bands >= 3,
          "colour has three bands, but ",
          name,
          " has ",
          bands,
          "; leave out ",
          Name("kind"));
  CheckRayTracing(FrameWithoutPixels(), Image().shape, m_Used.tracing);
}

RayFrame
RayTracingSegmenter::MakeFrame(const std::function<ConstPixels(const std::string &)> & read) const
{
  RayFrame frame;
  frame.depth = Input("depth") != nullptr ? std::optional(read("depth")) : std::nullopt;
  frame.edges = Input("edges") != nullptr ? std::optional(read("edges")) : std::nullopt;
  frame.SetInput(read(""), static_cast<int>(Bands().ValueBands()), m_Used.kind, false, m_Used.tracing.camera);
  return frame;
}

RayFrame
RayTracingSegmenter::FrameWithoutPixels() const
{
  return MakeFrame([this](const std::string & name) { return ConstPixels(nullptr, Input(name)->Rules().Type()); });
}

uint64_t
RayTracingSegmenter::HeldBytes() const
{
  return Image().shape.Count() * (ReadBytes() + settings.labelType.bytes);
}

MemoryNeeds
RayTracingSegmenter::FilterNeeds(bool) const
{
  const uint64_t bytes = HeldBytes() + RayTracingBytes(FrameWithoutPixels(), Image().shape, m_Used.tracing);
  return { bytes, bytes, false, 0, ", or a larger " + Name("seed_spacing") };
}

void
RayTracingSegmenter::Execute(Context & context, const WholeLabels & labels)
{
  const Window whole = WholeOf(Image().shape);
  RayOptions   tracing = m_Used.tracing;
  // The default budget is a share of the host's memory, which says nothing about a GPU's.
  const bool isLimited = settings.memoryBudget > 0 || !context.OnDevice();
  if (const uint64_t least = FilterNeeds(false).least; isLimited && Budget() < least)
  {
    throw BudgetError("ray tracing this image needs a memory budget of " + DescribeBytes(least), least);
  }
  tracing.memoryLimit = isLimited ? Budget() - HeldBytes() : 0;
  m_Result = {};
  PreparedPixels pixels = ReadImage(context, whole);
  RayFrame       frame = MakeFrame(
    [&](const std::string & name) { return name.empty() ? pixels.values : ReadOther(context, name, whole, pixels); });
  frame.mask = pixels.present;
  try
  {
    m_Result = m_Tracer.Segment(context, frame, whole.size, tracing, labels(0));
  }
  catch (const BudgetError & error)
  {
    throw BudgetError(error.what(), error.NeededBytes() + HeldBytes());
  }
  m_Counts = { { m_Result.regions, std::max(m_Result.regions, tracing.unvisited) } };
}
} // namespace cudaseg
