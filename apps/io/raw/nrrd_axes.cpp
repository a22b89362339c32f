// SPDX-License-Identifier: Apache-2.0
#include "io/raw/nrrd_axes.h"

#include "common/error.h"
#include "common/text.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{
using Items = std::vector<std::string>;

/** The fields that have an item for each axis, each with the item that stands for "unknown". */
constexpr std::array<std::pair<const char *, const char *>, 11> AxisFields{ { { "sizes", "1" },
                                                                              { "spacedirections", "none" },
                                                                              { "kinds", "domain" },
                                                                              { "spacings", "nan" },
                                                                              { "thicknesses", "nan" },
                                                                              { "axismins", "nan" },
                                                                              { "axismaxs", "nan" },
                                                                              { "centers", "???" },
                                                                              { "centerings", "???" },
                                                                              { "labels", "\"\"" },
                                                                              { "units", "\"\"" } } };

/** An item is a word, a vector in brackets or a text in quotes. None if the field is absent. */
Items
ItemsOf(const HeaderFields & fields, const std::string & key)
{
  const auto        field = fields.find(key);
  const std::string text = field != fields.end() ? OneLine(field->second) : "";
  Items             items;
  for (std::size_t at = 0; at < text.size(); at = text.find_first_not_of(' ', at))
  {
    const char  closer = text[at] == '(' ? ')' : text[at] == '"' ? '"' : ' ';
    std::size_t end = at + 1;
    while (end < text.size() && text[end] != closer)
    {
      end += text[end] == '\\' ? 2 : 1;
    }
    items.push_back(OneLine(text.substr(at, end + 1 - at)));
    at = end + 1;
  }
  return items;
}

/** The item for one axis, without its quotes. Empty if there is none. */
std::string
ItemAt(const HeaderFields & fields, const std::string & key, std::size_t axis)
{
  const Items       items = ItemsOf(fields, key);
  const std::string item = axis < items.size() ? items[axis] : "";
  return StartsWith(item, "\"") ? item.substr(1, item.size() - 2) : item;
}

/** The number of axes, of which NRRD allows 16. It is 0 if the header is inconsistent, which ITK then reports. */
std::size_t
AxisCount(const HeaderFields & fields)
{
  constexpr std::size_t MostAxes = 16;
  const std::size_t     count = ItemsOf(fields, "sizes").size();
  return count <= MostAxes && ItemAt(fields, "dimension", 0) == FormatNumber(count) ? count : 0;
}

bool
MayBeSpace(const std::string & kind)
{
  return kind.empty() || kind == "domain" || kind == "space" || kind == "???" || kind == "none";
}

bool
IsTime(const HeaderFields & fields, const std::set<std::string> & ownKeys, std::size_t axis)
{
  const std::string direction = ItemAt(fields, "spacedirections", axis);
  const std::string kind = ToLower(ItemAt(fields, "kinds", axis));
  const std::string label = ToLower(ItemAt(fields, "labels", axis));
  if (StartsWith(direction, "("))
  {
    return false;
  }
  if (kind == "list")
  {
    return label == "time" || label == "frame" || ownKeys.count("axis" + FormatNumber(axis) + "indextype") > 0 ||
           ownKeys.count("multivolume.numberofframes") > 0;
  }
  return kind == "time" || (MayBeSpace(kind) && (label == "time" || direction == "none"));
}

/** Reads a vector such as "(1,0,0)". It is unset unless there are three components. */
std::optional<Vector3>
ParseVector(const std::string & item)
{
  std::istringstream  text{ std::string(TextAfter(item, "(", ')')) };
  std::vector<double> numbers;
  for (std::string word; std::getline(text, word, ',');)
  {
    numbers.push_back(ParseNumber<double>(OneLine(word)).value_or(std::nan("")));
  }
  return numbers.size() == 3 ? std::optional(Vector3{ numbers[0], numbers[1], numbers[2] }) : std::nullopt;
}

} // namespace

