// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/segmenter/option_list.h"

#include "runtime/message.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace cudaseg
{
namespace
{
using Kind = Option::Kind;

template <typename T>
OptionValue
ToValue(const T & variable)
{
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
  {
    return static_cast<uint64_t>(variable); // A negative number becomes too large for any range.
  }
  else if constexpr (std::is_same_v<T, std::vector<unsigned>>)
  {
    return std::vector<double>(variable.begin(), variable.end());
  }
  else
  {
    return variable;
  }
}

template <typename T>
OptionValue
ToValue(const std::optional<T> & variable)
{
  return variable ? ToValue(*variable) : OptionValue();
}

/** Makes an option of the kind that suits the type, and stores into `variable`, which is a T or an optional T. */
template <typename T, typename TVariable>
void
Bind(Option & option, TVariable & variable)
{
  option.get = [&variable] { return ToValue(variable); };
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
  {
    option.kind = Kind::Integer;
    option.most = sizeof(T) < sizeof(uint64_t) ? static_cast<double>(std::numeric_limits<T>::max()) : option.most;
    option.set = [&variable](const OptionValue & value) { variable = static_cast<T>(std::get<uint64_t>(value)); };
  }
  else if constexpr (std::is_same_v<T, std::vector<unsigned>>)
  {
    option.kind = Kind::Integers;
    option.most = std::numeric_limits<unsigned>::max();
    option.set = [&variable](const OptionValue & value) {
      const auto & numbers = std::get<std::vector<double>>(value);
      variable.assign(numbers.begin(), numbers.end());
    };
  }
  else
  {
    option.kind = std::is_same_v<T, bool>                  ? Kind::Flag
                  : std::is_same_v<T, double>              ? Kind::Number
                  : std::is_same_v<T, std::vector<double>> ? Kind::Numbers
                                                           : Kind::Names;
    option.set = [&variable](const OptionValue & value) { variable = std::get<T>(value); };
  }
}

template <typename T>
T
Unwrapped(const T &);
template <typename T>
T
Unwrapped(const std::optional<T> &);

std::string
NameOf(const Option & option, Spelling spelling)
{
  return spelling == Spelling::Itk && !option.itkName.empty() ? option.itkName : Spell(option.name, spelling);
}

void
RequireInRange(const Option & option, const OptionValue & value, Spelling spelling)
{
  const auto require = [&](auto number) {
    Require((option.zeroIsUnset && number == 0) || option.Allows(static_cast<double>(number)),
            NameOf(option, spelling),
            " must be ",
            option.DescribeRange(),
            ", not ",
            number);
  };
  if (const auto * whole = std::get_if<uint64_t>(&value))
  {
    require(*whole);
  }
  else if (const auto * real = std::get_if<double>(&value))
  {
    require(*real);
  }
  else if (const auto * list = std::get_if<std::vector<double>>(&value))
  {
    std::for_each(list->begin(), list->end(), require);
  }
}
} // namespace

std::string
Spell(std::string name, Spelling spelling)
{
  if (spelling != Spelling::Command || std::isupper(name.front()) != 0)
  {
    return name;
  }
  std::replace(name.begin(), name.end(), '_', '-');
  return "--" + name;
}

bool
Option::Allows(double value) const
{
  return std::isinf(least) || (value >= least && value <= most); // An option without bounds takes NaN too.
}

std::string
Option::DescribeRange() const
{
  const char * const noun = kind == Kind::Integer || kind == Kind::Integers ? "a whole number" : "a number";
  return std::isinf(least)        ? noun
         : !std::isinf(most)      ? Message(noun, " from ", least, " to ", most)
         : least > 0 && least < 1 ? "a number above 0"
                                  : Message(noun, " of ", least, " or more");
}

std::string
Option::DescribeValue() const
{
  return std::visit(
    [](const auto & value) -> std::string {
      using T = std::decay_t<decltype(value)>;
      if constexpr (std::is_same_v<T, std::monostate>)
      {
        return "default";
      }
      else if constexpr (std::is_same_v<T, bool>)
      {
        return value ? "On" : "Off";
      }
      else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>)
      {
        return Message(value);
      }
      else
      {
        return std::accumulate(
          value.begin(), value.end(), std::string(), [](const std::string & text, const auto & item) {
            return Message(text, text.empty() ? "" : " ", item);
          });
      }
    },
    get());
}

Option &
Option::Range(double from, double to)
{
  least = from;
  most = std::min(most, to);
  zeroIsUnset = from > 0 && (get() == OptionValue(uint64_t{}) || get() == OptionValue(0.0));
  return *this;
}

Option &
Option::Positive()
{
  return Range(1e-100); // The square of any smaller number might be 0.
}

Option &
Option::Length(size_t from, size_t to)
{
  leastCount = from;
  mostCount = to;
  return *this;
}

Option &
Option::Excludes(std::vector<std::string> names)
{
  excludes = std::move(names);
  return *this;
}

