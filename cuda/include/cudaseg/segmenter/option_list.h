// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

namespace cudaseg
{
/** The first alternative stands for an option that is not set. A choice is its name. */
using OptionValue =
  std::variant<std::monostate, bool, uint64_t, double, std::string, std::vector<double>, std::vector<std::string>>;

/** Names and values, as a report lists them. */
using Parameters = std::vector<std::pair<std::string, OptionValue>>;

/** How messages name an option: min_size, --min-size or MinimumSize. */
enum class Spelling
{
  Python,
  Command,
  Itk
};

/** A name such as "min_size" as Python or the command spells it. */
std::string
Spell(std::string name, Spelling spelling);

/** What a further image holds. That decides how its stored values are converted. */
enum class ImageRole
{
  Mask,         ///< Becomes bytes that are 0 where the image is 0 or missing.
  Markers,      ///< Whole numbers from 0, in the type of the labels.
  Segments,     ///< Whole numbers from 0, as uint32.
  Zones,        ///< Any whole numbers, of which only equality matters, as uint32.
  Measurements, ///< Becomes float.
  Probability,  ///< Becomes float, and must run from 0 to 1 once its scale is applied.
  Depth         ///< Keeps its type, whose largest value marks a hole.
};

/** One option of a filter or a command. Checks, --help, Slicer's panel, the report, PrintSelf and Python's keywords are
 * all made from it. */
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
    Names,
    Text,
    // In the command these are paths.
    AnyImage,
    ScalarImage,
    LabelImage,
    Table,
    File,
    Folder
  };

  /** Where a graphical host such as Slicer shows it. */
  enum class Panel
  {
    Main,
    Advanced,
    None
  };

  std::string                  name; ///< As Python spells it, or in capitals for a positional argument of the command.
  Kind                         kind;
  std::string                  help; ///< Here and in `defaultHelp`, other options are named in backquotes.
  std::function<OptionValue()> get{};
  std::function<void(const OptionValue &)> set{};

  double least = 0; ///< The range of a number, or of each in a list.
  double most = std::numeric_limits<double>::infinity();
  bool   zeroIsUnset = false; ///< The variable holds 0, which is outside the range, while the option is not set.
  size_t leastCount = 1;      ///< The length of a list.
  size_t mostCount = std::numeric_limits<size_t>::max();
  std::vector<std::string> choices{};
  std::optional<ImageRole> role{}; ///< Set if the option is a further image.
  std::vector<std::string> excludes{};
  std::vector<std::string> needs{};

  std::string defaultHelp{}; ///< What happens if it is left out, where the initial value does not say so.
  std::string form{};        ///< What stands for the value in --help.
  std::string label{};       ///< Its title in a panel, if the name will not do.
  std::string itkName{};     ///< What follows Set and Get in the ITK class, if that has it.
  std::string extensions{};  ///< Those of a File, between commas.
  Panel       panel = Panel::Main;
  bool        isOneInPanel = false; ///< A panel shows this list as one number, because a host loads only one result.
  bool        isRequired = false;
  bool        isOutput = false;
  bool        isGiven = false; ///< The user has set it by its name.

  /** Whether a number is within the range. */
  bool
  Allows(double value) const;
  /** The range in words, such as "a number from 0 to 1". */
  std::string
  DescribeRange() const;

  /** The present value as PrintSelf shows it. */
  std::string
  DescribeValue() const;

  // Each of these sets the fields above, and returns the option so that calls can be chained.
  Option &
  Range(double from, double to = std::numeric_limits<double>::infinity());
  Option &
  Positive();
  Option &
  Length(size_t from, size_t to);
  Option &
  Excludes(std::vector<std::string> names);
  Option &
  Needs(std::string other);
  Option &
  Default(std::string text);
  Option &
  Form(std::string text);
  Option &
  Label(std::string text);
  Option &
  Itk(std::string text);
  Option &
  Required();
  Option &
  OneInPanel();
  Option &
  Output();
  Option &
  Advanced();
  Option &
  NotInPanel();
};

/** Options that are bound to variables, whose initial values are the defaults. */
class OptionList : public std::deque<Option>
{
public:
  /** The kind follows from the type: bool, an integer, double, a vector of numbers or of names, or an optional. */
  template <typename T>
  Option &
  Add(const std::string & name, T & variable, const std::string & help);

  /** `values` are of an enumeration, and are named as they print. */
  template <typename T, typename TEnum>
  Option &
  AddChoice(const std::string & name, T & variable, std::initializer_list<TEnum> values, const std::string & help)
  {
    std::vector<std::string> names;
    for (const TEnum value : values)
    {
      std::ostringstream text;
      text << value;
      names.push_back(text.str());
    }
    return AddChoice(name, variable, std::vector(values), names, help);
  }

  template <typename T, typename TValue>
  Option &
  AddChoice(const std::string &              name,
            T &                              variable,
            const std::vector<TValue> &      values,
            const std::vector<std::string> & names,
            const std::string &              help)
  {
    Option & option = emplace_back(Option{ name, Option::Kind::Choice, help });
    option.choices = names;
    option.get = [&variable, values, names]() -> OptionValue {
      const size_t index = std::find(values.begin(), values.end(), variable) - values.begin();
      return index < names.size() ? OptionValue(names[index]) : OptionValue();
    };
    option.set = [&variable, values, names](const OptionValue & value) {
      variable = values.at(std::find(names.begin(), names.end(), std::get<std::string>(value)) - names.begin());
    };
    return option;
  }

  /** A further image. It has no variable, because Segmenter::SetInputs takes it under this name. */
  Option &
  AddImage(const std::string & name, ImageRole role, const std::string & help);

  /** Null if there is none. */
  Option *
  Find(const std::string & name);

  /** Sets an option that the user gave by its name, or throws for a value that it does not take. */
  void
  Set(const std::string & name, OptionValue value, Spelling spelling = Spelling::Python);

  /** Throws for a variable that is out of range, and for given options that exclude one another or need another. */
  void
  Check(Spelling spelling = Spelling::Python) const;

  /** Those that have a value. */
  Parameters
  Values() const;
};
} // namespace cudaseg
