// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/stopwatch.h"
#include "io/vector_file.h"
#include "job/budget.h"
#include "job/job_inputs.h"
#include "job/result_files.h"

namespace cudaseg::app
{
/** Runs a segmenter on files, within the memory budget. A command declares any outputs of its own, and calls Open,
 * Start and Run. It then writes its results through a ResultWriter, and calls Finish. */
class Job
{
public:
  /** Declares the outputs, with a set of labels for each suffix. */
  Job(std::string                      command,
      Segmenter &                      segmenter,
      JobOptions                       options,
      const std::vector<std::string> & suffixes = { "" });

  /** Opens the image and the further images, and refuses all that can be refused before they are decoded. `inspect`
   * sees the slabs of any markers. */
  void
  Open(const SlabInspector & inspect = {});

  /** Gives the segmenter its sources, and divides the budget or refuses and names the need. */
  void
  Start(MemoryRequest request);

  /** Segments, while it fills the progress bar from `from` to `to`. */
  void
  Run(const char * stage, double from = ComputeStart, double to = ComputeEnd);

  /** Frees what only the filter needed. */
  void
  EndFiltering();

  /** Writes the report, publishes every output, and prints the notes and a summary. */
  void
  Finish();

  /** Prints a line beside the summary, unless the run is quiet. */
  void
  PrintLine(const std::string & line) const;

  /** The part of the progress bar that the filter fills, between reading and writing. */
  static constexpr double ComputeStart = 0.1;
  static constexpr double ComputeEnd = 0.7;

  Segmenter &                segmenter;
  const JobOptions           options;
  OutputFiles                files;
  std::deque<ResultFiles>    results;
  Report                     report;
  Shares                     shares;
  std::optional<Geometry>    viewerGeometry; /**< That of a segmentation, if it is not the input's. */
  std::unique_ptr<JobInputs> inputs;
  std::optional<Annotations> annotations; /**< Those of the mask, if it is a file of polygons. */
  /** Open makes these, and a command may replace them before Start. The image itself has the empty name. */
  Segmenter::Images sources;

private:
  void
  ApplySettings();
  /** Refuses the run and names the budget that would meet the request, which may have grown since Start. */
  [[noreturn]] void
  Refuse() const;

  Stopwatch     m_Stopwatch;
  MemoryRequest m_Request;
};
} // namespace cudaseg::app
