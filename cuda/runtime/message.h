// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/error.h"

#include <locale>
#include <sstream>

namespace cudaseg
{
/** Throws an InvalidInput error unless the condition holds. The message is all the parts, written one after another. */
template <typename... T>
void
Require(bool condition, const T &... parts)
{
  if (!condition)
  {
    std::ostringstream message;
    message.imbue(std::locale::classic());
    (message << ... << parts);
    throw Error(ErrorKind::InvalidInput, message.str());
  }
}
} // namespace cudaseg
