// SPDX-License-Identifier: Apache-2.0
#include "cli/help.h"

#include "common/text.h"
#include "job/job_options.h"

#include <cctype>
#include <numeric>

namespace cudaseg::app
{
namespace
{
/** The number of letters to insert, delete, replace or swap with the next. */
std::size_t
EditDistance(const std::string & a, const std::string & b)
{
  std::vector<std::vector<std::size_t>> edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i)
  {
    edits[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j)
    {
      const bool isSwap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      edits[i][j] =
        std::min({ edits[i - 1][j] + 1,
                   edits[i][j - 1] + 1,
                   isSwap ? edits[i - 2][j - 2] + 1 : edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1) });
    }
  }
  return edits[a.size()][b.size()];
}

/** A question that names the word which is nearest to `typed` or starts with it, if any is near. */
std::string
Suggest(const std::string & typed, const std::vector<std::string> & words)
{
  const auto bare = [](const std::string & word) {
    return ToLower(word.substr(std::min(word.find_first_not_of('-'), word.size())));
  };
  const std::string given = bare(typed);
  std::string       best;
  std::size_t       least = given.size() / 3 + 1;
  for (const std::string & word : words)
  {
    const bool        isCut = given.size() >= 3 && StartsWith(bare(word), given);
    const std::size_t distance = std::min<std::size_t>(EditDistance(given, bare(word)), isCut ? 1 : SIZE_MAX);
    best = distance < least ? word : best;
    least = std::min(least, distance);
  }
  return best.empty() ? "" : " (did you mean '" + best + "'?)";
}

/** An argument without the value that may be attached to it. */
std::string
FlagIn(const std::string & argument)
{
  return argument.substr(0, argument.find('='));
}

bool
Takes(const Command & command, const std::string & flag)
{
  return std::any_of(
    command.options.begin(), command.options.end(), [&](const Option & option) { return FlagOf(option) == flag; });
}
} // namespace

std::string
GroupOf(const Option & option)
{
  static const auto shared = [] {
    JobOptions                        unused;
    InputOptions                      input;
    std::map<std::string, OptionList> lists;
    input.AddTo(lists["INPUT"]);
    AddReadOptions(lists["INPUT"], unused.reading, /* choosesChannels */ false);
    AddIdFieldOption(lists["INPUT"], unused, "");
    lists["INPUT"].AddImage("mask", ImageRole::Mask, "");
    AddOutputOptions(lists["OUTPUTS"], unused);
    AddShownBandsOption(lists["OUTPUTS"], unused, "");
    AddRunOptions(lists["RUNNING"], unused, /* hasReport */ false);
    std::map<std::string, std::string> groups;
    for (const auto & [group, list] : lists)
    {
      std::for_each(
        list.begin(), list.end(), [&, &heading = group](const Option & own) { groups[own.name] = heading; });
    }
    return groups;
  }();
  return shared.count(option.name) > 0 ? shared.at(option.name) : option.isOutput ? "OUTPUTS" : "OPTIONS";
}

std::string
DescribeExamples(const Command & command)
{
  std::string text = command.examples.empty() ? "" : "EXAMPLES:\n";
  for (const auto & [purpose, arguments] : command.examples)
  {
    text.append("  ")
      .append(purpose)
      .append(":\n    cudaseg ")
      .append(command.name)
      .append(" ")
      .append(arguments)
      .append("\n");
  }
  return text;
}

std::string
DescribeUnknownWord(const std::vector<std::string> & arguments, const std::vector<Command> & commands)
{
  if (arguments.empty())
  {
    return {};
  }
  const auto command =
    std::find_if(commands.begin(), commands.end(), [&](const Command & c) { return c.name == arguments[0]; });
  std::vector<std::string> known{ "--help" };
  const auto               takerOf = [&commands](const std::string & flag) {
    return std::find_if(commands.begin(), commands.end(), [&](const Command & c) { return Takes(c, flag); });
  };
  if (command == commands.end())
  {
    if (const std::string flag = FlagIn(arguments[0]);
        flag == "-q" || (StartsWith(flag, "--") && takerOf(flag) != commands.end()))
    {
      return "the command must come before '" + flag + "'";
    }
    known.emplace_back("--version");
    std::transform(commands.begin(), commands.end(), std::back_inserter(known), std::mem_fn(&Command::name));
    return "there is no command '" + arguments[0] + "'" + Suggest(arguments[0], known);
  }
  for (const Option & option : command->options)
  {
    if (!IsPositional(option) && !option.help.empty())
    {
      known.push_back(FlagOf(option));
    }
  }
  for (auto argument = arguments.begin() + 1; argument != arguments.end() && *argument != "--"; ++argument)
  {
    const std::string flag = FlagIn(*argument);
    const bool isWord = flag.size() > 2 && flag[0] == '-' && std::isalpha(static_cast<unsigned char>(flag[2])) != 0 &&
                        (flag[1] == '-' || Takes(*command, '-' + flag));
    if (isWord && flag != "--help" && !Takes(*command, flag))
    {
      const auto owner = takerOf(flag);
      return command->name + " has no option '" + flag + "'" +
             (owner != commands.end() ? " (" + owner->name + " has it)" : Suggest(flag, known));
    }
  }
  return {};
}
} // namespace cudaseg::app
