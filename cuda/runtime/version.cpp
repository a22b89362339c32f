// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/version.h"

namespace cudaseg
{
const char *
Version()
{
  return CUDASEG_VERSION;
}
} // namespace cudaseg
