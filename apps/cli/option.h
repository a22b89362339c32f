// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace cudaseg::app
{

/** What an option's parser throws. The message does not name the option. */
class BadValue : public std::runtime_error
{
public:
  using std::runtime_error::runtime_error;
};

/** One argument of a command. The command line, its help and the Slicer module's panel are all made from it. */
struct Option
{
  enum class Kind
  {
    Flag,
    Choice,
    Number,
    Integer,
    Numbers,
    Integers,
    Text,
    AnyImage,
    ScalarImage,
    LabelImage,
    Table,
    File,
    Folder
  };

  /** Where a Slicer module shows it. */
  enum class Panel
  {
    Main,
    Advanced,
    None
  };

  struct Range
  {
    double least;
    double most;
  };

  std::string name; /**< "--min-size", or "IN" for a positional argument. */
  Kind        kind;
  std::string form; /**< Stands for the value in the help. */
  std::string help;

  std::function<void(const std::string &)> parse; /**< Stores the value, or throws BadValue. */

  /** The value that is as good as leaving the option out, for clients that pass every option. It is the default, or
   * where that is not a value, something that `parse` refuses. For a required option it is only a suggestion. */
  std::string neutral{};
  std::string defaultHelp{};

  std::string              shortName{};
  std::string              label{};      /**< In Slicer, if the name will not do. */
  std::string              extensions{}; /**< Of a File, between commas. */
  std::vector<std::string> choices{};
  std::optional<Range>     slider{};
  std::vector<std::string> excludes{};
  std::vector<std::string> needs{};
  Panel                    panel = Panel::Main;
  bool                     isRequired = false;
  bool                     isOutput = false;
  bool                     isGiven = false;

  bool
  IsPositional() const
  {
    return name.front() != '-';
  }

  /** Says what happens when the option is left out. */
  Option &
  Default(std::string text)
  {
    defaultHelp = std::move(text);
    return *this;
  }

  Option &
  Label(std::string text)
  {
    label = std::move(text);
    return *this;
  }

  Option &
  Form(std::string text)
  {
    form = std::move(text);
    return *this;
  }

  Option &
  Excludes(std::vector<std::string> names)
  {
    excludes = std::move(names);
    return *this;
  }

  Option &
  Needs(const std::string & other)
  {
    needs.push_back(other);
    return *this;
  }

  Option &
  Advanced()
  {
    panel = Panel::Advanced;
    return *this;
  }

  Option &
  NotInSlicer()
  {
    panel = Panel::None;
    return *this;
  }

  Option &
  Required()
  {
    isRequired = true;
    return *this;
  }

  Option &
  Output()
  {
    isOutput = true;
    return *this;
  }
};

/** A subcommand of cudaseg. */
struct Command
{
  std::string name;
  std::string summary;
  std::string slicerTitle{}; /**< Empty unless it is also a Slicer module. */
  std::string footer{};

  std::deque<Option> options{};

  /** Runs with what the options have stored. It owns the variables that they store into. */
  std::function<void(const Command &)> run{};

  bool
  IsGiven(const std::string & option) const
  {
    for (const Option & candidate : options)
    {
      if (candidate.name == option)
      {
        return candidate.isGiven;
      }
    }
    throw std::logic_error(name + " has no " + option);
  }
};

} // namespace cudaseg::app
