// SPDX-License-Identifier: Apache-2.0
#include "commands/descriptions.h"

#include "commands/file_info.h"
#include "commands/info.h"
#include "commands/nuclei.h"
#include "cli/option_types.h"
#include "commands/raytrace.h"
#include "commands/score.h"
#include "commands/tune.h"
#include "commands/watershed.h"
#include "common/error.h"

namespace cudaseg::app
{
namespace
{

using Kind = Option::Kind;

constexpr std::uint64_t MostThreads = 4096;
constexpr std::size_t   MostScales = 256;
constexpr std::size_t   MostWeights = std::size_t{ 1 } << 20U;

/** Which part of a file is the image, and how large its voxels are. Slicer has its own controls for time and spacing.
 */
template <typename TOptions>
void
AddSelectionOptions(Command & command, TOptions & options)
{
  AddNames(command, "--channel", options.channels, "The channels to use, by number from 1 or by name").Default("all");
  AddCount(command, "--time", options.time, { 1, std::numeric_limits<unsigned>::max() }, "The time point, from 1")
    .Form("T")
    .NotInSlicer();
  AddLengths(command, "--spacing", options.spacing, "The size of a voxel, in the unit that 'cudaseg info FILE' prints")
    .Default("the file's")
    .NotInSlicer();
}

/** How a command reads, and where it runs. It comes before any other positional argument. */
void
AddInputOptions(Command & command, CommonOptions & options)
{
  AddPath(command, "IN", Kind::AnyImage, options.input, "The image to segment")
    .Form("FILE|FOLDER|-")
    .Label("Input")
    .Required();
  AddSelectionOptions(command, options);
  AddPath(command, "--mask", Kind::LabelImage, options.mask, "Segment only where this image is not zero");
  AddNumber(command, "--no-data", options.noData, "Leave out pixels with this value").Default("the file's").Advanced();
  AddChoice(
    command, "--no-data-in", options.isNoDataInAnyBand, { { "any", true }, { "all", false } }, "Of a pixel's bands")
    .Default("all for a value from 0 to 255, else any")
    .Advanced();
  AddFlag(command, "--no-alpha", options.ignoresAlpha, "A band that the file calls alpha holds measurements")
    .Advanced();
  AddFlag(command, "--rgba", options.expectsRgba, "Four bands of bytes are red, green, blue and alpha").NotInSlicer();
  AddChoice(command,
            "--backend",
            options.backend,
            { { "auto", Backend::Auto }, { "cpu", Backend::Cpu }, { "cuda", Backend::Cuda } },
            "Where the filters run")
    .Default("CUDASEG_BACKEND, or else the GPU if the job is large enough")
    .Advanced();
  AddCount(command, "--threads", options.threads, { 1, MostThreads }, "CPU threads").Default("all").Advanced();
  AddBytes(command, "--memory", options.memory, "The memory budget, such as 512M")
    .Default("3/4 of what is available")
    .Advanced();
  AddPath(command, "--scratch", Kind::Folder, options.scratch, "Where to keep what exceeds the budget")
    .Default("TMPDIR, or /var/tmp")
    .Advanced();
  AddFile(command, "--report", ".json", options.report, "Write JSON with the back end, the results and the times");
  AddFlag(command, "--overwrite", options.overwrites, "Also replace files that are not named and no earlier run wrote")
    .NotInSlicer();
  AddFlag(command, "--quiet", options.quiet, "Print no notes, summary or progress").NotInSlicer().shortName = "-q";
}

void
AddCommonOptions(Command & command, CommonOptions & options)
{
  AddInputOptions(command, options);
  AddPath(command, "OUT", Kind::LabelImage, options.output, "The labels; a file's extension picks its format")
    .Form("FILE|-")
    .Label("Output labels")
    .Output()
    .Required();
  AddChoice(command,
            "--label-type",
            options.labelType,
            { { "uint16", SampleType::UInt16 }, { "uint32", SampleType::UInt32 }, { "uint64", SampleType::UInt64 } },
            "Of OUT")
    .Default("uint32, or uint16 for PNG and MRC")
    .NotInSlicer();
  AddFlag(command, "--compress", options.compress, "Compress NRRD and MetaImage outputs").NotInSlicer();
  AddFile(command, "--preview", ".png", options.preview, "Write a PNG of the outlines over the input");
  AddPath(command, "--table", Kind::Table, options.table, "Write CSV with a row for each label").Output();
  AddFile(command, "--itksnap-labels", ".txt", options.snapLabels, "Write names and colours for ITK-SNAP")
    .NotInSlicer();
  AddFile(
    command, "--itksnap-workspace", ".itksnap", options.snapWorkspace, "Write an ITK-SNAP workspace with IN and OUT")
    .Excludes({ "--spacing" }) // ITK-SNAP would show IN at its own spacing.
    .NotInSlicer();
  AddFile(command, "--returnparameterfile", "", options.slicerResults, "").NotInSlicer();
}

void
AddRegionOptions(Command & command, CommonOptions & options)
{
  AddCommonOptions(command, options);
  AddPath(
    command, "--mean", Kind::ScalarImage, options.mean, "Write an image in which each region has its mean input value")
    .Output();
}

Command
DescribeWatershed()
{
  struct State
  {
    CommonOptions    common;
    WatershedOptions options;
  };
  const auto         state = std::make_shared<State>();
  WatershedOptions & options = state->options;
  Command            command{ "watershed", "Split an image into the basins of its gradient", "Watershed" };
  command.run = [state](const Command &) { RunWatershed(state->common, state->options); };

  AddAmount(command, "--sigma", options.sigma, "Smoothing in the image's physical units")
    .Default("one voxel of the finest axis")
    .Label("Sigma (mm)");
  AddFlag(command, "--relief", options.isRelief, "The input is the relief: take no gradient").Excludes({ "--sigma" });
  AddFlag(command, "--split-objects", options.splitsObjects, "The input is a mask: separate its touching objects")
    .Excludes({ "--sigma", "--relief" });
  AddAmount(command, "--level", options.level, "Merge basins of this depth or less")
    .Default("0, or about one voxel for --split-objects");
  AddCount(command, "--min-size", options.minimumSize, {}, "Merge regions of fewer voxels into a neighbour");
  AddCount(command, "--regions", options.regions, { 1 }, "Merge until this many regions are left").Default("no limit");
  AddPath(
    command, "--markers", Kind::LabelImage, options.markers, "Grow the labels of this image, which is 0 elsewhere")
    .Excludes({ "--level", "--min-size", "--regions" });
  AddFlag(command, "--lines", options.marksLines, "Set the boundaries between regions to 0");
  AddFlag(command,
          "--slope",
          options.descendsBySlope,
          "Descend by the steepest slope in physical units, not to the lowest neighbour")
    .Advanced();
  AddFlag(command, "--fully-connected", options.fullyConnected, "Use 8 or 26 neighbours instead of 4 or 6").Advanced();
  AddRegionOptions(command, state->common);
  return command;
}

void
AddGrowingOptions(Command & command, GrowOptions & options)
{
  GrowingOptions & growing = options.growing;
  AddFraction(command, "--shape", growing.shape, "The weight of shape against colour");
  AddFraction(command, "--compactness", growing.compactness, "The weight of compactness against smoothness");
  AddAmounts(command, "--band-weights", growing.bandWeights, MostWeights, "One for each band, not normalised")
    .Default("1 each");
  AddChoice(command,
            "--shape-features",
            growing.shapeFeatures,
            { { "perimeter", ShapeFeatures::Perimeter }, { "moments", ShapeFeatures::Moments } },
            "How shape is measured")
    .Advanced();
  AddChoice(command,
            "--rule",
            growing.rule,
            { { "mutual", MergeRule::MutualBestFit }, { "best-fit", MergeRule::BestFit } },
            "Which pairs merge in a round")
    .Advanced();
  AddCount(command, "--min-size", growing.minimumSize, {}, "Merge segments of fewer pixels into their best neighbour");
  AddPath(command,
          "--segments",
          Kind::LabelImage,
          options.segments,
          "Start from the labels of this image, and from pixels where it is 0");
  AddPath(command, "--zones", Kind::LabelImage, options.zones, "Cross no border between two values of this image");
}

Command
DescribeGrow()
{
  struct State
  {
    CommonOptions common;
    GrowOptions   options;
    GrowOutputs   outputs;
  };
  const auto state = std::make_shared<State>();
  Command    command{ "grow", "Multiresolution region growing, for any number of bands", "Region Growing" };
  command.footer = "Several scales give nested results, named OUT_A, OUT_B.";
  command.run = [state](const Command &) { RunGrow(state->common, state->options, state->outputs); };

  Option & scale =
    AddAmounts(command, "--scale", state->options.growing.scales, MostScales, "Larger gives larger segments");
  scale.Required().neutral = "30";
  scale.kind = Kind::Number; // Slicer loads only the one file that it names.
  AddGrowingOptions(command, state->options);
  AddRegionOptions(command, state->common);
  AddFile(command,
          "--picture",
          ".png",
          state->outputs.picture,
          "Write a PNG of the segments in their mean colours, with borders");
  AddBands(command, "--show-bands", state->common.shownBands, "The bands of --picture and --preview")
    .Default("the first three")
    .Advanced();
  AddFile(command,
          "--polygons",
          ".gpkg,.geojson",
          state->outputs.polygons,
          "Write the outlines and the table as .gpkg or .geojson")
    .NotInSlicer();
  return command;
}

Command
DescribeTune()
{
  struct State
  {
    CommonOptions common;
    GrowOptions   options;
    TuneOptions   tune;
  };
  const auto    state = std::make_shared<State>();
  TuneOptions & tune = state->tune;
  Command       command{ "tune", "Search for the options of grow that best match reference segments" };
  command.footer = "A --shape or --compactness that is given is held, and one that is not is searched.";
  command.run = [state](const Command & parsed) {
    state->tune.search.holdsShape = parsed.IsGiven("--shape");
    state->tune.search.holdsCompactness = parsed.IsGiven("--compactness");
    RunTune(state->common, state->options, state->tune);
  };

  AddAmounts(command, "--scale", state->options.growing.scales, MostScales, "Where the search starts")
    .Default("from the image")
    .Form("NUMBER");
  AddGrowingOptions(command, state->options);
  AddFlag(
    command, "--vary-weights", tune.search.variesWeights, "Search the band weights too, from 0 to twice their values");
  AddCount(command, "--min-reference", tune.leastReference, {}, "Leave out reference segments of fewer pixels");
  AddCount(command, "--trials", tune.search.trials, { 1 }, "How many segmentations to try");
  AddCount(command, "--seed", tune.search.seed, {}, "Of the search");
  AddInputOptions(command, state->common);
  AddPath(command,
          "REFERENCE",
          Kind::LabelImage,
          tune.reference,
          "An image with a number for each reference segment, and 0 elsewhere")
    .Required();
  AddPath(command, "--table", Kind::Table, tune.trials, "Write CSV with a row for each trial").Output();
  return command;
}

Command
DescribeNuclei()
{
  struct State
  {
    CommonOptions common;
    NucleiOptions options;
  };
  const auto       state = std::make_shared<State>();
  NucleiOptions &  options = state->options;
  NucleusOptions & detection = options.detection;
  Command command{ "nuclei",
                   "Find cell nuclei in H&E or fluorescence, up to whole slides, for research and not for diagnosis",
                   "Nuclei" };
  command.run = [state](const Command &) { RunNuclei(state->common, state->options); };

  AddAmount(command, "--mpp", options.pixelSize, "Micrometres a pixel")
    .Default("from the image's spacing")
    .Form("MICRONS")
    .Label("Micrometres a pixel (mpp)");
  AddChoice(command,
            "--stain",
            detection.stain,
            { { "he", Stain::HE }, { "fluorescence", Stain::Fluorescence } },
            "H&E in colour, or bright nuclei on a dark ground");
  AddFraction(command, "--sensitivity", detection.sensitivity, "More finds fainter nuclei, and more that are none");
  AddAmount(command, "--min-radius", options.minimumRadius, "Of a semi-axis")
    .Default("0.8 for H&E; estimated for fluorescence")
    .Form("MICRONS")
    .Label("Min radius (micrometres)");
  AddAmount(command, "--max-radius", options.maximumRadius, "Of a semi-axis")
    .Default("10 for H&E; estimated for fluorescence")
    .Form("MICRONS")
    .Label("Max radius (micrometres)");
  AddChoice(command,
            "--energy",
            detection.energy,
            { { "combined", NucleusEnergy::Combined }, { "border", NucleusEnergy::Border } },
            "How ellipses are rated; border is the paper's")
    .Advanced();
  AddPath(command,
          "--probability",
          Kind::ScalarImage,
          options.probability,
          "Rate ellipses by this image of the chance of a nucleus, not by the stain")
    .Advanced();
  AddCount(command, "--seed", detection.seed, {}, "Of the random numbers").Advanced();
  AddCommonOptions(command, state->common);
  AddFile(command, "--geojson", ".geojson", options.geojson, "Write the outlines and the table for QuPath");
  AddFile(command,
          "--checkpoint",
          "",
          options.checkpoint,
          "Keep progress in this file until the run succeeds, and resume from it");
  return command;
}

void
AddRayInputOptions(Command & command, RaytraceOptions & options)
{
  AddChoice(command,
            "--kind",
            options.kind,
            { { "bands", RayInput::Bands },
              { "colour", RayInput::Colour },
              { "depth", RayInput::Depth },
              { "edges", RayInput::Edges } },
            "What the input holds")
    .Default("depth with --intrinsics, colour for RGB, else bands");
  AddPath(
    command, "--edges", Kind::ScalarImage, options.edges, "An image that is high on borders, in place of the gradient");
  Camera & camera = options.tracing.camera;
  AddTuple(command,
           "--intrinsics",
           "FX,FY,CX,CY",
           { &camera.fx, &camera.fy, &camera.cx, &camera.cy },
           "The depth camera's focal lengths and centre, in pixels")
    .Needs("--depth-scale")
    .Advanced();
  AddPositive(command, "--depth-scale", camera.unitsPerMetre, "Units of depth in a metre")
    .Needs("--intrinsics")
    .Advanced();
  AddPath(
    command, "--depth", Kind::ScalarImage, options.depth, "Depth that is registered to the input's colour or bands")
    .Needs("--intrinsics")
    .Advanced();
  AddPositive(
    command, "--depth-noise", options.tracing.thresholds.depthNoise, "The deviation of a depth of 1 m, in metres")
    .Default("estimated")
    .Needs("--intrinsics")
    .Advanced();
}

Command
DescribeRaytrace()
{
  struct State
  {
    CommonOptions   common;
    RaytraceOptions options;
  };
  const auto   state = std::make_shared<State>();
  RayOptions & tracing = state->options.tracing;
  Command      command{ "raytrace", "Segment colour, bands, depth or edges at the speed of video", "Ray Tracing" };
  command.run = [state](const Command &) {
#if CUDASEG_WITH_RAY_TRACING
    RunRaytrace(state->common, state->options);
#else
    throw InputError("this build leaves ray tracing out; configure one with -DCUDASEG_RAY_TRACING=ON");
#endif
  };

  const auto addOutput = [&](const char * name, RayOutput output, const char * help) -> Option & {
    return AddFlag(command, name, [&tracing, output] { tracing.output = output; }, help).Advanced();
  };
  AddCount(command, "--seed-spacing", tracing.seedSpacing, { 1, 256 }, "In pixels. Larger is faster and coarser");
  AddFraction(command, "--sensitivity", tracing.sensitivity, "More gives more regions");
  addOutput("--sparse", RayOutput::Sparse, "Stop after the net: only pixels on rays get labels");
  AddCount(command, "--unvisited", tracing.unvisited, {}, "The label of valid pixels off the net")
    .Needs("--sparse")
    .Advanced();
  addOutput("--no-merge", RayOutput::Complete, "Merge only regions under the minimum size").Excludes({ "--sparse" });
  AddCount(
    command, "--link-limit", tracing.linkLimit, { 1, 65536 }, "Superpixels: link seeds only within blocks of N a side")
    .Default("no limit");
  AddCount(command, "--min-size", tracing.minimumSize, {}, "Merge regions of fewer pixels into a neighbour")
    .Default("half a seed's cell")
    .Excludes({ "--sparse" });
  AddRayInputOptions(command, state->options);
  RayThresholds & given = tracing.thresholds;
  AddPositive(command, "--noise", given.noise, "The usual gradient away from edges").Default("estimated").Advanced();
  AddPositive(command, "--edge-threshold", given.edge, "The gradient that stops rays")
    .Default("from the noise")
    .Advanced();
  AddPositive(command, "--link-threshold", given.link, "How far linked seeds may differ")
    .Default("from the noise")
    .Advanced();
  AddCommonOptions(command, state->common);
  AddBands(command, "--show-bands", state->common.shownBands, "The bands of --preview")
    .Default("the first three")
    .Advanced();
  return command;
}

Command
DescribeScore()
{
  const auto options = std::make_shared<ScoreOptions>();
  Command    command{ "score", "Compare found objects with true ones: Munkres F, F1 at IoU 0.5, and PQ" };
  command.run = [options](const Command &) { RunScore(*options); };
  AddPath(
    command, "TRUTH", Kind::LabelImage, options->truth, "An image of labels, or a folder of them named NAME_labels.*")
    .Required();
  AddPath(command, "RESULT", Kind::LabelImage, options->result, "An image of labels, or a folder of them named NAME.*")
    .Required();
  AddSelectionOptions(command, options->reading);
  AddFile(command, "--report", ".json", options->report, "Write JSON with the scores");
  return command;
}

Command
DescribeInfo()
{
  struct State
  {
    std::filesystem::path file;
    ReadOptions           reading;
  };
  const auto state = std::make_shared<State>();
  Command    command{ "info", "Show how a file is understood, or list the back ends, devices and formats" };
  command.run = [state](const Command &) {
    state->file.empty() ? RunInfo() : RunFileInfo(state->file, state->reading);
  };
  AddSelectionOptions(command, state->reading);
  std::for_each(command.options.begin(), command.options.end(), [](Option & option) { option.Needs("FILE"); });
  AddPath(command, "FILE", Kind::AnyImage, state->file, "The image to describe").Form("FILE|FOLDER|-");
  return command;
}

} // namespace

std::vector<Command>
DescribeCommands()
{
  return { DescribeWatershed(), DescribeGrow(),  DescribeTune(), DescribeNuclei(),
           DescribeRaytrace(),  DescribeScore(), DescribeInfo() };
}

} // namespace cudaseg::app
