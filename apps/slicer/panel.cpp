// SPDX-License-Identifier: Apache-2.0
#include "slicer/panel.h"

#include "cli/option_text.h"
#include "common/text.h"
#include "common/xml.h"
#include "slicer/results.h"

#include "cudaseg/runtime/version.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{

using Kind = Option::Kind;

enum class Group
{
  Images,
  Parameters,
  Outputs,
  Advanced
};

Group
GroupOf(const Option & option)
{
  if (IsPositional(option))
  {
    return Group::Images;
  }
  if (option.isOutput)
  {
    return Group::Outputs;
  }
  return option.panel == Option::Panel::Advanced ? Group::Advanced : Group::Parameters;
}

std::string
Element(std::size_t depth, const std::string & tag, const std::string & text)
{
  return std::string(2 * depth, ' ') + '<' + tag + '>' + EscapeXml(text) + "</" + tag + ">\n";
}

std::string
Attribute(const std::string & name, const std::string & value)
{
  return value.empty() ? "" : ' ' + name + "=\"" + EscapeXml(value) + '"';
}

std::string
Parameter(const std::string & tag, const std::string & attributes, const std::string & content)
{
  return "    <" + tag + attributes + ">\n" + content + "    </" + tag + ">\n";
}

/** The element's name and its attributes. */
std::pair<std::string, std::string>
TagOf(const Option & option)
{
  // Slicer exchanges an image in the first of these formats.
  const auto image = [&](const char * type) {
    return std::pair{ "image",
                      Attribute("type", type) + Attribute("fileExtensions", ".mha,.nrrd,.nii.gz") +
                        Attribute("reference", option.isOutput ? "input" : "") };
  };
  switch (PanelKind(option))
  {
    case Kind::Flag:
      return { "boolean", "" };
    case Kind::Choice:
      return { "string-enumeration", "" };
    case Kind::Number:
      return { "double", "" };
    case Kind::Integer:
      return { "integer", "" };
    case Kind::Numbers:
      return { "double-vector", "" };
    case Kind::Integers:
      return { "integer-vector", "" };
    case Kind::Names:
    case Kind::Text:
      return { "string", "" };
    case Kind::AnyImage:
      return image("any");
    case Kind::ScalarImage:
      return image("scalar");
    case Kind::LabelImage:
      return image("label");
    case Kind::Table:
      return { "table",
               option.extensions == ".ctbl" ? Attribute("type", "color") + Attribute("fileExtensions", ".ctbl")
                                            : Attribute("fileExtensions", ".csv") };
    case Kind::File:
      return { "file", Attribute("fileExtensions", option.extensions) };
    case Kind::Folder: // Slicer's <directory> cannot be empty: it starts as the working directory.
      return { "string", "" };
  }
  throw std::logic_error("an option has no kind");
}

std::string
LabelOf(const Option & option)
{
  if (!option.label.empty())
  {
    return option.label;
  }
  std::string label = SlicerName(option);
  std::replace(label.begin(), label.end(), '_', ' ');
  label.front() = static_cast<char>(label.front() - 'a' + 'A');
  return label;
}

/** Help in which the options that are named in backquotes have the titles of their controls. */
std::string
WithLabels(const Command & command, std::string help)
{
  for (const Option & option : command.options)
  {
    const std::string name = '`' + option.name + '`';
    for (std::size_t at = help.find(name); at != std::string::npos; at = help.find(name))
    {
      help.replace(at, name.size(), QuotedLabel(option));
    }
  }
  return help;
}

std::string
TooltipOf(const Command & command, const Option & option)
{
  std::string       text = option.help + '.';
  const std::string meaning = option.defaultHelp.empty() ? InitialText(option) : option.defaultHelp;
  if (meaning != NeutralText(option) && !option.isRequired)
  {
    text += ' ' + (NeutralText(option).empty() ? "Empty" : NeutralText(option)) + " means " +
            (meaning.empty() ? "none" : meaning) + '.';
  }
  if (option.role && !option.excludes.empty())
  {
    text += " If it is chosen, these are ignored: `" + Join(option.excludes, "`, `") + "`.";
  }
  return WithLabels(command, text);
}

bool
HasSlider(const Option & option)
{
  return !InitialText(option).empty() && std::isfinite(option.most);
}

std::string
DefaultOf(const Option & option)
{
  if (option.kind == Kind::Flag)
  {
    return "false";
  }
  // A spin box offers as many decimals as its default has.
  const bool isSpinBox = PanelKind(option) == Kind::Number && !HasSlider(option);
  return NeutralText(option) + (isSpinBox && NeutralText(option).find('.') == std::string::npos ? ".0000" : "");
}

