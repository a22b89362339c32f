// SPDX-License-Identifier: Apache-2.0
#include "cli/arguments.h"

#include "cli/help.h"
#include "cli/option_text.h"
#include "commands/commands.h"
#include "common/error.h"
#include "common/text.h"

#include "cudaseg/runtime/version.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace cudaseg::app
{
namespace
{

void
AddOption(CLI::App & parser, Option & option)
{
  const auto parse = [&option](const std::string & text) {
    try
    {
      ReadOption(option, text);
    }
    catch (const BadValue & error)
    {
      throw CLI::ValidationError(FlagOf(option), error.what());
    }
  };
  const std::string names = (option.name == "quiet" ? "-q," : "") + FlagOf(option);
  const std::string help =
    WithFlags(option.help) + (DefaultHelp(option).empty() ? "" : ". Default: " + DefaultHelp(option));
  if (IsPositional(option) && EndsWith(option.form, "..")) // It takes any number of values, and is set for each.
  {
    const auto parseAll = [parse](const std::vector<std::string> & texts) {
      std::for_each(texts.begin(), texts.end(), parse);
    };
    parser.add_option_function<std::vector<std::string>>(names, parseAll, help)->type_name("FILE");
    return;
  }
  CLI::Option * const added =
    option.kind == Option::Kind::Flag
      ? parser.add_flag_callback(
          names, [parse] { parse(""); }, help)
      : parser.add_option_function<std::string>(names, parse, help)->type_name(FormOf(option));
  added->required(option.isRequired);
  if (!IsPositional(option))
  {
    added->group(help.empty() ? "" : GroupOf(option)); // No group hides it.
  }
}

/** A real number is excluded only if it is not 0. The parser cannot tell, so that is left to OptionList::Check. */
void
AddRelations(CLI::App & parser, Command & command, bool isForHelp)
{
  for (const Option & option : command.options)
  {
    for (const std::string & other : option.excludes)
    {
      if (isForHelp || command.options.Find(other)->kind != Option::Kind::Number)
      {
        parser.get_option(FlagOf(option))->excludes(parser.get_option(Spell(other, Spelling::Command)));
      }
    }
    for (const std::string & other : option.needs)
    {
      parser.get_option(FlagOf(option))->needs(parser.get_option(Spell(other, Spelling::Command)));
    }
  }
}

void
AddCommand(CLI::App & program, Command & command)
{
  CLI::App & parser = *program.add_subcommand(command.name, command.summary);
  parser.footer(command.footer);
  parser.allow_extras(command.options.empty()); // A filter that the build lacks says so, whatever it is given.
  for (Option & option : command.options)
  {
    AddOption(parser, option);
  }
  AddRelations(parser, command, /* isForHelp */ false);
}

} // namespace

void
ParseAndRun(const std::vector<std::string> & arguments)
{
  std::vector<Command> commands = DescribeCommands();
  CLI::App             program("Image segmentation on CUDA or the CPU, with the same labels on both", "cudaseg");
  program.set_version_flag("--version", std::string("cudaseg ") + Version());
  program.require_subcommand(0, 1);
  program.footer("'cudaseg COMMAND --help' lists a command's options, with examples.");
  for (Command & command : commands)
  {
    AddCommand(program, command);
  }
  try
  {
    program.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  }
  catch (const CLI::Success & request)
  {
    for (Command & command : commands)
    {
      AddRelations(*program.get_subcommand(command.name), command, /* isForHelp */ true);
    }
    program.exit(request); // --help or --version
    for (const Command & command : commands)
    {
      if (program.got_subcommand(command.name))
      {
        std::cout << (command.footer.empty() ? "" : "\n") << DescribeExamples(command);
      }
    }
    return;
  }
  catch (const CLI::ParseError & error)
  {
    const auto        given = program.get_subcommands();
    const std::string unknown = DescribeUnknownWord(arguments, commands);
    throw InputError((unknown.empty() ? error.what() : unknown) + "; see 'cudaseg " +
                     (given.empty() ? "" : given.front()->get_name() + ' ') + "--help'");
  }
  for (Command & command : commands)
  {
    if (program.got_subcommand(command.name))
    {
      command.options.Check(Spelling::Command);
      command.run(command);
      return;
    }
  }
  throw InputError("no command was given; see 'cudaseg --help'");
}

} // namespace cudaseg::app
