// SPDX-License-Identifier: Apache-2.0
#include "commands/arguments.h"

#include "commands/info.h"
#include "commands/watershed.h"
#include "common/error.h"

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
ParseLength(const std::string & option, const std::string & text)
{
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value) || value < 0)
  {
    throw CLI::ValidationError(option, "'" + text + "' is not a length of 0 or more, such as 1.5");
  }
  return value;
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
  const auto    setThreads = [&options](int count) { options.threads = count; };
  const auto    setLabelType = [&options](const std::string & name) {
    options.labelType = name == "uint16"   ? SampleType::UInt16
                           : name == "uint32" ? SampleType::UInt32
                                              : SampleType::UInt64;
  };

  AddPath(command, "IN", options.input, "An image file, or a folder that holds one DICOM series")->required();
  AddPath(command, "OUT", options.output, "The labels; the extension picks the format")->required();
  command.add_option_function<std::string>("--label-type", setLabelType, "Default: uint32, or uint16 for PNG and MRC")
    ->check(CLI::IsMember({ "uint16", "uint32", "uint64" }));
  command.add_option_function<std::string>("--backend", setBackend, "Default: CUDASEG_BACKEND, or else auto")
    ->check(CLI::IsMember({ "auto", "cpu", "cuda" }, CLI::ignore_case));
  command.add_option_function<int>("--threads", setThreads, "CPU threads. Default: all")
    ->check(CLI::Range(1, MostThreads));
  AddPath(command, "--mask", options.mask, "Segment only where this image is not zero");
  AddPath(command, "--preview", options.preview, "Write a PNG of the outlines over the input");
  AddPath(command, "--table", options.table, "Write CSV with a row for each label");
  AddPath(command, "--report", options.report, "Write JSON with the back end, label count and times");
  command.add_flag("-q,--quiet", options.quiet, "Print nothing but errors");
}

CLI::App *
AddWatershed(CLI::App & program, CommonOptions & common, WatershedOptions & options)
{
  CLI::App * const command = program.add_subcommand("watershed", "Split an image into the basins of its gradient");
  const auto       setSigma = [&options](const std::string & text) { options.sigma = ParseLength("--sigma", text); };
  CLI::Option *    sigma = command->add_option_function<std::string>(
    "--sigma", setSigma, "Smoothing in the image's physical units. Default: one voxel of the finest axis");
  sigma->type_name("LENGTH");
  command->add_flag("--relief", options.isRelief, "IN is the relief: take no gradient")->excludes(sigma);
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
