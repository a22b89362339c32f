// SPDX-License-Identifier: Apache-2.0
#include "commands/arguments.h"

#include "commands/info.h"
#include "commands/watershed.h"
#include "common/error.h"
#include "common/text.h"

#include "cudaseg/runtime/version.h"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>

namespace cudaseg::app
{
namespace
{

/** CLI11's own conversion drops separators, and so would read a decimal comma's "1,5" as 15. */
double
ParseAmount(const std::string & option, const std::string & text)
{
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value) || value < 0)
  {
    throw CLI::ValidationError(option, "'" + text + "' is not a number of 0 or more, such as 1.5");
  }
  return value;
}

/** Such as 512M, 1.5G or 2GiB. Every unit is a power of 1024. */
std::uint64_t
ParseBytes(const std::string & option, const std::string & text)
{
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  const std::string unit = ToLower(OneLine(end));
  double            scale = 1;
  for (const std::string letter : { "", "k", "m", "g", "t" })
  {
    if (error == std::errc{} && (unit == letter || unit == letter + "b" || unit == letter + "ib") &&
        value * scale >= 1 && value * scale < 1e18)
    {
      return static_cast<std::uint64_t>(value * scale);
    }
    scale *= 1024;
  }
  throw CLI::ValidationError(option, "'" + text + "' is not a size, such as 512M or 1.5G");
}

CLI::Option *
AddAmount(CLI::App & command, const std::string & name, std::optional<double> & value, const std::string & help)
{
  const auto store = [&value, name](const std::string & text) { value = ParseAmount(name, text); };
  return command.add_option_function<std::string>(name, store, help)->type_name("NUMBER");
}

CLI::Option *
AddCount(CLI::App &          command,
         const std::string & name,
         std::uint64_t &     count,
         std::uint64_t       least,
         const std::string & help)
{
  const auto store = [&count, name, least](const std::string & text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc{} || end != text.data() + text.size() || count < least)
    {
      throw CLI::ValidationError(name, "'" + text + "' is not a whole number of " + FormatNumber(least) + " or more");
    }
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("N");
}

CLI::Option *
AddPath(CLI::App & command, const std::string & name, std::filesystem::path & path, const std::string & help)
{
  // An empty path is nearly always an unset shell variable, and must not pass for "no mask".
  const auto store = [&path, name](const std::string & value) {
    if (value.empty())
    {
      throw CLI::ValidationError(name, "the path is empty");
    }
    path = value;
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("FILE");
}

void
AddCommonOptions(CLI::App & command, CommonOptions & options)
{
  constexpr int MostThreads = 4096;
  const auto    setBackend = [&options](const std::string & name) { options.backend = ParseBackend(name); };
  const auto    setMemory = [&options](const std::string & text) { options.memory = ParseBytes("--memory", text); };
  const auto    setThreads = [&options](int count) { options.threads = count; };
  const auto    setLabelType = [&options](const std::string & name) {
    options.labelType = name == "uint16"   ? SampleType::UInt16
                           : name == "uint32" ? SampleType::UInt32
                                              : SampleType::UInt64;
  };

  AddPath(command, "IN", options.input, "An image file, a folder of slices, or - for NRRD from a pipe")->required();
  AddPath(command, "OUT", options.output, "The labels; the extension picks the format, and - is NRRD to a pipe")
    ->required();
  command.add_option_function<std::string>("--label-type", setLabelType, "Default: uint32, or uint16 for PNG and MRC")
    ->check(CLI::IsMember({ "uint16", "uint32", "uint64" }));
  command.add_option_function<std::string>("--backend", setBackend, "Default: CUDASEG_BACKEND, or else auto")
    ->check(CLI::IsMember({ "auto", "cpu", "cuda" }, CLI::ignore_case));
  command.add_option_function<int>("--threads", setThreads, "CPU threads. Default: all")
    ->check(CLI::Range(1, MostThreads));
  command.add_flag("--compress", options.compress, "Compress NRRD and MetaImage outputs");
  command
    .add_option_function<std::string>(
      "--memory", setMemory, "The memory budget, such as 512M. Default: 3/4 of what is available")
    ->type_name("SIZE");
  AddPath(command, "--scratch", options.scratch, "Where to keep what exceeds the budget. Default: TMPDIR, or /var/tmp")
    ->type_name("FOLDER");
  AddPath(command, "--mask", options.mask, "Segment only where this image is not zero");
  AddPath(command, "--mean", options.mean, "Write an image in which each region has its mean input value");
  AddPath(command, "--preview", options.preview, "Write a PNG of the outlines over the input");
  AddPath(command, "--table", options.table, "Write CSV with a row for each label");
  AddPath(command, "--report", options.report, "Write JSON with the back end, label count and times");
  command.add_flag("-q,--quiet", options.quiet, "Print nothing but errors");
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
              "Merge basins of this depth or less. Default: 0; one voxel for --split-objects");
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
  AddCommonOptions(*command, common);
  return command;
}

} // namespace

void
ParseAndRun(int argc, const char * const * argv)
{
  CommonOptions    common;
  WatershedOptions watershedOptions;
  CLI::App         program("Image segmentation on CUDA or the CPU, with the same labels on both", "cudaseg");
  program.set_version_flag("--version", std::string("cudaseg ") + Version());
  program.require_subcommand(0, 1);
  const CLI::App * const watershed = AddWatershed(program, common, watershedOptions);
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
