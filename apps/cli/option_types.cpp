// SPDX-License-Identifier: Apache-2.0
#include "cli/option_types.h"

#include "common/text.h"

namespace cudaseg::app
{
namespace
{

using Kind = Option::Kind;
using Parser = std::function<void(const std::string &)>;

Option &
Add(Command & command, const std::string & name, Kind kind, const char * form, const std::string & help, Parser parse)
{
  return command.options.emplace_back(Option{ name, kind, form, help, std::move(parse) });
}

Option &
WithDefault(Option & option, const std::string & value)
{
  option.neutral = value;
  return option.Default(value);
}

/** `wanted` describes the range. */
template <typename T>
T
Parse(const std::string & text, T least, T most, const std::string & wanted)
{
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !(value >= least && value <= most))
  {
    throw BadValue("'" + text + "' is not " + wanted);
  }
  return value + T{}; // Not -0.
}

double
ParseAmount(const std::string & text)
{
  return Parse(
    text, 0.0, LargestAmount, "a number of 0 or more (up to " + FormatNumber(LargestAmount) + "), such as 1.5");
}

double
ParsePositive(const std::string & text)
{
  const std::string range = FormatNumber(1 / LargestAmount) + " to " + FormatNumber(LargestAmount);
  return Parse(text, 1 / LargestAmount, LargestAmount, "a number above 0 (from " + range + "), such as 1.5");
}

double
ParseFinite(const std::string & text)
{
  constexpr double Largest = std::numeric_limits<double>::max();
  return Parse(text, -Largest, Largest, "a finite number, such as -9999 or 0.5");
}

std::vector<std::string>
SplitList(const std::string & list)
{
  std::vector<std::string> items;
  for (std::size_t first = 0; first <= list.size();)
  {
    const std::size_t end = std::min(list.find(',', first), list.size());
    items.push_back(OneLine(list.substr(first, end - first)));
    first = end + 1;
  }
  return items;
}

} // namespace

Option &
AddFlag(Command & command, const std::string & name, const std::function<void()> & set, const std::string & help)
{
  return Add(command, name, Kind::Flag, "", help, [set](const std::string &) { set(); });
}

Option &
AddFlag(Command & command, const std::string & name, bool & isSet, const std::string & help)
{
  return AddFlag(command, name, [&isSet] { isSet = true; }, help);
}

Option &
AddChoice(Command &                                command,
          const std::string &                      name,
          const std::vector<std::string> &         names,
          std::optional<std::size_t>               initial,
          const std::function<void(std::size_t)> & set,
          const std::string &                      help)
{
  std::string form;
  for (const std::string & choice : names)
  {
    form += (form.empty() ? "" : "|") + choice;
  }
  Option & option = Add(command, name, Kind::Choice, form.c_str(), help, [=](const std::string & text) {
    const std::string lower = ToLower(text);
    const auto        found = std::find(names.begin(), names.end(), lower == "color" ? "colour" : lower);
    if (found == names.end())
    {
      throw BadValue("'" + text + "' is not one of " + form);
    }
    set(found - names.begin());
  });
  option.choices = names;
  option.neutral = "auto";
  return initial ? WithDefault(option, names[*initial]) : option;
}

Option &
AddAmount(Command & command, const std::string & name, std::optional<double> & value, const std::string & help)
{
  Option & option =
    Add(command, name, Kind::Number, "NUMBER", help, [&value](const std::string & text) { value = ParseAmount(text); });
  option.neutral = "-1";
  return option;
}

Option &
AddNumber(Command & command, const std::string & name, std::optional<double> & value, const std::string & help)
{
  // No number is left to stand for none, but a text can be empty.
  return Add(
    command, name, Kind::Text, "NUMBER", help, [&value](const std::string & text) { value = ParseFinite(text); });
}

Option &
AddFraction(Command & command, const std::string & name, double & value, const std::string & help)
{
  Option & option = Add(command, name, Kind::Number, "NUMBER", help, [&value](const std::string & text) {
    value = Parse(text, 0.0, 1.0, "a number from 0 to 1, such as 0.5");
  });
  option.slider = { 0, 1 };
  return WithDefault(option, FormatNumber(value));
}

Option &
AddAmounts(Command &             command,
           const std::string &   name,
           std::vector<double> & values,
           std::size_t           most,
           const std::string &   help)
{
  return Add(command, name, Kind::Numbers, "A,B,..", help, [&values, most](const std::string & list) {
    const auto items = SplitList(list);
    if (items.size() > most)
    {
      throw BadValue(FormatNumber(items.size()) + " numbers are too many; give up to " + FormatNumber(most));
    }
    std::transform(items.begin(), items.end(), std::back_inserter(values), ParseAmount);
  });
}

