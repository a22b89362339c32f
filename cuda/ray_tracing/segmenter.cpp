// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/ray_tracing/segmenter.h"

#include "cudaseg/runtime/costs.h"
#include "ray_tracing/points/points.h"
#include "ray_tracing/table/columns.h"
#include "segmenter/input/input_reader.h"

#include <cmath>

namespace cudaseg
{
namespace
{
bool
HasLens(const Camera & camera)
{
  return camera != Camera{ 0, 0, 0, 0, camera.unitsPerMetre };
}

Camera
CameraOf(const std::vector<double> & intrinsics, double unitsPerMetre)
{
  if (std::array<double, 9> matrix{}; intrinsics.size() == matrix.size())
  {
    std::copy(intrinsics.begin(), intrinsics.end(), matrix.begin());
    return Camera::FromMatrix(matrix, unitsPerMetre);
  }
  Require(intrinsics.size() == 4,
          "the intrinsics are FX,FY,CX,CY or the nine numbers of a camera matrix, row by row, and not ",
          intrinsics.size(),
          intrinsics.size() > 9 ? "; of a larger matrix, give the upper left 3 x 3" : "");
  return { intrinsics[0], intrinsics[1], intrinsics[2], intrinsics[3], unitsPerMetre };
}

std::string
NameOfKind(Spelling spelling)
{
  return spelling == Spelling::Itk ? "InputKind" : Spell("kind", spelling);
}

/** The default budget is a share of the host's memory, which says nothing about a GPU's. */
bool
IsLimited(const RunSettings & settings, const Context & context)
{
  return settings.memoryBudget > 0 || !context.OnDevice();
}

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
    return HasLens(camera) ? OptionValue(std::vector{ camera.fx, camera.fy, camera.cx, camera.cy }) : OptionValue();
  };
  const auto setIntrinsics = [&camera](const OptionValue & value) {
    camera = CameraOf(std::get<std::vector<double>>(value), camera.unitsPerMetre);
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
    .AddChoice(
      "kind",
      options.kind,
      { RayInput::Auto, RayInput::Bands, RayInput::Colour, RayInput::Depth, RayInput::Edges, RayInput::Points },
      "What the input holds")
    .Default("depth with `intrinsics`, colour for RGB, else bands")
    .Itk("InputKind");
  list.AddImage("edges", ImageRole::Measurements, "An image that is high on borders, in place of the gradient");
  list
    .emplace_back(Option{ "intrinsics",
                          Option::Kind::Numbers,
                          "The depth camera's focal lengths and centre in pixels, or its 3 x 3 matrix row by row",
                          getIntrinsics,
                          setIntrinsics })
    .Range(-HUGE_VAL)
    .Form("FX,FY,CX,CY")
    .Needs("depth_scale")
    .Advanced();
  list.Add("depth_scale", camera.unitsPerMetre, "Units of depth, or of points, in a metre")
    .Positive()
    .Default("1 for points")
    .Advanced()
    .Itk("DepthScale");
  list.AddImage("depth", ImageRole::Depth, "Depth that is registered to the input's colour or bands")
    .Needs("intrinsics")
    .Advanced();
  list
    .Add(
      "track", options.tracks, "Take the slices for the frames of a video, and keep each region's label through them")
    .Excludes({ "sparse" })
    .Advanced()
    .Itk("TrackRegions");
  list.Add("max_gap", options.tracking.maximumGap, "The most frames that a region may vanish for and keep its label")
    .Needs("track")
    .Advanced()
    .Itk("MaximumGap");
  RayThresholds & given = tracing.thresholds;
  list.Add("depth_noise", given.depthNoise, "The deviation of a depth of 1 m, in metres")
    .Positive()
    .Default("estimated")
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
} // namespace

Table
RayTracingSegmenter::MakeTable(Context &, size_t)
{
  const Placement & placement = Image().placement;
  if (m_Used.tracks)
  {
    Placement frame = placement;
    frame.dimension = 2;
    return m_TrackedRows->MakeTable(frame);
  }
  ray_tracing::TableRows rows;
  rows.Add(Regions());
  return rows.MakeTable(placement);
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
  return ParametersOf(List(used));
}

double
RayTracingSegmenter::SecondsPerPixel() const
{
  return options.tracing.output == RayOutput::Sparse ? cost::SparseRays : cost::CompleteRays;
}

void
RayTracingSegmenter::CheckCamera() const
{
  const RayInput kind = m_Used.kind;
  const Camera & camera = options.tracing.camera;
  Require(kind != RayInput::Depth || camera != Camera{},
          "depth needs the camera's ",
          Name("intrinsics"),
          " and ",
          Name("depth_scale"));
  if (settings.spelling == Spelling::Itk) // An ITK class keeps its camera from frame to frame, whatever each holds.
  {
    return;
  }
  if (kind == RayInput::Points)
  {
    Require(!HasLens(camera), "points need no ", Name("intrinsics"), ", because their camera is found from them");
    return;
  }
  for (const auto & [name, value] : { std::pair("depth_scale", camera.unitsPerMetre),
                                      std::pair("depth_noise", options.tracing.thresholds.depthNoise) })
  {
    Require(value == 0 || HasLens(camera), Name(name), " needs ", Name("intrinsics"), ", or ", Name("kind"), " points");
  }
  Require(kind == RayInput::Depth || !HasLens(camera) || Input("depth") != nullptr,
          Name("intrinsics"),
          " is for depth; give that with ",
          Name("depth"),
          ", or leave out ",
          Name("kind"));
}

void
RayTracingSegmenter::Prepare()
{
  const unsigned bands = Bands().ValueBands();
  const bool     lacksDepth = options.tracing.camera != Camera{} && Input("depth") == nullptr;
  m_Used = options;
  m_Used.tracing.measure = settings.measures;
  const RayInput      kind = m_Used.kind = ResolveRayInput(options.kind, Bands().isRgb && bands == 3, lacksDepth);
  const std::string & name = Image().name;
  CheckCamera();
  Require(kind != RayInput::Depth || bands == 1,
          "depth has one band, but ",
          name,
          " has ",
          bands,
          "; if that is the colour, give the depth with ",
          Name("depth"),
          bands == 3 ? Message(", and if it is a point cloud, set ", NameOfKind(settings.spelling), " to points") : "");
  Require(kind != RayInput::Points || bands == 3,
          "points have three bands, x, y and z, but ",
          name,
          " has ",
          bands,
          bands > 3 ? "; choose them with " + Name("channel")
                    : "; give a cloud with a point for each pixel of a picture");
  Require(
    kind != RayInput::Edges || bands == 1, "an edge map has one band, but ", name, " has ", bands, "; save it as grey");
  Require(kind != RayInput::Colour || bands >= 3,
          "colour has three bands, but ",
          name,
          " has ",
          bands,
          "; leave out ",
          Name("kind"));
  const bool hasDepth = kind == RayInput::Depth || kind == RayInput::Points || Input("depth") != nullptr;
  Require(!hasDepth || FrameShape().ny == 1 || FrameShape().nz == 1,
          "a depth image must be 2D; if the slices of ",
          name,
          " are the frames of a video, turn on ",
          settings.spelling == Spelling::Itk ? "TrackRegions" : Name("track"));
  if (m_Used.tracks)
  {
    CheckTracking(FrameWithoutPixels(), FrameShape(), m_Used.tracing, m_Used.tracking);
  }
  else
  {
    CheckRayTracing(FrameWithoutPixels(), FrameShape(), m_Used.tracing);
  }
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
RayTracingSegmenter::HeldBytes(bool isStreamed) const
{
  return (isStreamed ? FrameShape() : Image().shape).Count() * (ReadBytes() + settings.labelType.bytes);
}

MemoryNeeds
RayTracingSegmenter::FilterNeeds(bool) const
{
  const uint64_t work = RayTracingBytes(FrameWithoutPixels(), FrameShape(), m_Used.tracing) +
                        (m_Used.tracks ? TrackingBytes(FrameShape(), m_Used.tracing) : 0);
  return { HeldBytes(true) + work, HeldBytes(false) + work, false, 0, ", or a larger " + Name("seed_spacing") };
}

void
RayTracingSegmenter::Execute(Context & context, const WholeLabels & labels)
{
  if (m_Spool && Streams()) // An ITK pipeline asks for a further part of the same video.
  {
    m_Counts = { m_Count };
    return;
  }
  if (const uint64_t least = FilterNeeds(false).least; IsLimited(settings, context) && Budget() < least)
  {
    throw BudgetError("ray tracing this image needs a memory budget of " + DescribeBytes(least), least);
  }
  m_Result = {};
  m_Tracker.options = m_Used.tracking;
  m_TrackedRows = std::make_shared<ray_tracing::TableRows>();
  if (IsVideo())
  {
    ExecuteVideo(context, labels);
    return;
  }
  TraceFrame(context, context, WholeOf(Image().shape), labels(0));
  if (m_Used.tracks)
  {
    std::vector<uint64_t> given;
    for (const TrackedRegion & region : m_Tracker.Tracked())
    {
      given.push_back(region.label);
    }
    SetCount(std::move(given));
    return;
  }
  m_Counts = { { m_Result.regions, std::max(m_Result.regions, m_Used.tracing.unvisited) } };
}

void
RayTracingSegmenter::TraceFrame(Context & reader, Context & worker, const Window & box, Pixels labels)
{
  const uint64_t held = HeldBytes(Streams());
  RayOptions     tracing = m_Used.tracing;
  tracing.memoryLimit = IsLimited(settings, worker) ? Budget() - held : 0;
  PreparedPixels pixels = ReadImage(reader, box);
  RayFrame       frame = MakeFrame(
    [&](const std::string & name) { return name.empty() ? pixels.values : ReadOther(reader, name, box, pixels); });
  frame.mask = pixels.present;
  if (&reader != &worker)
  {
    reader.Synchronize();
  }
  const bool mayBeMistaken = options.kind == RayInput::Auto || options.kind == RayInput::Colour;
  Require(!mayBeMistaken || !ray_tracing::HoldsPoints(worker, frame, box.size),
          Image().name,
          " holds the x, y and z of a point cloud, and not colours; set ",
          NameOfKind(settings.spelling),
          " to points to find its planes, or to bands to segment the numbers as they are");
  try
  {
    m_Result = m_Used.tracks ? m_Tracker.Segment(worker, frame, box.size, tracing, labels)
                             : m_Tracer.Segment(worker, frame, box.size, tracing, labels);
  }
  catch (const BudgetError & error)
  {
    throw BudgetError(error.what(), error.NeededBytes() + held);
  }
  if (m_Used.tracks && tracing.measure)
  {
    m_TrackedRows->Add(m_Tracker, box.corner.z);
  }
}

void
RayTracingSegmenter::SetCount(std::vector<uint64_t> labels)
{
  m_Count = { labels.size(), labels.empty() ? 0 : labels.back() };
  if (m_Count.largest != m_Count.count)
  {
    m_Count.given = std::move(labels);
  }
  m_Counts = { m_Count };
}
} // namespace cudaseg
