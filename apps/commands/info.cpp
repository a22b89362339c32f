// SPDX-License-Identifier: Apache-2.0
#include "commands/commands.h"
#include "commands/file_info.h"
#include "job/job_options.h"
#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/formats.h"
#include "io/slides/openslide_library.h"

#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/instruction_set.h"
#include "cudaseg/runtime/version.h"

#include "itkVersion.h"

#include <iomanip>
#include <iostream>
#include <sstream>

namespace cudaseg::app
{
namespace
{

void
DescribeBackends(std::ostream & out)
{
  const CudaStatus & cuda = GetCudaStatus();
  out << "Back ends (default: " << ToString(GetDefaultBackend()) << ")\n"
      << "  cpu        threads: " << ThreadCount() << "; instruction set: " << CurrentInstructionSet() << " (of "
      << Join(InstructionSets()) << ")\n  cuda       ";
  if (cuda.devices.empty())
  {
    out << "unavailable: " << cuda.unavailableReason << '\n';
    return;
  }
  out << (cuda.emulated ? "available (emulated)\n" : "available\n");
  for (const DeviceInfo & device : cuda.devices)
  {
    out << "    device " << device.index << ": " << device.name << ", compute capability " << device.major << '.'
        << device.minor << ", " << (device.memoryBytes >> 20U) << " MiB\n";
  }
}

/** The text is empty if the format can be used. */
std::string
WhyUnavailable(Format format)
{
  if (const std::string missing = MissingFor(format); !missing.empty())
  {
    return "built without " + missing;
  }
  try
  {
    LoadPluginFor(format);
    return {};
  }
  catch (const InputError & error)
  {
    return error.what();
  }
}

void
DescribeFormats(std::ostream & out)
{
  out << "Formats\n";
  for (const FormatInfo & info : Formats())
  {
    out << "  " << std::left << std::setw(11) << info.name;
    if (const std::string reason = WhyUnavailable(info.format); !reason.empty())
    {
      out << "unavailable: " << reason << '\n';
      continue;
    }
    if (!info.writtenExtensions.empty())
    {
      out << "read and write " << Join(info.writtenExtensions) << " (labels up to " << NameOf(info.widestLabel) << ')'
          << (info.readOnlyExtensions.empty() ? "" : "; ");
    }
    if (!info.readOnlyExtensions.empty())
    {
      out << "read " << Join(info.readOnlyExtensions) << (info.format == Format::Dicom ? " or a folder" : "");
    }
    else if (info.writtenExtensions.empty())
    {
      out << "read a scanner's file or folder";
    }
    out << (info.format == Format::Raster ? ", ENVI and Imagine\n" : "\n");
  }
  const std::optional<OpenSlideLibrary> & openSlide = LoadOpenSlide();
  out << "  Slides     "
      << (openSlide ? "read " + Join(ScannerExtensions) + " (OpenSlide " + openSlide->getVersion() + ')'
                    : "unavailable: OpenSlide was not found")
      << '\n';
}


/** Prints the version, back ends, devices and formats. */
void
RunInfo()
{
  // Composed first, so that a bad environment variable gives its error and not half a listing.
  std::ostringstream text;
  text << "cudaseg " << Version() << " (ITK " << itk::Version::GetITKVersion() << ")\n";
  DescribeBackends(text);
  DescribeFormats(text);
  std::cout << text.str();
}

} // namespace

Command
DescribeInfo()
{
  const auto file = std::make_shared<std::filesystem::path>();
  const auto reading = std::make_shared<ReadOptions>();
  Command    command{ "info", "Show how a file is understood, or list the back ends, devices and formats" };
  command.examples = { { "How a file is understood", "scan.nii.gz" } };
  command.run = [=](Command &) { file->empty() ? RunInfo() : RunFileInfo(*file, *reading); };
  AddReadOptions(command.options, *reading, /* choosesChannels */ true);
  std::for_each(command.options.begin(), command.options.end(), [](Option & option) { option.Needs("FILE"); });
  AddPath(command.options, "FILE", Option::Kind::AnyImage, *file, "The image to describe").Form("FILE|FOLDER|-");
  return command;
}

} // namespace cudaseg::app
