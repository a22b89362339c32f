// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/stopwatch.h"
#include "io/label_writer.h"
#include "outputs/report.h"

#include "cudaseg/runtime/backend.h"

namespace cudaseg::app
{

/** The arguments that every segmentation command takes. An empty path means that the option was not given. */
struct CommonOptions
{
  std::filesystem::path     input;
  std::filesystem::path     output;
  std::filesystem::path     mask;
  std::filesystem::path     preview;
  std::filesystem::path     table;
  std::filesystem::path     report;
  std::optional<Backend>    backend;
  std::optional<unsigned>   threads;
  std::optional<SampleType> labelType;
  bool                      quiet = false;
};

/** What a command's filters produced. */
struct Segmentation
{
  Image         labels;
  std::uint64_t count = 0;
  Backend       backend = Backend::Cpu;
  std::string   backendNote;
};

/** What every segmentation command does before and after its filters. */
class Job
{
public:
  /** Checks the options and the outputs, then reads the input and the mask. What can be refused early is. */
  Job(std::string command, CommonOptions options);

  /** In a type that the filters take, with all its bands. */
  const Image &
  Input() const
  {
    return m_Input;
  }

  /** uint8, on the input's grid. */
  const std::optional<Image> &
  Mask() const
  {
    return m_Mask;
  }

  /** The type that the filters should give their labels. */
  SampleType
  LabelType() const
  {
    return m_Writer.WorkingType();
  }

  Notes &
  GetNotes()
  {
    return m_Report.notes;
  }

  /** Writes and publishes every output. `values` is the one band that the table averages. */
  void
  Finish(const Segmentation & result, const Image & values, Parameters parameters);

private:
  void
  DeclareSideOutputs();

  Image
  Read(const std::filesystem::path & path);

  void
  ReadMask();

  void
  PrintSummary() const;

  Stopwatch            m_Stopwatch;
  CommonOptions        m_Options;
  OutputFiles          m_Files;
  LabelWriter          m_Writer;
  Report               m_Report;
  Image                m_Input;
  std::optional<Image> m_Mask;
};

/** The part of the progress bar that the filters fill, between reading and writing. */
constexpr double ComputeStart = 0.2;
constexpr double ComputeEnd = 0.7;

} // namespace cudaseg::app
