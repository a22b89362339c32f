// SPDX-License-Identifier: Apache-2.0
#pragma once

// PTX as it is written. Every string_view points into the module's text.

#include <cstdint>
#include <map>
#include <string_view>
#include <variant>
#include <vector>

namespace cudaseg::emulator::detail::syntax
{

/** Such as `.shared .align 8 .b8 tile[128]`, or `.reg .b32 %r<10>`. */
struct Declaration
{
  std::string_view           space; ///< ".reg", ".param", ".local", ".shared", ".const" or ".global".
  std::string_view           name;
  std::size_t                elementBytes = 0;
  std::size_t                elements = 1;     ///< 0 for dynamic shared memory, whose size the launch gives.
  bool                       isFamily = false; ///< It declares the name followed by any number.
  std::vector<std::uint64_t> initialValues;

  [[nodiscard]] std::size_t
  Bytes() const
  {
    return elementBytes * elements;
  }
};

/** A name or a number; an address `[name+offset]`; or a list `{a, b}`, `(a, b)` or `a|b`. */
struct Operand
{
  std::string_view     word;
  bool                 isNegated = false; ///< By `-` or `!`.
  std::int64_t         offset = 0;
  std::vector<Operand> list;
};

/** Such as `@!%p1 ld.global.u32 %r1, [%rd1+4];`. */
struct Instruction
{
  Operand              guard; ///< Its word is empty if the instruction always runs.
  std::string_view     opcode;
  std::vector<Operand> operands;
  std::string_view     text;
};

struct Label
{
  std::string_view name;
};

struct OpenScope
{};

struct CloseScope
{};

using Statement = std::variant<Declaration, Instruction, Label, OpenScope, CloseScope>;

struct Function
{
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  std::uint64_t            mostThreads = 0; ///< From __launch_bounds__, or 0.
  std::string_view         body;            ///< With its braces.
};

struct Module
{
  std::map<std::string_view, Declaration> variables;
  std::map<std::string_view, Function>    functions;
};

/** Leaves the functions' bodies as text, since a process runs few of them. Both throw Refusal. */
Module
ParseModule(std::string_view text);

std::vector<Statement>
ParseBody(std::string_view body);

[[nodiscard]] inline bool
IsNumber(std::string_view word)
{
  return !word.empty() && word[0] >= '0' && word[0] <= '9';
}

/** The bits of an integer, or of a floating-point number written as `0f3F800000` or `0d3FF0000000000000`. */
std::uint64_t
ParseNumber(std::string_view word);

} // namespace cudaseg::emulator::detail::syntax
