// SPDX-License-Identifier: Apache-2.0
#include "slicer/results.h"

#include "common/text.h"
#include "io/bytes/file_writer.h"

namespace cudaseg::app
{
namespace
{

std::string
LabelCountIn(const Report & report)
{
  return FormatNumber(report.results.front().labels);
}

std::string
BackendIn(const Report & report)
{
  return report.backend;
}

std::string
NotesIn(const Report & report)
{
  std::string text;
  for (const std::string & note : report.notes)
  {
    text += (text.empty() ? "" : ". ") + note;
  }
  return text;
}

} // namespace

const std::array<SlicerResult, 3> SlicerResults{
  { { "label_count", "integer", "Labels", "How many different labels there are", LabelCountIn },
    { "used_backend", "string", "Ran on", "cpu or cuda", BackendIn },
    { "notes", "string", "Notes", "How the input was interpreted, where that was in doubt", NotesIn } }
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
