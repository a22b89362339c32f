// SPDX-License-Identifier: Apache-2.0
#include "slicer/results.h"

#include "common/text.h"
#include "io/bytes/file_writer.h"

namespace cudaseg::app
{

const std::array<SlicerResult, 3> SlicerResults{
  { { "label_count",
      "integer",
      "Labels",
      "How many different labels there are",
      [](const Report & report) { return FormatNumber(report.results.front().labels); } },
    { "used_backend", "string", "Ran on", "cpu or cuda", [](const Report & report) { return report.backend; } },
    { "notes",
      "string",
      "Notes",
      "How the input was interpreted, where that was in doubt",
      [](const Report & report) { return Join(report.notes, ". "); } } }
};

void
WriteSlicerResults(const Report & report, const OutputFile & file)
{
  std::string text;
  for (const SlicerResult & result : SlicerResults)
  {
    text += std::string(result.name) + " = " + OneLine(result.valueIn(report)) + '\n';
  }
  WriteFile(file, { text });
}

} // namespace cudaseg::app
