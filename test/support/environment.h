// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdlib>

namespace cudaseg::test
{
/** Sets a variable of this process's environment, or removes it if the value is null. */
inline void
SetVariable(const char * name, const char * value)
{
#ifdef _WIN32
  _putenv_s(name, value != nullptr ? value : "");
#else
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);
#endif
}
} // namespace cudaseg::test
