// SPDX-License-Identifier: Apache-2.0
#include "cli/arguments.h"

#include "commands/descriptions.h"
#include "common/error.h"

#include "cudaseg/runtime/version.h"

#include <CLI/CLI.hpp>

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
      option.parse(text);
      option.isGiven = true;
    }
    catch (const BadValue & error)
    {
      throw CLI::ValidationError(option.name, error.what());
    }
  };
  const std::string   names = option.shortName + (option.shortName.empty() ? "" : ",") + option.name;
  const std::string   help = option.help + (option.defaultHelp.empty() ? "" : ". Default: " + option.defaultHelp);
  CLI::Option * const added = option.kind == Option::Kind::Flag
                                ? parser.add_flag_callback(
                                    names, [parse] { parse(""); }, help)
                                : parser.add_option_function<std::string>(names, parse, help)->type_name(option.form);
  added->required(option.isRequired);
  if (help.empty())
  {
    added->group(""); // Hides it.
  }
}

void
AddCommand(CLI::App & program, Command & command)
{
  CLI::App & parser = *program.add_subcommand(command.name, command.summary);
  parser.footer(command.footer);
  for (Option & option : command.options)
  {
    AddOption(parser, option);
  }
  for (const Option & option : command.options)
  {
    for (const std::string & other : option.excludes)
    {
      parser.get_option(option.name)->excludes(parser.get_option(other));
    }
    for (const std::string & other : option.needs)
    {
      parser.get_option(option.name)->needs(parser.get_option(other));
    }
  }
}

} // namespace

void
ParseAndRun(const std::vector<std::string> & arguments)
{
  std::vector<Command> commands = DescribeCommands();
  CLI::App             program("Image segmentation on CUDA or the CPU, with the same labels on both", "cudaseg");
  program.set_version_flag("--version", std::string("cudaseg ") + Version());
  program.require_subcommand(0, 1);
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
    program.exit(request); // --help or --version
    return;
  }
  catch (const CLI::ParseError & error)
  {
    const auto given = program.get_subcommands();
    throw InputError(std::string(error.what()) + "; see 'cudaseg " +
                     (given.empty() ? "" : given.front()->get_name() + ' ') + "--help'");
  }
  for (const Command & command : commands)
  {
    if (program.got_subcommand(command.name))
    {
      command.run(command);
      return;
    }
  }
  throw InputError("no command was given; see 'cudaseg --help'");
}

} // namespace cudaseg::app