NrrdTimeAxis
RemoveNrrdTimeAxis(HeaderFields & fields, const std::set<std::string> & ownKeys, const std::filesystem::path & path)
{
  const std::size_t count = AxisCount(fields);
  std::size_t       axis = 0;
  while (axis < count && !IsTime(fields, ownKeys, axis))
  {
    ++axis;
  }
  const auto length = ParseNumber<std::uint32_t>(ItemAt(fields, "sizes", axis));
  if (count < 3 || !length || *length == 0)
  {
    return {};
  }
  if (axis != 0 && axis != count - 1 && *length > 1)
  {
    throw InputError(Quote(path) + " has time on an axis between others; save it with time on the last axis");
  }
  fields["dimension"] = FormatNumber(count - 1);
  for (const auto & [key, blank] : AxisFields)
  {
    const Items items = ItemsOf(fields, key);
    std::string others;
    for (std::size_t i = 0; i < items.size(); ++i)
    {
      others += i != axis ? items[i] + ' ' : "";
    }
    if (!items.empty())
    {
      fields[key] = OneLine(others);
    }
  }
  return { *length, axis == 0 && *length > 1 };
}

void
AddNrrdSliceAxis(HeaderFields & fields)
{
  std::vector<Vector3> steps;
  for (const std::string & item : ItemsOf(fields, "spacedirections"))
  {
    if (const auto step = ParseVector(item))
    {
      steps.push_back(*step);
    }
  }
  const std::size_t count = AxisCount(fields);
  if (steps.size() != 2 || count == 0)
  {
    return;
  }
  const Vector3     normal = Cross(steps[0], steps[1]);
  const std::string direction = '(' + JoinNumbers(Scaled(normal, 1 / Length(normal)), 3, ",") + ')';
  fields["dimension"] = FormatNumber(count + 1);
  for (const auto & [key, blank] : AxisFields)
  {
    if (const auto field = fields.find(key); field != fields.end())
    {
      field->second += ' ' + (field->first == "spacedirections" ? direction : blank);
    }
  }
}

void
ApplyNrrdUnits(const HeaderFields & fields, Geometry & geometry)
{
  std::vector<std::size_t> axes; // Those of the file that are the axes of the grid.
  for (std::size_t axis = 0; axis < AxisCount(fields); ++axis)
  {
    if (MayBeSpace(ToLower(ItemAt(fields, "kinds", axis))))
    {
      axes.push_back(axis);
    }
  }
  axes.resize(3, AxisCount(fields));
  const auto hasSpacing = [&](std::size_t axis) {
    return std::isfinite(ParseNumber<double>(ItemAt(fields, "spacings", axes[axis])).value_or(std::nan("")));
  };
  geometry.hasSliceSpacing = geometry.size[2] == 1 || hasSpacing(2) || !hasSpacing(0);

  // "space units" belong to the coordinates of space, and "units" to the axes, which then lie along those.
  const auto unitOf = [&](std::size_t c) {
    return ParseLengthUnit(fields.count("spaceunits") > 0 ? ItemAt(fields, "spaceunits", c)
                                                          : ItemAt(fields, "units", axes[c]));
  };
  const std::optional<LengthUnit> first = geometry.unit = unitOf(0);
  for (unsigned c = 1; first && c < geometry.dimension; ++c)
  {
    const double own = unitOf(c).value_or(*first).millimetres;
    if (own == first->millimetres)
    {
      continue;
    }
    // Units are whole multiples of one another, which the quotient of their lengths misses by a rounding error.
    const double factor = static_cast<float>(std::max(own, first->millimetres) / std::min(own, first->millimetres));
    const auto   convert = [&](double & length) {
      length = own > first->millimetres ? length * factor : length / factor;
    };
    convert(geometry.origin[c]);
    for (unsigned axis = 0; axis < geometry.dimension; ++axis)
    {
      Vector3 step = Scaled(geometry.axes[axis], geometry.spacing[axis]);
      convert(step[c]);
      geometry.SetStep(axis, step);
    }
  }
}

} // namespace cudaseg::app