std::string
DescribeOption(const Command & command, const Option & option, unsigned & positionals)
{
  const auto [tag, attributes] = TagOf(option);
  std::string xml = Element(3, "name", SlicerName(option));
  xml += IsPositional(option) ? Element(3, "index", FormatNumber(positionals++))
                              : Element(3, "longflag", SlicerName(option));
  xml += Element(3, "label", LabelOf(option)) + Element(3, "description", TooltipOf(command, option));
  if (tag == "image" || tag == "table" || tag == "file")
  {
    xml += Element(3, "channel", option.isOutput ? "output" : "input");
  }
  if (const std::string initial = DefaultOf(option); !initial.empty())
  {
    xml += Element(3, "default", initial);
  }
  const auto & choices = option.choices;
  if (option.kind == Kind::Choice && std::count(choices.begin(), choices.end(), NeutralText(option)) == 0)
  {
    xml += Element(3, "element", NeutralText(option));
  }
  for (const std::string & choice : choices)
  {
    xml += Element(3, "element", choice);
  }
  if (HasSlider(option))
  {
    xml += "      <constraints>\n" + Element(4, "minimum", FormatNumber(option.least)) +
           Element(4, "maximum", FormatNumber(option.most)) +
           Element(4, "step", option.kind == Kind::Integer ? "1" : "0.01") + "      </constraints>\n";
  }
  return Parameter(tag, attributes, xml);
}

std::string
DescribeGroup(const std::string & label, const std::string & help, bool isCollapsed, const std::string & content)
{
  return "  <parameters" + Attribute("advanced", isCollapsed ? "true" : "") + ">\n" + Element(2, "label", label) +
         Element(2, "description", help) + content + "  </parameters>\n";
}

std::string
DescribeResults()
{
  std::string xml;
  for (const SlicerResult & result : SlicerResults)
  {
    xml += Parameter(result.type,
                     "",
                     Element(3, "name", result.name) + Element(3, "label", result.label) +
                       Element(3, "description", result.help) + Element(3, "channel", "output"));
  }
  return xml;
}

} // namespace

std::string
SlicerName(const Option & option)
{
  if (IsPositional(option))
  {
    return option.isOutput ? "output" : "input";
  }
  return option.name;
}

std::string
QuotedLabel(const Option & option)
{
  return '"' + LabelOf(option) + '"';
}

Kind
PanelKind(const Option & option)
{
  // If an option takes any number, none is left to stand for its absence, but a text can be empty.
  return option.isOneInPanel                                       ? Kind::Number
         : option.kind == Kind::Number && std::isinf(option.least) ? Kind::Text
                                                                   : option.kind;
}

std::string
NeutralText(const Option & option)
{
  const Kind kind = PanelKind(option);
  if (option.isRequired || !InitialText(option).empty())
  {
    return InitialText(option);
  }
  return kind == Kind::Choice                            ? "auto"
         : kind != Kind::Number && kind != Kind::Integer ? ""
         : option.least > 0                              ? "0"
                                                         : "-1";
}

std::string
DescribePanel(const Command & command)
{
  unsigned   positionals = 0;
  const auto optionsIn = [&](Group group) {
    std::string xml;
    for (const Option & option : command.options)
    {
      xml += option.panel != Option::Panel::None && GroupOf(option) == group
               ? DescribeOption(command, option, positionals)
               : "";
    }
    return xml;
  };
  std::string xml = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<executable>\n";
  xml += Element(1, "category", "Segmentation") + Element(1, "title", "CudaSeg " + command.slicerTitle) +
         Element(1, "description", command.summary + ". It gives the labels of 'cudaseg " + command.name + "'.") +
         Element(1, "version", Version()) + Element(1, "license", "Apache-2.0") +
         Element(1, "contributor", "The ITKCudaSegmentation project");
  xml += DescribeGroup("Images", "What is segmented, and where the labels go", false, optionsIn(Group::Images));
  xml += DescribeGroup("Parameters", "How the image is segmented", false, optionsIn(Group::Parameters));
  xml += DescribeGroup("Further outputs", "Each is made only if it is chosen", true, optionsIn(Group::Outputs));
  xml += DescribeGroup("Advanced", "Rarely needed", true, optionsIn(Group::Advanced));
  xml += DescribeGroup("Results", "Of the last run", false, DescribeResults());
  return xml + "</executable>\n";
}

} // namespace cudaseg::app
