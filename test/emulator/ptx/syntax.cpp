// SPDX-License-Identifier: Apache-2.0

#include "ptx/syntax.h"

#include "ptx/tokens.h"

#include <charconv>

namespace cudaseg::emulator::detail::syntax
{
namespace
{

bool
IsSpace(std::string_view word)
{
  return word == ".reg" || word == ".param" || word == ".local" || word == ".shared" || word == ".const" ||
         word == ".global";
}

std::uint64_t
TakeSignedNumber(Tokens & tokens)
{
  const bool          isNegative = tokens.Accept("-");
  const std::uint64_t magnitude = ParseNumber(tokens.Take());
  return isNegative ? -magnitude : magnitude;
}

/** The part before the name, such as `.param .align 8 .b8`. Alignment is dropped: every variable is well aligned. */
Declaration
ParseSpaceAndType(Tokens & tokens)
{
  Declaration declaration;
  declaration.space = tokens.Take();
  while (tokens.Peek().starts_with('.'))
  {
    const std::string_view word = tokens.Take();
    if (word == ".align")
    {
      tokens.Take();
    }
    else if (word.size() > 2 && IsNumber(word.substr(2)))
    {
      if (word[1] == 'v')
      {
        throw Refusal("vector variables are not supported");
      }
      declaration.elementBytes = ParseNumber(word.substr(2)) / 8;
    }
  }
  return declaration;
}

/** The rest, such as `table[3] = {1, 2, 3}`. */
Declaration
ParseDeclarator(Tokens & tokens, Declaration declaration)
{
  declaration.name = tokens.Take();
  if (tokens.Accept("<"))
  {
    declaration.isFamily = true;
    tokens.Take();
    tokens.Expect(">");
  }
  while (tokens.Accept("["))
  {
    declaration.elements *= tokens.Peek() == "]" ? 0 : ParseNumber(tokens.Take());
    tokens.Expect("]");
  }
  if (tokens.Accept("="))
  {
    const bool isList = tokens.Accept("{");
    do
    {
      declaration.initialValues.push_back(TakeSignedNumber(tokens));
    } while (isList && tokens.Accept(","));
    if (isList)
    {
      tokens.Expect("}");
    }
  }
  return declaration;
}

std::vector<Declaration>
ParseParameters(Tokens & tokens)
{
  std::vector<Declaration> parameters;
  if (tokens.Accept("("))
  {
    while (!tokens.Accept(")"))
    {
      parameters.push_back(ParseDeclarator(tokens, ParseSpaceAndType(tokens)));
      tokens.Accept(",");
    }
  }
  return parameters;
}

void
ParseFunction(Tokens & tokens, Module & module)
{
  Function function;
  tokens.Take(); // ".entry" or ".func"
  function.results = ParseParameters(tokens);
  const std::string_view name = tokens.Take();
  function.parameters = ParseParameters(tokens);
  while (tokens.Peek() != "{")
  {
    const std::string_view word = tokens.Take();
    if (word == ";") // It is only declared here.
    {
      return;
    }
    if (word == ".maxntid")
    {
      function.mostThreads = ParseNumber(tokens.Take());
      while (tokens.Accept(","))
      {
        function.mostThreads *= ParseNumber(tokens.Take());
      }
    }
  }
  function.body = tokens.TakeBraces();
  module.functions[name] = function;
}

Operand
ParseOperand(Tokens & tokens)
{
  Operand operand;
  if (tokens.Peek() == "{" || tokens.Peek() == "(")
  {
    const std::string_view close = tokens.Take() == "{" ? "}" : ")";
    while (!tokens.Accept(close))
    {
      operand.list.push_back(ParseOperand(tokens));
      tokens.Accept(",");
    }
    return operand;
  }
  const bool isAddress = tokens.Accept("[");
  operand.isNegated = tokens.Accept("-") || tokens.Accept("!");
  operand.word = tokens.Take();
  if (tokens.Accept("+"))
  {
    operand.offset = static_cast<std::int64_t>(TakeSignedNumber(tokens));
  }
  if (isAddress)
  {
    tokens.Expect("]");
  }
  if (tokens.Accept("|"))
  {
    Operand pair;
    pair.list = { operand, ParseOperand(tokens) };
    return pair;
  }
  return operand;
}

Statement
ParseInstructionOrLabel(Tokens & tokens)
{
  Instruction  instruction;
  const char * begin = tokens.Peek().data();
  if (tokens.Accept("@"))
  {
    instruction.guard = ParseOperand(tokens);
  }
  instruction.opcode = tokens.Take();
  if (tokens.Accept(":"))
  {
    return Label{ instruction.opcode };
  }
  while (tokens.Peek() != ";")
  {
    instruction.operands.push_back(ParseOperand(tokens));
    tokens.Accept(",");
  }
  instruction.text = { begin, tokens.Take().begin() };
  return instruction;
}

} // namespace

std::uint64_t
ParseNumber(std::string_view word)
{
  std::string_view digits = word.substr(0, word.size() - (word.ends_with('U') ? 1 : 0));
  const bool       isHex = digits.size() > 2 && digits[0] == '0' && std::string_view("xXfFdD").find(digits[1]) < 6;
  digits.remove_prefix(isHex ? 2 : 0);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, isHex ? 16 : 10);
  if (error != std::errc() || end != digits.end())
  {
    throw Refusal(Sentence("'", word, "' is not a number that the emulator knows"));
  }
  return value;
}

Module
ParseModule(std::string_view text)
{
  Module module;
  for (Tokens tokens(text); !tokens.Peek().empty();)
  {
    const std::string_view word = tokens.Peek();
    if (word == ".entry" || word == ".func")
    {
      ParseFunction(tokens, module);
    }
    else if (IsSpace(word))
    {
      const Declaration variable = ParseDeclarator(tokens, ParseSpaceAndType(tokens));
      module.variables[variable.name] = variable;
      tokens.Expect(";");
    }
    else // Versions, linkage and debugging information change nothing that a kernel does.
    {
      word == ".file" ? tokens.SkipLine() : static_cast<void>(tokens.Take());
    }
  }
  return module;
}

std::vector<Statement>
ParseBody(std::string_view body)
{
  std::vector<Statement> statements;
  for (Tokens tokens(body); !tokens.Peek().empty();)
  {
    if (tokens.Accept("{"))
    {
      statements.emplace_back(OpenScope{});
    }
    else if (tokens.Accept("}"))
    {
      statements.emplace_back(CloseScope{});
    }
    else if (tokens.Peek() == ".pragma" || tokens.Peek() == ".loc")
    {
      tokens.SkipLine();
    }
    else if (IsSpace(tokens.Peek()))
    {
      const Declaration kind = ParseSpaceAndType(tokens);
      do
      {
        statements.emplace_back(ParseDeclarator(tokens, kind));
      } while (tokens.Accept(","));
      tokens.Expect(";");
    }
    else if (!tokens.Accept(";"))
    {
      statements.push_back(ParseInstructionOrLabel(tokens));
    }
  }
  return statements;
}

} // namespace cudaseg::emulator::detail::syntax
