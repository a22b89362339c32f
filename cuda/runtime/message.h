// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/error.h"

#include <iomanip>
#include <locale>
#include <sstream>

namespace cudaseg
{
/** The parts as a stream prints them, whatever the locale. */
template <typename... T>
std::string
Message(const T &... parts)
{
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(12);
  (text << ... << parts);
  return text.str();
}

/** A number with four significant digits. */
inline std::string
Rounded(double value)
{
  return Message(std::setprecision(4), value);
}

/** Throws an Error for invalid input, with the parts as its message, unless the condition holds. */
template <typename... T>
void
Require(bool condition, const T &... parts)
{
  if (!condition)
  {
    throw Error(ErrorKind::InvalidInput, Message(parts...));
  }
}
} // namespace cudaseg
