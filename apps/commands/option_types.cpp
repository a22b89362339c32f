// SPDX-License-Identifier: Apache-2.0
#include "commands/option_types.h"

#include "common/text.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{

using Parser = std::function<void(const std::string &)>;

CLI::Option *
Add(CLI::App & command, const std::string & name, const char * type, const std::string & help, const Parser & parse)
{
  return command.add_option_function<std::string>(name, parse, help)->type_name(type);
}

/** `wanted` describes the range. */
template <typename T>
T
Parse(const std::string & option, const std::string & text, T least, T most, const std::string & wanted)
{
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !(value >= least && value <= most))
  {
    throw CLI::ValidationError(option, "'" + text + "' is not " + wanted);
  }
  return value;
}

constexpr double Largest = std::numeric_limits<double>::max();

double
ParseAmount(const std::string & option, const std::string & text)
{
  return Parse(option, text, 0.0, Largest, "a number of 0 or more, such as 1.5");
}

std::uint64_t
ParseCount(const std::string & option, const std::string & text, std::uint64_t least)
{
  return Parse<std::uint64_t>(option, text, least, UINT64_MAX, "a whole number of " + FormatNumber(least) + " or more");
}

void
ForEachItem(const std::string & list, const Parser & parse)
{
  for (std::size_t first = 0, end = 0; end != list.size() || first == 0; first = end + 1)
  {
    end = std::min(list.find(',', first), list.size());
    parse(OneLine(list.substr(first, end - first)));
  }
}

} // namespace

CLI::Option *
AddAmount(CLI::App & command, const std::string & name, std::optional<double> & value, const std::string & help)
{
  return Add(
    command, name, "NUMBER", help, [&value, name](const std::string & text) { value = ParseAmount(name, text); });
}

CLI::Option *
AddNumber(CLI::App & command, const std::string & name, std::optional<double> & value, const std::string & help)
{
  return Add(command, name, "NUMBER", help, [&value, name](const std::string & text) {
    value = Parse(name, text, -Largest, Largest, "a finite number, such as -9999");
  });
}

CLI::Option *
AddFraction(CLI::App & command, const std::string & name, double & value, const std::string & help)
{
  return Add(command, name, "NUMBER", help, [&value, name](const std::string & text) {
    value = Parse(name, text, 0.0, 1.0, "a number from 0 to 1, such as 0.5");
  });
}

CLI::Option *
AddAmounts(CLI::App & command, const std::string & name, std::vector<double> & values, const std::string & help)
{
  return Add(command, name, "A,B,..", help, [&values, name](const std::string & list) {
    ForEachItem(list, [&](const std::string & text) { values.push_back(ParseAmount(name, text)); });
  });
}

CLI::Option *
AddPositive(CLI::App & command, const std::string & name, double & value, const std::string & help)
{
  return Add(command, name, "NUMBER", help, [&value, name](const std::string & text) {
    value = Parse(name, text, std::numeric_limits<double>::min(), Largest, "a number above 0, such as 1.5");
  });
}

CLI::Option *
AddTuple(CLI::App &                    command,
         const std::string &           name,
         const char *                  form,
         const std::vector<double *> & values,
         const std::string &           help)
{
  return Add(command, name, form, help, [=](const std::string & list) {
    if (std::count(list.begin(), list.end(), ',') + 1 != static_cast<std::ptrdiff_t>(values.size()))
    {
      throw CLI::ValidationError(name, "'" + list + "' is not of the form " + form);
    }
    auto value = values.begin();
    ForEachItem(list,
                [&](const std::string & text) { **value++ = Parse(name, text, -Largest, Largest, "a finite number"); });
  });
}

CLI::Option *
AddInteger(CLI::App & command, const std::string & name, int & value, int least, int most, const std::string & help)
{
  return Add(command, name, "N", help, [&value, name, least, most](const std::string & text) {
    value = Parse(name, text, least, most, "a whole number from " + FormatNumber(least) + " to " + FormatNumber(most));
  });
}

CLI::Option *
AddBands(CLI::App & command, const std::string & name, std::vector<unsigned> & bands, const std::string & help)
{
  return Add(command, name, "R,G,B", help, [&bands, name](const std::string & list) {
    ForEachItem(list, [&](const std::string & text) {
      bands.push_back(Parse(name, text, 1U, ~0U, "the number of a band, counted from 1"));
    });
    if (bands.size() != 1 && bands.size() != 3)
    {
      throw CLI::ValidationError(name, "'" + list + "' is neither one band nor three");
    }
  });
}

CLI::Option *
AddCount(CLI::App &          command,
         const std::string & name,
         std::uint64_t &     count,
         std::uint64_t       least,
         const std::string & help)
{
  return Add(command, name, "N", help, [&count, name, least](const std::string & text) {
    count = ParseCount(name, text, least);
  });
}

CLI::Option *
AddCount(CLI::App & command, const std::string & name, std::optional<std::uint64_t> & count, const std::string & help)
{
  return Add(command, name, "N", help, [&count, name](const std::string & text) { count = ParseCount(name, text, 0); });
}

CLI::Option *
AddBytes(CLI::App & command, const std::string & name, std::optional<std::uint64_t> & bytes, const std::string & help)
{
  return Add(command, name, "SIZE", help, [&bytes, name](const std::string & text) {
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
    throw CLI::ValidationError(name, "'" + text + "' is not a size, such as 512M or 1.5G");
  });
}

CLI::Option *
AddPath(CLI::App & command, const std::string & name, std::filesystem::path & path, const std::string & help)
{
  return Add(command, name, "FILE", help, [&path, name](const std::string & text) {
    // An empty path is nearly always an unset shell variable, and must not pass for "no mask".
    if (text.empty())
    {
      throw CLI::ValidationError(name, "the path is empty");
    }
    path = text;
  });
}

} // namespace cudaseg::app
