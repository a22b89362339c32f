// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/option.h"

#include <cstdint>
#include <filesystem>
#include <limits>

namespace cudaseg::app
{

// Each adds an option that stores into a variable, whose present value is the default. CLI11's own conversions drop
// separators, and so would read a decimal comma's "1,5" as 15.

/** It keeps the squares and products of numbers finite. */
constexpr double LargestAmount = 1e100;

Option &
AddFlag(Command & command, const std::string & name, const std::function<void()> & set, const std::string & help);

Option &
AddFlag(Command & command, const std::string & name, bool & isSet, const std::string & help);

/** One of `names`, in either case. `initial` is the index of the default, if that is among them. */
Option &
AddChoice(Command &                                command,
          const std::string &                      name,
          const std::vector<std::string> &         names,
          std::optional<std::size_t>               initial,
          const std::function<void(std::size_t)> & set,
          const std::string &                      help);

template <typename T>
Option &
AddChoice(Command &                                      command,
          const std::string &                            name,
          T &                                            value,
          const std::vector<std::pair<std::string, T>> & choices,
          const std::string &                            help)
{
  std::vector<std::string>   names;
  std::optional<std::size_t> initial;
  for (const auto & choice : choices)
  {
    initial = choice.second == value ? names.size() : initial;
    names.push_back(choice.first);
  }
  return AddChoice(
    command, name, names, initial, [&value, choices](std::size_t i) { value = choices[i].second; }, help);
}

/** A number of 0 or more. */
Option &
AddAmount(Command & command, const std::string & name, std::optional<double> & value, const std::string & help);

/** Any finite number. */
Option &
AddNumber(Command & command, const std::string & name, std::optional<double> & value, const std::string & help);

/** A number from 0 to 1. */
Option &
AddFraction(Command & command, const std::string & name, double & value, const std::string & help);

/** Up to `most` numbers of 0 or more, between commas. */
Option &
AddAmounts(Command &             command,
           const std::string &   name,
           std::vector<double> & values,
           std::size_t           most,
           const std::string &   help);

/** A number above 0. */
Option &
AddPositive(Command & command, const std::string & name, double & value, const std::string & help);

/** A finite number for each of `values`, between commas. `form` names them. */
Option &
AddTuple(Command &                     command,
         const std::string &           name,
         const char *                  form,
         const std::vector<double *> & values,
         const std::string &           help);

/** One number of a band, or three between commas. */
Option &
AddBands(Command & command, const std::string & name, std::vector<unsigned> & bands, const std::string & help);

/** Numbers or names between commas, none of them empty. */
Option &
AddNames(Command & command, const std::string & name, std::vector<std::string> & names, const std::string & help);

/** Two or three numbers above 0, between commas. */
Option &
AddLengths(Command & command, const std::string & name, std::vector<double> & lengths, const std::string & help);

/** The whole numbers that an option takes. */
struct Counts
{
  std::uint64_t least = 0;
  std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
};

/** An `initial` that is empty or below the range is not a default. */
Option &
AddCount(Command &                                  command,
         const std::string &                        name,
         std::optional<std::uint64_t>               initial,
         const std::function<void(std::uint64_t)> & set,
         Counts                                     range,
         const std::string &                        help);

template <typename T>
Option &
AddCount(Command & command, const std::string & name, T & count, Counts range, const std::string & help)
{
  return AddCount(command, name, count, [&count](std::uint64_t value) { count = value; }, range, help);
}

/** Such as 512M, 1.5G or 2GiB. Every unit is a power of 1024. */
Option &
AddBytes(Command & command, const std::string & name, std::optional<std::uint64_t> & bytes, const std::string & help);

/** `kind` says what it names. */
Option &
AddPath(Command &               command,
        const std::string &     name,
        Option::Kind            kind,
        std::filesystem::path & path,
        const std::string &     help);

/** An output that Slicer does not load. */
Option &
AddFile(Command &               command,
        const std::string &     name,
        const std::string &     extensions,
        std::filesystem::path & path,
        const std::string &     help);

} // namespace cudaseg::app