Option &
AddPositive(Command & command, const std::string & name, double & value, const std::string & help)
{
  Option & option = Add(
    command, name, Kind::Number, "NUMBER", help, [&value](const std::string & text) { value = ParsePositive(text); });
  option.neutral = "0";
  return option;
}

Option &
AddTuple(Command &                     command,
         const std::string &           name,
         const char *                  form,
         const std::vector<double *> & values,
         const std::string &           help)
{
  return Add(command, name, Kind::Numbers, form, help, [=](const std::string & list) {
    const auto items = SplitList(list);
    if (items.size() != values.size())
    {
      throw BadValue("'" + list + "' is not of the form " + form);
    }
    for (std::size_t i = 0; i < items.size(); ++i)
    {
      *values[i] = ParseFinite(items[i]);
    }
  });
}

Option &
AddBands(Command & command, const std::string & name, std::vector<unsigned> & bands, const std::string & help)
{
  return Add(command, name, Kind::Integers, "R,G,B", help, [&bands](const std::string & list) {
    for (const std::string & text : SplitList(list))
    {
      bands.push_back(Parse(text, 1U, ~0U, "the number of a band, counted from 1"));
    }
    if (bands.size() != 1 && bands.size() != 3)
    {
      throw BadValue("'" + list + "' is neither one band nor three");
    }
  });
}

Option &
AddNames(Command & command, const std::string & name, std::vector<std::string> & names, const std::string & help)
{
  return Add(command, name, Kind::Text, "C[,C..]", help, [&names](const std::string & list) {
    names = SplitList(list);
    if (std::count(names.begin(), names.end(), "") > 0)
    {
      throw BadValue("'" + list + "' is not a list of numbers or names, such as 2 or DAPI,GFP");
    }
  });
}

Option &
AddLengths(Command & command, const std::string & name, std::vector<double> & lengths, const std::string & help)
{
  return Add(command, name, Kind::Numbers, "X,Y[,Z]", help, [&lengths](const std::string & list) {
    const auto items = SplitList(list);
    if (items.size() != 2 && items.size() != 3)
    {
      throw BadValue("'" + list + "' is not two or three lengths with decimal points, such as 0.5,0.5,2");
    }
    std::transform(items.begin(), items.end(), std::back_inserter(lengths), ParsePositive);
  });
}

Option &
AddCount(Command &                                  command,
         const std::string &                        name,
         std::optional<std::uint64_t>               initial,
         const std::function<void(std::uint64_t)> & set,
         Counts                                     range,
         const std::string &                        help)
{
  Option & option = Add(command, name, Kind::Integer, "N", help, [set, range](const std::string & text) {
    const std::string least = FormatNumber(range.least);
    const std::string wanted = range.most == Counts{}.most ? "of " + least + " or more (below 2^64)"
                                                           : "from " + least + " to " + FormatNumber(range.most);
    set(Parse(text, range.least, range.most, "a whole number " + wanted));
  });
  if (!initial || *initial < range.least)
  {
    option.neutral = range.least > 0 ? "0" : "-1";
    return option;
  }
  if (range.most != Counts{}.most)
  {
    option.slider = { static_cast<double>(range.least), static_cast<double>(range.most) };
  }
  return WithDefault(option, FormatNumber(*initial));
}

Option &
AddBytes(Command & command, const std::string & name, std::optional<std::uint64_t> & bytes, const std::string & help)
{
  return Add(command, name, Kind::Text, "SIZE", help, [&bytes](const std::string & text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
    const std::string unit = ToLower(OneLine(end));
    for (const std::string letter : { "", "k", "m", "g", "t" })
    {
      if (error == std::errc{} && (unit == letter || unit == letter + "b" || unit == letter + "ib") && value >= 1 &&
          value < 1e18)
      {
        bytes = static_cast<std::uint64_t>(value);
        return;
      }
      value *= 1024;
    }
    throw BadValue("'" + text + "' is not a size, such as 512M or 1.5G");
  });
}

Option &
AddPath(Command & command, const std::string & name, Kind kind, std::filesystem::path & path, const std::string & help)
{
  return Add(command, name, kind, kind == Kind::Folder ? "FOLDER" : "FILE", help, [&path](const std::string & text) {
    // An empty path is nearly always an unset shell variable, and must not pass for "no mask".
    if (text.empty())
    {
      throw BadValue("the path is empty");
    }
    path = text;
  });
}

Option &
AddFile(Command &               command,
        const std::string &     name,
        const std::string &     extensions,
        std::filesystem::path & path,
        const std::string &     help)
{
  Option & option = AddPath(command, name, Kind::File, path, help).Output();
  option.extensions = extensions;
  return option;
}

} // namespace cudaseg::app
