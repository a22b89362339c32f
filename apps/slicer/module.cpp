// SPDX-License-Identifier: Apache-2.0
#include "slicer/module.h"

#include "cli/arguments.h"
#include "commands/commands.h"
#include "common/console.h"
#include "common/error.h"
#include "common/text.h"
#include "slicer/panel.h"

#include <iostream>

namespace cudaseg::app
{
namespace
{

using Arguments = std::vector<std::string>;

/** Slicer passes every number and choice, whether or not the user has touched it. */
bool
IsUntouched(const Option & option, const std::string & value)
{
  if (option.isRequired)
  {
    return false;
  }
  const auto neutral = ParseNumber<double>(NeutralText(option));
  const auto number = ParseNumber<double>(value);
  // A spin box steps through the numbers between -1 and 0.
  return neutral && number ? *number == *neutral || (*neutral < 0 && *number < 0 && !option.Allows(*number))
                           : value.empty() || value == NeutralText(option);
}

void
RequireUsable(const Option & option, const std::string & value)
{
  if (option.isOutput && value == StandardStream)
  {
    throw InputError("a Slicer module reports its progress on standard output; name a file for " + FlagOf(option));
  }
  if (PanelKind(option) == Option::Kind::Number && value.find(',') != std::string::npos)
  {
    throw InputError(FlagOf(option) + ": '" + value + "' is not one number, such as 1.5");
  }
}

/** Finds an option by Slicer's spelling or the command's own. The result is null if there is none. */
const Option *
FindOption(const Command & command, const std::string & flag)
{
  for (const Option & option : command.options)
  {
    if (!IsPositional(option) && (flag == FlagOf(option) || flag == "--" + SlicerName(option)))
    {
      return &option;
    }
  }
  return nullptr;
}

/** Turns Slicer's arguments into those of `cudaseg`. Unknown ones are kept, for the parser to refuse. */
Arguments
Translate(const Command & command, const Arguments & given)
{
  // Slicer hands over a picture as MetaImage, which cannot name its bands.
  Arguments translated{ command.name, "--rgba" };
  for (std::size_t i = 1; i < given.size(); ++i)
  {
    const std::size_t    equals = given[i].find('=');
    const std::string    flag = given[i].substr(0, equals);
    const Option * const option = FindOption(command, flag);
    const bool           isAttached = equals != std::string::npos;
    if (flag == "--processinformationaddress") // Only a module in Slicer's own process can use it.
    {
      i += isAttached ? 0 : 1;
    }
    else if (option == nullptr)
    {
      if (given[i] == StandardStream)
      {
        throw InputError("a Slicer module takes no pipes; name a file");
      }
      translated.push_back(given[i]);
    }
    else if (option->kind == Option::Kind::Flag || (!isAttached && i + 1 == given.size()))
    {
      translated.push_back(FlagOf(*option) + given[i].substr(flag.size()));
    }
    else if (const std::string value = isAttached ? given[i].substr(equals + 1) : given[++i];
             !IsUntouched(*option, value))
    {
      RequireUsable(*option, value);
      translated.insert(translated.end(), { FlagOf(*option), value });
    }
  }
  return translated;
}

} // namespace

void
RunSlicerModule(const Arguments & arguments)
{
  const std::vector<Command> commands = DescribeCommands();
  const auto                 command = std::find_if(commands.begin(), commands.end(), [&](const Command & candidate) {
    return !candidate.slicerTitle.empty() && !arguments.empty() && candidate.name == arguments.front();
  });
  if (command == commands.end())
  {
    throw InputError("'cudaseg slicer' is run by the Slicer modules; use one of those, or see 'cudaseg --help'");
  }
  const auto has = [&](const char * flag) { return std::count(arguments.begin(), arguments.end(), flag) > 0; };
  if (has("--xml"))
  {
    if (!(std::cout << DescribePanel(*command) << std::flush))
    {
      throw std::runtime_error("cannot write to standard output");
    }
    return;
  }
  ReportToSlicer();
  ParseAndRun(has("--version") ? Arguments{ "--version" } : Translate(*command, arguments));
  EndSlicerReport();
}

} // namespace cudaseg::app
