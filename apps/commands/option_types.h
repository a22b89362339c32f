// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

namespace cudaseg::app
{

// CLI11's own conversions drop separators, and so would read a decimal comma's "1,5" as 15.

/** A number of 0 or more. */
CLI::Option *
AddAmount(CLI::App & command, const std::string & name, std::optional<double> & value, const std::string & help);

/** Any finite number. */
CLI::Option *
AddNumber(CLI::App & command, const std::string & name, std::optional<double> & value, const std::string & help);

/** A number from 0 to 1. */
CLI::Option *
AddFraction(CLI::App & command, const std::string & name, double & value, const std::string & help);

/** Numbers of 0 or more, between commas. */
CLI::Option *
AddAmounts(CLI::App & command, const std::string & name, std::vector<double> & values, const std::string & help);

/** A number above 0. */
CLI::Option *
AddPositive(CLI::App & command, const std::string & name, double & value, const std::string & help);

/** A finite number for each of `values`, between commas. `form` names them. */
CLI::Option *
AddTuple(CLI::App &                    command,
         const std::string &           name,
         const char *                  form,
         const std::vector<double *> & values,
         const std::string &           help);

/** A whole number in a range. */
CLI::Option *
AddInteger(CLI::App & command, const std::string & name, int & value, int least, int most, const std::string & help);

/** One number of a band, or three between commas. */
CLI::Option *
AddBands(CLI::App & command, const std::string & name, std::vector<unsigned> & bands, const std::string & help);

CLI::Option *
AddCount(CLI::App &          command,
         const std::string & name,
         std::uint64_t &     count,
         std::uint64_t       least,
         const std::string & help);

CLI::Option *
AddCount(CLI::App & command, const std::string & name, std::optional<std::uint64_t> & count, const std::string & help);

/** Such as 512M, 1.5G or 2GiB. Every unit is a power of 1024. */
CLI::Option *
AddBytes(CLI::App & command, const std::string & name, std::optional<std::uint64_t> & bytes, const std::string & help);

CLI::Option *
AddPath(CLI::App & command, const std::string & name, std::filesystem::path & path, const std::string & help);

} // namespace cudaseg::app
