// SPDX-License-Identifier: Apache-2.0

#include "cli/option_text.h"

#include "common/text.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{
using Kind = Option::Kind;

/** It keeps the squares and products of numbers finite. */
constexpr double LargestAmount = 1e100;

template <typename T>
T
Parse(const Option & option, const std::string & text)
{
  const bool   isReal = std::is_floating_point_v<T>;
  const double largest = std::isinf(option.least) || !isReal ? std::numeric_limits<double>::max() : LargestAmount;
  T            value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto real = static_cast<double>(value);
  if (error == std::errc{} && end == text.data() + text.size() && option.Allows(real) && std::abs(real) <= largest)
  {
    return value + T{}; // Not -0.
  }
  const std::string limit = !std::isinf(option.most) ? ""
                            : isReal                 ? " (up to " + FormatNumber(LargestAmount) + "), such as 1.5"
                                                     : " (below 2^64)";
  throw BadValue("'" + text + "' is not " +
                 (std::isinf(option.least) ? "a finite number, such as -9999 or 0.5" : option.DescribeRange() + limit));
}

std::vector<std::string>
SplitList(const Option & option, const std::string & list)
{
  std::vector<std::string> items;
  for (std::size_t first = 0; first <= list.size();)
  {
    const std::size_t end = std::min(list.find(',', first), list.size());
    items.push_back(OneLine(list.substr(first, end - first)));
    first = end + 1;
  }
  if (items.size() > option.mostCount && option.form.empty())
  {
    throw BadValue(FormatNumber(items.size()) + " numbers are too many; give up to " + FormatNumber(option.mostCount));
  }
  if (items.size() < option.leastCount || items.size() > option.mostCount)
  {
    throw BadValue("'" + list + "' is not of the form " + FormOf(option) + ", with decimal points");
  }
  return items;
}

OptionValue
ValueOf(const Option & option, const std::string & text)
{
  switch (option.kind)
  {
    case Kind::Flag:
      return true;
    case Kind::Number:
      return Parse<double>(option, text);
    case Kind::Integer:
      return Parse<std::uint64_t>(option, text);
    case Kind::Choice:
    {
      const std::string choice = ToLower(text) == "color" ? "colour" : ToLower(text);
      return std::count(option.choices.begin(), option.choices.end(), choice) > 0
               ? choice
               : throw BadValue("'" + text + "' is not one of " + FormOf(option));
    }
    case Kind::Names:
    {
      const std::vector<std::string> names = SplitList(option, text);
      return std::count(names.begin(), names.end(), "") == 0
               ? names
               : throw BadValue("'" + text + "' is not a list of numbers or names, such as 2 or DAPI,GFP");
    }
    case Kind::Numbers:
    case Kind::Integers:
    {
      std::vector<double> numbers;
      for (const std::string & item : SplitList(option, text))
      {
        numbers.push_back(option.kind == Kind::Numbers ? Parse<double>(option, item) : Parse<unsigned>(option, item));
      }
      return numbers;
    }
    default:
      return text;
  }
}
} // namespace

void
ReadOption(Option & option, const std::string & text)
{
  option.set(ValueOf(option, text));
  option.isGiven = true;
}

std::string
WithFlags(const std::string & help)
{
  const std::size_t open = help.find('`');
  const std::size_t close = help.find('`', open + 1);
  return open == std::string::npos
           ? help
           : help.substr(0, open) + Spell(help.substr(open + 1, close - open - 1), Spelling::Command) +
               WithFlags(help.substr(close + 1));
}

std::string
FormOf(const Option & option)
{
  std::string form = option.form;
  for (const std::string & choice : option.choices)
  {
    form += (form.empty() ? "" : "|") + choice;
  }
  return !form.empty() ? form : option.kind == Kind::Number ? "NUMBER" : option.kind == Kind::Integer ? "N" : "A,B,..";
}

std::string
InitialText(const Option & option)
{
  const OptionValue value = option.get && !option.zeroIsUnset ? option.get() : OptionValue();
  if (const auto * whole = std::get_if<std::uint64_t>(&value))
  {
    return FormatNumber(*whole);
  }
  if (const auto * real = std::get_if<double>(&value))
  {
    return FormatNumber(*real);
  }
  return std::holds_alternative<std::string>(value) ? std::get<std::string>(value) : "";
}

std::string
DefaultHelp(const Option & option)
{
  return option.defaultHelp.empty() ? InitialText(option) : WithFlags(option.defaultHelp);
}
} // namespace cudaseg::app
