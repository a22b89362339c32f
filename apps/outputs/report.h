// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "common/output_files.h"
#include "image/geometry.h"

#include "cudaseg/segmenter/option_list.h"

namespace cudaseg::app
{

/** What --report records about a run. */
struct Report
{
  struct Result
  {
    std::filesystem::path output;
    std::uint64_t         labels;
  };

  std::string             command;
  std::filesystem::path   input;
  std::vector<Result>     results;
  Geometry                geometry;
  std::string             pixelType;
  std::string             labelType;
  Parameters              parameters;
  std::string             backend;
  std::string             backendNote;
  std::uint64_t           memoryBudget = 0;
  bool                    isStreamed = false;
  std::uint64_t           kernelLaunches = 0;
  Parameters              findings;    /**< Further keys of its own that a command has. */
  std::vector<Parameters> annotations; /**< The names and the counts of each region of the mask. */
  double                  readSeconds = 0;
  double                  computeSeconds = 0;
  double                  writeSeconds = 0;
  Notes                   notes;
};

void
WriteReport(const Report & report, const OutputFile & file);

/** The line that a run ends with. */
std::string
Summarise(const Report & report);

} // namespace cudaseg::app
