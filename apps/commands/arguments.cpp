// SPDX-License-Identifier: Apache-2.0
#include "commands/arguments.h"

#include "commands/info.h"
#include "commands/nuclei.h"
#include "commands/option_types.h"
#include "commands/raytrace.h"
#include "commands/score.h"
#include "commands/tune.h"
#include "commands/watershed.h"
#include "common/error.h"

#include "cudaseg/runtime/version.h"

namespace cudaseg::app
{
namespace
{

/** How a command reads, and where it runs. It comes before any other positional argument. */
void
AddInputOptions(CLI::App & command, CommonOptions & options)
{
  constexpr int MostThreads = 4096;
  const auto    setBackend = [&options](const std::string & name) { options.backend = ParseBackend(name); };
  const auto    setThreads = [&options](int count) { options.threads = count; };

  AddPath(command, "IN", options.input, "An image file, a folder of slices, or - for NRRD from a pipe")->required();
  AddPath(command, "--mask", options.mask, "Segment only where this image is not zero");
  AddNumber(command, "--no-data", options.noData, "Leave out pixels with this value. Default: the file's");
  const auto setNoDataBands = [&options](const std::string & name) { options.isNoDataInAnyBand = name == "any"; };
  command
    .add_option_function<std::string>(
      "--no-data-in", setNoDataBands, "Of a pixel's bands. Default: any for a negative value, else all")
    ->check(CLI::IsMember({ "any", "all" }));
  command.add_flag("--no-alpha", options.ignoresAlpha, "A band that the file calls alpha holds measurements");
  command.add_option_function<std::string>("--backend", setBackend, "Default: CUDASEG_BACKEND, or else auto")
    ->check(CLI::IsMember({ "auto", "cpu", "cuda" }, CLI::ignore_case));
  command.add_option_function<int>("--threads", setThreads, "CPU threads. Default: all")
    ->check(CLI::Range(1, MostThreads));
  AddBytes(command, "--memory", options.memory, "The memory budget, such as 512M. Default: 3/4 of what is available");
  AddPath(command, "--scratch", options.scratch, "Where to keep what exceeds the budget. Default: TMPDIR, or /var/tmp")
    ->type_name("FOLDER");
  AddPath(command, "--report", options.report, "Write JSON with the back end, the results and the times");
  command.add_flag("-q,--quiet", options.quiet, "Print no notes, summary or progress");
}

void
AddCommonOptions(CLI::App & command, CommonOptions & options)
{
  const auto setLabelType = [&options](const std::string & name) {
    options.labelType = name == "uint16"   ? SampleType::UInt16
                        : name == "uint32" ? SampleType::UInt32
                                           : SampleType::UInt64;
  };
  AddInputOptions(command, options);
  AddPath(command, "OUT", options.output, "The labels; the extension picks the format, and - is NRRD to a pipe")
    ->required();
  command.add_option_function<std::string>("--label-type", setLabelType, "Default: uint32, or uint16 for PNG and MRC")
    ->check(CLI::IsMember({ "uint16", "uint32", "uint64" }));
  command.add_flag("--compress", options.compress, "Compress NRRD and MetaImage outputs");
  AddPath(command, "--preview", options.preview, "Write a PNG of the outlines over the input");
  AddPath(command, "--table", options.table, "Write CSV with a row for each label");
}

void
AddRegionOptions(CLI::App & command, CommonOptions & options)
{
  AddCommonOptions(command, options);
  AddPath(command, "--mean", options.mean, "Write an image in which each region has its mean input value");
}

CLI::App *
AddWatershed(CLI::App & program, CommonOptions & common, WatershedOptions & options)
{
  CLI::App * const    command = program.add_subcommand("watershed", "Split an image into the basins of its gradient");
  CLI::Option * const sigma =
    AddAmount(*command,
              "--sigma",
              options.sigma,
              "Smoothing in the image's physical units. Default: one voxel of the finest axis");
  CLI::Option * const relief =
    command->add_flag("--relief", options.isRelief, "IN is the relief: take no gradient")->excludes(sigma);
  command->add_flag("--split-objects", options.splitsObjects, "IN is a mask: separate its touching objects")
    ->excludes(sigma, relief);
  CLI::Option * const level =
    AddAmount(*command,
              "--level",
              options.level,
              "Merge basins of this depth or less. Default: 0; about one voxel for --split-objects");
  CLI::Option * const size =
    AddCount(*command, "--min-size", options.minimumSize, 0, "Merge regions of fewer voxels into a neighbour");
  CLI::Option * const regions =
    AddCount(*command, "--regions", options.regions, 1, "Merge until this many regions are left");
  AddPath(*command, "--markers", options.markers, "Grow the labels of this image, which is 0 elsewhere")
    ->excludes(level, size, regions);
  command->add_flag("--lines", options.marksLines, "Set the boundaries between regions to 0");
  command->add_flag(
    "--slope", options.descendsBySlope, "Descend by the steepest slope in physical units, not to the lowest neighbour");
  command->add_flag("--fully-connected", options.fullyConnected, "Use 8 or 26 neighbours instead of 4 or 6");
  AddRegionOptions(*command, common);
  return command;
}

void
AddGrowingOptions(CLI::App & command, GrowOptions & options)
{
  GrowingOptions & growing = options.growing;
  const auto       setFeatures = [&growing](const std::string & name) {
    growing.shapeFeatures = name == "moments" ? ShapeFeatures::Moments : ShapeFeatures::Perimeter;
  };
  const auto setRule = [&growing](const std::string & name) {
    growing.rule = name == "best-fit" ? MergeRule::BestFit : MergeRule::MutualBestFit;
  };
  AddFraction(command, "--shape", growing.shape, "The weight of shape against colour. Default: 0.1");
  AddFraction(
    command, "--compactness", growing.compactness, "The weight of compactness against smoothness. Default: 0.5");
  AddAmounts(command, "--band-weights", growing.bandWeights, "One for each band, not normalised. Default: 1 each");
  command
    .add_option_function<std::string>("--shape-features", setFeatures, "How shape is measured. Default: perimeter")
    ->check(CLI::IsMember({ "perimeter", "moments" }));
  command.add_option_function<std::string>("--rule", setRule, "Which pairs merge in a round. Default: mutual")
    ->check(CLI::IsMember({ "mutual", "best-fit" }));
  AddCount(command, "--min-size", growing.minimumSize, 0, "Merge segments of fewer pixels into their best neighbour");
  AddPath(
    command, "--segments", options.segments, "Start from the labels of this image, and from pixels where it is 0");
  AddPath(command, "--zones", options.zones, "Cross no border between two values of this image");
}

CLI::App *
AddGrow(CLI::App & program, CommonOptions & common, GrowOptions & options, GrowOutputs & outputs)
{
  CLI::App * const command = program.add_subcommand("grow", "Multiresolution region growing, for any number of bands");
  AddAmounts(*command,
             "--scale",
             options.growing.scales,
             "Larger gives larger segments. Several give nested results, named OUT_A, OUT_B")
    ->required();
  AddGrowingOptions(*command, options);
  AddRegionOptions(*command, common);
  AddPath(*command, "--picture", outputs.picture, "Write a PNG of the segments in their mean colours, with borders");
  AddBands(
    *command, "--show-bands", common.shownBands, "The bands of --picture and --preview. Default: the first three");
  AddPath(*command, "--polygons", outputs.polygons, "Write the outlines and the table as .gpkg or .geojson");
  return command;
}

CLI::App *
AddTune(CLI::App & program, CommonOptions & common, GrowOptions & options, TuneOptions & tune)
{
  CLI::App * const command =
    program.add_subcommand("tune", "Search for the options of grow that best match reference segments");
  command->footer("A --shape or --compactness that is given is held, and one that is not is searched.");
  AddAmounts(*command, "--scale", options.growing.scales, "Where the search starts. Default: from the image")
    ->type_name("NUMBER");
  AddGrowingOptions(*command, options);
  command->add_flag(
    "--vary-weights", tune.search.variesWeights, "Search the band weights too, from 0 to twice their values");
  AddCount(*command, "--min-reference", tune.leastReference, 0, "Leave out reference segments of fewer pixels");
  AddCount(*command, "--trials", tune.search.trials, 1, "How many segmentations to try. Default: 200");
  AddCount(*command, "--seed", tune.search.seed, 0, "Of the search. Default: 0");
  AddInputOptions(*command, common);
  AddPath(*command, "REFERENCE", tune.reference, "An image with a number for each reference segment, and 0 elsewhere")
    ->required();
  AddPath(*command, "--table", tune.trials, "Write CSV with a row for each trial");
  return command;
}

CLI::App *
AddNuclei(CLI::App & program, CommonOptions & common, NucleiOptions & options)
{
  CLI::App * const command =
    program.add_subcommand("nuclei", "Find cell nuclei in H&E or fluorescence, up to whole slides");
  command->footer("This is for research, not for diagnosis.");
  NucleusOptions & detection = options.detection;
  const auto       setStain = [&detection](const std::string & name) {
    detection.stain = name == "he" ? Stain::HE : Stain::Fluorescence;
  };
  const auto setEnergy = [&detection](const std::string & name) {
    detection.energy = name == "border" ? NucleusEnergy::Border : NucleusEnergy::Combined;
  };
  AddAmount(*command, "--mpp", options.pixelSize, "Micrometres a pixel. Default: the file's")->type_name("MICRONS");
  command->add_option_function<std::string>("--stain", setStain, "Default: he")
    ->transform(CLI::IsMember({ "he", "fluorescence" }, CLI::ignore_case));
  AddFraction(*command,
              "--sensitivity",
              detection.sensitivity,
              "More finds fainter nuclei, and more that are none. Default: 0.5");
  AddAmount(
    *command, "--min-radius", options.minimumRadius, "Of a semi-axis. Default: 0.8 for H&E; estimated for fluorescence")
    ->type_name("MICRONS");
  AddAmount(
    *command, "--max-radius", options.maximumRadius, "Of a semi-axis. Default: 10 for H&E; estimated for fluorescence")
    ->type_name("MICRONS");
  command
    ->add_option_function<std::string>(
      "--energy", setEnergy, "How ellipses are rated; border is the paper's. Default: combined")
    ->check(CLI::IsMember({ "combined", "border" }));
  AddPath(*command,
          "--probability",
          options.probability,
          "Rate ellipses by this image of the chance of a nucleus, not by the stain");
  AddCount(*command, "--seed", detection.seed, 0, "Of the random numbers. Default: 0");
  AddCommonOptions(*command, common);
  AddPath(*command, "--geojson", options.geojson, "Write the outlines and the table for QuPath");
  AddPath(*command,
          "--checkpoint",
          options.checkpoint,
          "Keep progress in this file until the run succeeds, and resume from it");
  return command;
}

void
AddRayInputOptions(CLI::App & command, RaytraceOptions & options)
{
  const auto setKind = [&options](const std::string & name) {
    options.kind = name == "bands"   ? RayInput::Bands
                   : name == "depth" ? RayInput::Depth
                   : name == "edges" ? RayInput::Edges
                                     : RayInput::Colour;
  };
  command
    .add_option_function<std::string>(
      "--kind", setKind, "What IN holds. Default: depth with --intrinsics, colour for RGB, else bands")
    ->check(CLI::IsMember({ "bands", "colour", "color", "depth", "edges" }));
  AddPath(command, "--edges", options.edges, "An image that is high on borders, in place of the gradient");
  Camera &            camera = options.tracing.camera;
  CLI::Option * const intrinsics = AddTuple(command,
                                            "--intrinsics",
                                            "FX,FY,CX,CY",
                                            { &camera.fx, &camera.fy, &camera.cx, &camera.cy },
                                            "The depth camera's, in pixels");
  intrinsics->needs(
    AddPositive(command, "--depth-scale", camera.unitsPerMetre, "Units of depth in a metre")->needs(intrinsics));
  AddPath(command, "--depth", options.depth, "Depth that is registered to IN's colour or bands")->needs(intrinsics);
  AddPositive(command,
              "--depth-noise",
              options.tracing.thresholds.depthNoise,
              "The deviation of a depth of 1 m, in metres. Default: estimated")
    ->needs(intrinsics);
}

CLI::App *
AddRaytrace(CLI::App & program, CommonOptions & common, RaytraceOptions & options)
{
  CLI::App * const command =
    program.add_subcommand("raytrace", "Segment colour, bands, depth or edges at the speed of video");
  RayOptions & tracing = options.tracing;
  const auto   addOutput = [&](const char * name, RayOutput output, const char * help) {
    return command->add_flag_callback(name, [&tracing, output] { tracing.output = output; }, help);
  };
  AddInteger(
    *command, "--seed-spacing", tracing.seedSpacing, 1, 256, "In pixels. Larger is faster and coarser. Default: 8");
  AddFraction(*command, "--sensitivity", tracing.sensitivity, "More gives more regions. Default: 0.5");
  CLI::Option * const sparse =
    addOutput("--sparse", RayOutput::Sparse, "Stop after the net: only pixels on rays get labels");
  AddCount(*command, "--unvisited", tracing.unvisited, 0, "The label of valid pixels off the net. Default: 0")
    ->needs(sparse);
  addOutput("--no-merge", RayOutput::Complete, "Merge only regions under the minimum size")->excludes(sparse);
  AddInteger(
    *command, "--link-limit", tracing.linkLimit, 1, 65536, "Superpixels: link seeds only within blocks of N a side");
  AddCount(*command,
           "--min-size",
           tracing.minimumSize,
           "Merge regions of fewer pixels into a neighbour. Default: half a seed's cell")
    ->excludes(sparse);
  AddRayInputOptions(*command, options);
  RayThresholds & given = tracing.thresholds;
  AddPositive(*command, "--noise", given.noise, "The usual gradient away from edges. Default: estimated");
  AddPositive(*command, "--edge-threshold", given.edge, "The gradient that stops rays. Default: from the noise");
  AddPositive(*command, "--link-threshold", given.link, "How far linked seeds may differ. Default: from the noise");
  AddCommonOptions(*command, common);
  AddBands(*command, "--show-bands", common.shownBands, "The bands of --preview. Default: the first three");
  return command;
}

CLI::App *
AddScore(CLI::App & program, ScoreOptions & options)
{
  CLI::App * const command =
    program.add_subcommand("score", "Compare found objects with true ones: Munkres F, F1 at IoU 0.5, and PQ");
  AddPath(*command, "TRUTH", options.truth, "An image of labels, or a folder of them named NAME_labels.*")->required();
  AddPath(*command, "RESULT", options.result, "An image of labels, or a folder of them named NAME.*")->required();
  AddPath(*command, "--report", options.report, "Write JSON with the scores");
  return command;
}

} // namespace

void
ParseAndRun(int argc, const char * const * argv)
{
  CommonOptions    common;
  WatershedOptions watershedOptions;
  GrowOptions      growOptions;
  GrowOutputs      growOutputs;
  TuneOptions      tuneOptions;
  NucleiOptions    nucleiOptions;
  RaytraceOptions  raytraceOptions;
  ScoreOptions     scoreOptions;
  CLI::App         program("Image segmentation on CUDA or the CPU, with the same labels on both", "cudaseg");
  program.set_version_flag("--version", std::string("cudaseg ") + Version());
  program.require_subcommand(0, 1);
  const CLI::App * const watershed = AddWatershed(program, common, watershedOptions);
  const CLI::App * const grow = AddGrow(program, common, growOptions, growOutputs);
  const CLI::App * const tune = AddTune(program, common, growOptions, tuneOptions);
  const CLI::App * const nuclei = AddNuclei(program, common, nucleiOptions);
  const CLI::App * const raytrace = AddRaytrace(program, common, raytraceOptions);
  const CLI::App * const score = AddScore(program, scoreOptions);
  const CLI::App * const info = program.add_subcommand("info", "List the back ends, devices and formats");
  try
  {
    program.parse(argc, argv);
  }
  catch (const CLI::Success & request)
  {
    program.exit(request); // --help or --version
    return;
  }
  catch (const CLI::ParseError & error)
  {
    const auto commands = program.get_subcommands();
    throw InputError(std::string(error.what()) + "; see 'cudaseg " +
                     (commands.empty() ? "" : commands.front()->get_name() + ' ') + "--help'");
  }

  if (watershed->parsed())
  {
    RunWatershed(common, watershedOptions);
  }
  else if (grow->parsed())
  {
    RunGrow(common, growOptions, growOutputs);
  }
  else if (tune->parsed())
  {
    tuneOptions.search.holdsShape = tune->count("--shape") > 0;
    tuneOptions.search.holdsCompactness = tune->count("--compactness") > 0;
    RunTune(common, growOptions, tuneOptions);
  }
  else if (nuclei->parsed())
  {
    RunNuclei(common, nucleiOptions);
  }
  else if (raytrace->parsed())
  {
#if CUDASEG_WITH_RAY_TRACING
    RunRaytrace(common, raytraceOptions);
#else
    throw InputError("this build leaves ray tracing out; configure one with -DCUDASEG_RAY_TRACING=ON");
#endif
  }
  else if (score->parsed())
  {
    RunScore(scoreOptions);
  }
  else if (info->parsed())
  {
    RunInfo();
  }
  else
  {
    throw InputError("no command was given; see 'cudaseg --help'");
  }
}

} // namespace cudaseg::app