Option &
Option::Needs(std::string other)
{
  needs.push_back(std::move(other));
  return *this;
}

Option &
Option::Default(std::string text)
{
  defaultHelp = std::move(text);
  return *this;
}

Option &
Option::Form(std::string text)
{
  form = std::move(text);
  return *this;
}

Option &
Option::Label(std::string text)
{
  label = std::move(text);
  return *this;
}

Option &
Option::Itk(std::string text)
{
  itkName = std::move(text);
  return *this;
}

Option &
Option::Required()
{
  isRequired = true;
  return *this;
}

Option &
Option::OneInPanel()
{
  isOneInPanel = true;
  return *this;
}

Option &
Option::Output()
{
  isOutput = true;
  return *this;
}

Option &
Option::Advanced()
{
  panel = Panel::Advanced;
  return *this;
}

Option &
Option::NotInPanel()
{
  panel = Panel::None;
  return *this;
}

template <typename T>
Option &
OptionList::Add(const std::string & name, T & variable, const std::string & help)
{
  Option & option = emplace_back(Option{ name, Kind::Text, help });
  Bind<decltype(Unwrapped(variable))>(option, variable);
  return option;
}

#define CUDASEG_ADD_OPTION(T) template Option & OptionList::Add(const std::string &, T &, const std::string &)
// NOLINTBEGIN(bugprone-macro-parentheses)
CUDASEG_ADD_OPTION(bool);
CUDASEG_ADD_OPTION(int);
CUDASEG_ADD_OPTION(uint64_t);
CUDASEG_ADD_OPTION(double);
CUDASEG_ADD_OPTION(std::optional<unsigned>);
CUDASEG_ADD_OPTION(std::optional<uint64_t>);
CUDASEG_ADD_OPTION(std::optional<double>);
CUDASEG_ADD_OPTION(std::vector<unsigned>);
CUDASEG_ADD_OPTION(std::vector<double>);
CUDASEG_ADD_OPTION(std::vector<std::string>);
// NOLINTEND(bugprone-macro-parentheses)

Option &
OptionList::AddImage(const std::string & name, ImageRole role, const std::string & help)
{
  Option & option =
    emplace_back(Option{ name, role < ImageRole::Measurements ? Kind::LabelImage : Kind::ScalarImage, help });
  option.role = role;
  return option;
}

Option *
OptionList::Find(const std::string & name)
{
  const auto found = std::find_if(begin(), end(), [&](const Option & option) { return option.name == name; });
  return found == end() ? nullptr : &*found;
}

void
OptionList::Set(const std::string & name, OptionValue value, Spelling spelling)
{
  Option * const option = Find(name);
  Require(option != nullptr && option->set, "there is no option ", Spell(name, spelling));
  if (option->kind == Kind::Choice)
  {
    auto & choice = std::get<std::string>(value);
    choice = choice == "color" ? "colour" : choice;
    std::string choices;
    for (const std::string & each : option->choices)
    {
      choices += (choices.empty() ? "'" : ", '") + each + "'";
    }
    Require(std::count(option->choices.begin(), option->choices.end(), choice) > 0,
            NameOf(*option, spelling),
            " must be one of ",
            choices,
            ", not '",
            choice,
            "'");
  }
  if (const auto * list = std::get_if<std::vector<double>>(&value))
  {
    Require(list->size() >= option->leastCount && list->size() <= option->mostCount,
            NameOf(*option, spelling),
            " has ",
            list->size(),
            " numbers; give ",
            option->leastCount == option->mostCount ? ""
            : list->size() < option->leastCount     ? "at least "
                                                    : "up to ",
            std::clamp(list->size(), option->leastCount, option->mostCount));
  }
  RequireInRange(*option, value, spelling);
  option->isGiven = value != option->get();
  option->set(value);
}

void
OptionList::Check(Spelling spelling) const
{
  for (const Option & option : *this)
  {
    RequireInRange(option, option.get ? option.get() : OptionValue(), spelling);
    for (const Option & other : *this)
    {
      const auto has = [&](const std::vector<std::string> & names) {
        return option.isGiven && std::count(names.begin(), names.end(), other.name) > 0;
      };
      // An optional number that is given as 0 asks for nothing, so nothing excludes it.
      if (other.isGiven ? has(option.excludes) && !(other.get && other.get() == OptionValue(0.0)) : has(option.needs))
      {
        Require(false, NameOf(option, spelling), other.isGiven ? " excludes " : " needs ", NameOf(other, spelling));
      }
    }
  }
}

Parameters
OptionList::Values() const
{
  Parameters values;
  for (const Option & option : *this)
  {
    if (const OptionValue value = option.get ? option.get() : OptionValue();
        value != OptionValue() && !(option.zeroIsUnset && value == OptionValue(0.0)))
    {
      values.emplace_back(option.name, value);
    }
  }
  return values;
}
} // namespace cudaseg
