// SPDX-License-Identifier: Apache-2.0
#include "commands/job.h"

#include "common/console.h"
#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "image/conversion.h"
#include "io/png_writer.h"
#include "io/read_image.h"
#include "outputs/preview.h"
#include "outputs/table.h"

#include "cudaseg/runtime/counters.h"

#include <cmath>
#include <iostream>

namespace cudaseg::app
{

Job::Job(std::string command, CommonOptions options)
  : m_Options(std::move(options))
  , m_Writer(m_Options.output, m_Options.labelType, m_Files)
{
  m_Report.command = std::move(command);
  DeclareSideOutputs();
  m_Files.Protect(m_Options.input);
  m_Files.Protect(m_Options.mask);

  if (m_Options.threads)
  {
    SetThreadCount(*m_Options.threads);
  }
  if (m_Options.backend)
  {
    SetDefaultBackend(*m_Options.backend);
  }
  if (GetDefaultBackend() == Backend::Cuda && GetCudaStatus().devices.empty())
  {
    throw std::runtime_error("CUDA is unavailable: " + GetCudaStatus().unavailableReason + "; use --backend cpu");
  }
  if (!m_Options.quiet)
  {
    EnableProgress();
  }

  ShowProgress("reading", 0);
  const Image stored = Read(m_Options.input);
  m_Report.pixelType = NameOf(stored.type);
  m_Writer.CheckGeometry(stored.geometry, m_Report.notes);
  m_Input = ToFilterType(stored, m_Options.input);
  if (!m_Options.mask.empty())
  {
    ReadMask();
  }
}

void
Job::DeclareSideOutputs()
{
  if (!m_Options.preview.empty())
  {
    if (!HasExtension(m_Options.preview, ".png"))
    {
      throw InputError("--preview writes PNG, but was given " + Quote(m_Options.preview) + "; end the name in .png");
    }
    m_Files.Declare(m_Options.preview, "--preview");
  }
  if (!m_Options.table.empty())
  {
    m_Files.Declare(m_Options.table, "--table", true);
  }
  if (!m_Options.report.empty())
  {
    m_Files.Declare(m_Options.report, "--report", true);
  }
}

Image
Job::Read(const std::filesystem::path & path)
{
  const ScopedTimer timer(m_Report.readSeconds);
  Image             image = ReadImage(path, m_Report.notes);
  for (const auto & file : image.dataFiles)
  {
    m_Files.Protect(file);
  }
  return image;
}

void
Job::ReadMask()
{
  const Image mask = Read(m_Options.mask);
  if (const auto difference = DescribeGridDifference(mask.geometry, m_Input.geometry); !difference.empty())
  {
    throw InputError("the mask " + Quote(m_Options.mask) + " is on another grid: " + difference +
                     "; resample it onto the input's grid");
  }
  m_Mask = ToMask(mask);
}

void
Job::Finish(const Segmentation & result, const Image & values, Parameters parameters)
{
  ShowProgress("writing", ComputeEnd);
  const Image labels = m_Writer.Narrow(result.labels, result.count);
  {
    const ScopedTimer timer(m_Report.writeSeconds);
    m_Writer.Write(labels);
  }
  if (!m_Options.table.empty())
  {
    ShowProgress("table", 0.85);
    const auto        measures = MeasureLabels(labels, result.count, values);
    const ScopedTimer timer(m_Report.writeSeconds);
    WriteTable(measures, labels.geometry, m_Files.Stage(m_Options.table));
  }
  if (!m_Options.preview.empty())
  {
    ShowProgress("preview", 0.95);
    const Image       picture = RenderPreview(m_Input.isRgb ? m_Input : values, labels);
    const ScopedTimer timer(m_Report.writeSeconds);
    WritePng(picture, m_Files.Stage(m_Options.preview));
  }
  EraseProgress();

  m_Report.input = m_Options.input;
  m_Report.output = m_Options.output;
  m_Report.geometry = labels.geometry;
  m_Report.labelType = NameOf(labels.type);
  m_Report.parameters = std::move(parameters);
  m_Report.backend = ToString(result.backend);
  m_Report.backendNote = result.backendNote;
  m_Report.kernelLaunches = GetCounters().kernelLaunches;
  m_Report.labels = result.count;
  m_Report.computeSeconds = m_Stopwatch.Seconds() - m_Report.readSeconds - m_Report.writeSeconds;
  if (!m_Options.report.empty())
  {
    WriteReport(m_Report, m_Files.Stage(m_Options.report));
  }
  m_Files.Commit();
  if (!m_Options.quiet)
  {
    PrintSummary();
  }
}

void
Job::PrintSummary() const
{
  for (const std::string & note : m_Report.notes)
  {
    PrintMessage("note", note);
  }
  const auto seconds = [](double value) { return FormatNumber(std::round(value * 1000) / 1000) + " s"; };
  std::cout << m_Report.labels << (m_Report.labels == 1 ? " label in " : " labels in ")
            << OneLine(m_Options.output.string()) << " (" << m_Report.backend << "; read "
            << seconds(m_Report.readSeconds) << ", compute " << seconds(m_Report.computeSeconds) << ", write "
            << seconds(m_Report.writeSeconds) << ")\n";
}

} // namespace cudaseg::app
