// SPDX-License-Identifier: Apache-2.0
#include "outputs/slicer_segments.h"

#include "common/error.h"
#include "common/text.h"
#include "io/formats.h"

#include <fstream>
#include <set>

namespace cudaseg::app
{
namespace
{

/** A value in a NRRD header has two escapes: for the end of a line, and for the backslash. */
std::string
Escaped(std::string_view text)
{
  std::string escaped;
  for (const char c : text)
  {
    escaped += c == '\n' ? "\\n" : c == '\\' ? "\\\\" : std::string(1, c);
  }
  return escaped;
}

std::string
Unescaped(std::string_view text)
{
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i)
  {
    const std::string_view pair = text.substr(i, 2);
    plain += pair == "\\n" ? '\n' : text[i];
    i += pair == "\\n" || pair == "\\\\" ? 1 : 0;
  }
  return plain;
}

std::optional<LabelColour>
ParseColour(const std::string & text)
{
  std::istringstream stream(text);
  LabelColour        colour{};
  stream >> colour[0] >> colour[1] >> colour[2];
  const bool isValid = stream && std::all_of(colour.begin(), colour.end(), [](double c) { return c >= 0 && c <= 1; });
  return isValid ? std::optional(colour) : std::nullopt;
}

} // namespace

bool
IsSlicerSegmentation(const std::filesystem::path & name)
{
  return HasExtension(name, ".seg.nrrd") || HasExtension(name, ".seg.nhdr");
}

void
RequireOneLayer(const InputRules & rules, const Image & stored, const std::filesystem::path & path)
{
  if (IsSlicerSegmentation(path) &&
      rules.BandsDiffer({ stored.samples.get(), ElementTypeOf(stored.type) }, stored.geometry.GetShape().Count()))
  {
    throw InputError(Quote(path) + " has its segments in " + FormatNumber(stored.bands) +
                     " layers, as Slicer saves those that may overlap; collapse them into one layer in its "
                     "Segmentations module, or export them as a label map");
  }
}

std::string
SlicerSegmentFields(const Legend & legend, const Geometry & geometry)
{
  std::string fields = "Segmentation_MasterRepresentation:=Binary labelmap\n"
                       "Segmentation_ContainedRepresentationNames:=Binary labelmap|\n"
                       "Segmentation_ReferenceImageExtentOffset:=0 0 0\n";
  // The segments share one layer, and have its extent.
  std::string extent;
  for (const std::size_t size : geometry.size)
  {
    extent += (extent.empty() ? "0 " : " 0 ") + FormatNumber(size - 1);
  }
  std::set<std::string> ids; // Slicer needs each to be different.
  for (std::uint64_t rank = 0; rank < legend.labels.count; ++rank)
  {
    const std::uint64_t label = legend.labels.LabelIn(rank);
    const auto put = [&, prefix = "Segment" + FormatNumber(rank)](const char * key, const std::string & value) {
      fields.append(prefix).append("_").append(key).append(":=").append(value).append("\n");
    };
    const auto       found = legend.given.find(label);
    const GivenLabel given = found != legend.given.end() ? found->second : GivenLabel{};
    std::string      id = given.id.empty() ? "Segment_" + FormatNumber(label) : given.id;
    while (!legend.given.empty() && !ids.insert(id).second)
    {
      id += '_';
    }
    std::string colour;
    for (const unsigned channel : legend.ColourOf(label))
    {
      colour += (colour.empty() ? "" : " ") + FormatRounded(channel / 255.0);
    }
    put("ID", id);
    put("Name", Escaped(legend.NameOf(label)));
    put("Color", given.colour ? JoinNumbers(*given.colour, 3, " ") : colour);
    if (!given.tags.empty())
    {
      put("Tags", given.tags);
    }
    put("LabelValue", FormatNumber(label));
    put("Layer", "0");
    put("Extent", extent);
  }
  return fields;
}

GivenLabels
ReadSlicerSegments(const std::filesystem::path & path)
{
  if (std::error_code ignored;
      path == StandardStream || !std::filesystem::is_regular_file(path, ignored) || DetectFormat(path) != Format::Nrrd)
  {
    return {};
  }
  // The lines have the form Segment0_Name:=liver, and an empty line ends the header.
  std::map<std::string, std::map<std::string, std::string>> segments;
  std::ifstream                                             file(path, std::ios::binary);
  for (std::string line; std::getline(file, line);)
  {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty())
    {
      break;
    }
    const auto keyStart = line.find('_');
    const auto keyEnd = line.find(":=");
    if (StartsWith(line, "Segment") && keyStart < keyEnd && keyEnd != std::string::npos)
    {
      segments[line.substr(0, keyStart)][line.substr(keyStart + 1, keyEnd - keyStart - 1)] = line.substr(keyEnd + 2);
    }
  }
  segments.erase("Segmentation");
  GivenLabels given;
  for (auto & [prefix, fields] : segments)
  {
    // Before version 4.11, Slicer gave each segment a layer of its own, in which its label was 1.
    if (const auto label = ParseNumber<std::uint64_t>(fields.emplace("LabelValue", "1").first->second))
    {
      given.emplace(
        *label, GivenLabel{ Unescaped(fields["Name"]), ParseColour(fields["Color"]), fields["ID"], fields["Tags"] });
    }
  }
  return given;
}

} // namespace cudaseg::app
