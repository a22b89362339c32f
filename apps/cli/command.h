// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/option_list.h"

#include <filesystem>
#include <stdexcept>

namespace cudaseg::app
{
/** A subcommand of cudaseg. Its command line, its help and its Slicer module's panel are all made from its options. */
struct Command
{
  std::string name;
  std::string summary;
  std::string slicerTitle{}; /**< Empty unless it is also a Slicer module. */
  std::string footer{};
  OptionList  options{};
  /** For --help: what each does, and its arguments. */
  std::vector<std::pair<std::string, std::string>> examples{};

  /** Runs with what the options have stored. It owns the variables that they store into. */
  std::function<void(Command &)> run{};
};

/** What reading an option's text throws. The message does not name the option. */
class BadValue : public std::runtime_error
{
public:
  using std::runtime_error::runtime_error;
};

/** "--min-size", or "IN" for a positional argument. */
inline std::string
FlagOf(const Option & option)
{
  return Spell(option.name, Spelling::Command);
}

inline bool
IsPositional(const Option & option)
{
  return FlagOf(option).front() != '-';
}

/** Has an option store a path. */
Option &
BindPath(Option & option, std::filesystem::path & path);

/** `kind` says what the path names. */
Option &
AddPath(OptionList &            list,
        const std::string &     name,
        Option::Kind            kind,
        std::filesystem::path & path,
        const std::string &     help);

/** An output that Slicer does not load. */
Option &
AddFile(OptionList &            list,
        const std::string &     name,
        const std::string &     extensions,
        std::filesystem::path & path,
        const std::string &     help);

/** Such as 512M, 1.5G or 2GiB. Every unit is a power of 1024. */
Option &
AddBytes(OptionList & list, const std::string & name, std::uint64_t & bytes, const std::string & help);
} // namespace cudaseg::app
