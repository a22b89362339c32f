// SPDX-License-Identifier: Apache-2.0
#include "outputs/report.h"

#include "common/parallel.h"
#include "common/text.h"
#include "io/bytes/file_writer.h"

#include "cudaseg/runtime/version.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace cudaseg::app
{

namespace
{
using Json = nlohmann::ordered_json;

void
Put(const Parameters & values, Json & object)
{
  for (const auto & [name, value] : values)
  {
    std::visit(
      [&entry = object[name]](const auto & held) {
        if constexpr (!std::is_same_v<decltype(held), const std::monostate &>)
        {
          entry = held;
        }
      },
      value);
  }
}
} // namespace

void
WriteReport(const Report & report, const OutputFile & file)
{
  const Geometry & geometry = report.geometry;
  Json             json;
  json["command"] = report.command;
  json["version"] = std::string(Version());
  json["input"] = report.input.string();
  for (unsigned axis = 0; axis < geometry.dimension; ++axis)
  {
    json["size"].push_back(geometry.size[axis]);
    json["spacing"].push_back(geometry.spacing[axis]);
  }
  json["pixel_type"] = report.pixelType;
  Put(report.parameters, json["parameters"]);
  json["backend"] = report.backend;
  json["backend_note"] = report.backendNote;
  json["threads"] = ThreadCount();
  json["memory_budget"] = report.memoryBudget;
  json["streamed"] = report.isStreamed;
  json["kernel_launches"] = report.kernelLaunches;
  if (!report.results.empty())
  {
    json["output"] = report.results.front().output.string();
    json["labels"] = report.results.front().labels;
    json["label_type"] = report.labelType;
  }
  for (const auto & [output, labels] : report.results)
  {
    json["results"].push_back({ { "output", output.string() }, { "labels", labels } });
  }
  Put(report.findings, json);
  for (const Parameters & annotation : report.annotations)
  {
    Put(annotation, json["annotations"].emplace_back());
  }
  json["seconds"]["read"] = report.readSeconds;
  json["seconds"]["compute"] = report.computeSeconds;
  json["seconds"]["write"] = report.writeSeconds;
  json["notes"] = report.notes;
  // A file name need not be UTF-8, but JSON must be.
  WriteFile(file, { json.dump(2, ' ', false, Json::error_handler_t::replace), "\n" });
}

std::string
Summarise(const Report & report)
{
  const auto  seconds = [](double value) { return FormatNumber(std::round(value * 1000) / 1000) + " s"; };
  std::string line;
  for (const auto & [output, labels] : report.results)
  {
    line += (line.empty() ? "" : ", ") + FormatNumber(labels) + (labels == 1 ? " label in " : " labels in ") +
            OneLine(output.string());
  }
  return line + " (" + report.backend + (report.isStreamed ? ", streamed" : "") + "; read " +
         seconds(report.readSeconds) + ", compute " + seconds(report.computeSeconds) + ", write " +
         seconds(report.writeSeconds) + ')';
}

} // namespace cudaseg::app
