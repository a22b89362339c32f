// SPDX-License-Identifier: Apache-2.0
#include "slicer/module.h"

#include "cli/arguments.h"
#include "commands/commands.h"
#include "common/console.h"
#include "common/error.h"
#include "common/text.h"
#include "slicer/messages.h"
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
    throw InputError("a Slicer module reports its progress on standard output; name a file for " + QuotedLabel(option));
  }
  if (PanelKind(option) == Option::Kind::Number && value.find(',') != std::string::npos)
  {
    throw InputError(QuotedLabel(option) + ": '" + value + "' is not one number, such as 1.5");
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

/** One of Slicer's arguments, with its value if it has one. */
struct Setting
{
  const Option * option; /**< Null for a positional or unknown argument. */
  Arguments      words;  /**< As `cudaseg` takes it. */
};

using Settings = std::vector<Setting>;

/** Finds what the user has set. Unknown arguments are kept, for the parser to refuse. */
Settings
ReadSettings(const Command & command, const Arguments & given)
{
  Settings settings;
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
      settings.push_back({ nullptr, { given[i] } });
    }
    else if (option->kind == Option::Kind::Flag || (!isAttached && i + 1 == given.size()))
    {
      settings.push_back({ option, { FlagOf(*option) + given[i].substr(flag.size()) } });
    }
    else if (const std::string value = isAttached ? given[i].substr(equals + 1) : given[++i];
             !IsUntouched(*option, value))
    {
      RequireUsable(*option, value);
      settings.push_back({ option, { FlagOf(*option), value } });
    }
  }
  return settings;
}

/** A panel keeps its numbers from run to run. So a chosen image, such as the markers, sets aside the numbers that the
 * command would refuse with it, and the options that need those. Returns notes that say so. */
Notes
SetAsideExcluded(Settings & settings)
{
  Notes notes;
  for (const Setting & chosen : Settings(settings))
  {
    if (chosen.option == nullptr || !chosen.option->role)
    {
      continue;
    }
    const auto isExcluded = [&names = chosen.option->excludes](const std::string & name) {
      return std::count(names.begin(), names.end(), name) > 0;
    };
    const auto ignored = std::stable_partition(settings.begin(), settings.end(), [&](const Setting & setting) {
      const Option * const option = setting.option;
      return option == nullptr ||
             !(isExcluded(option->name) || std::any_of(option->needs.begin(), option->needs.end(), isExcluded));
    });
    for (auto setting = ignored; setting != settings.end(); ++setting)
    {
      notes.push_back(FlagOf(*setting->option) + " is ignored, because " + FlagOf(*chosen.option) + " is chosen");
    }
    settings.erase(ignored, settings.end());
  }
  return notes;
}

/** The panel's names for the command's flags, and for the temporary files in which Slicer passes its nodes. */
PanelWording
WordingFor(const Command & command, const Settings & settings)
{
  PanelWording wording;
  auto &       replacements = wording.replacements;
  replacements["--spacing"] = "the Volumes module";
  replacements["; see 'cudaseg " + command.name + " --help'"] = "";
  replacements[", or a name that 'cudaseg info' lists for the file"] = "";
  std::deque<const Option *> positionals;
  for (const Option & option : command.options)
  {
    if (option.panel != Option::Panel::None)
    {
      replacements[FlagOf(option)] = QuotedLabel(option);
    }
    if (IsPositional(option))
    {
      positionals.push_back(&option);
    }
  }
  for (const Setting & setting : settings)
  {
    const Option * option = setting.option;
    if (option == nullptr && !positionals.empty() && !StartsWith(setting.words.back(), "-"))
    {
      option = positionals.front();
      positionals.pop_front();
    }
    // What the user has typed stays as it is, even if it has a flag in it.
    const std::string quoted = Quote(setting.words.back());
    const bool        isNode =
      option != nullptr && option->kind >= Option::Kind::AnyImage && option->kind <= Option::Kind::Table;
    replacements.emplace(quoted, isNode ? QuotedLabel(*option) : quoted);
  }
  return wording;
}

/** Turns Slicer's arguments into those of `cudaseg`, and has messages speak of the panel from now on. */
Arguments
Translate(const Command & command, const Arguments & given)
{
  Settings     settings = ReadSettings(command, given);
  PanelWording wording = WordingFor(command, settings);
  wording.notes = SetAsideExcluded(settings);
  UsePanelWording(std::move(wording));

  // Slicer hands over a picture as MetaImage, which cannot name its bands.
  Arguments translated{ command.name, "--rgba" };
  for (const Setting & setting : settings)
  {
    translated.insert(translated.end(), setting.words.begin(), setting.words.end());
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
