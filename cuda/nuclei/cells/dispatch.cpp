// SPDX-License-Identifier: Apache-2.0

#include "nuclei/cells/growth.h"

namespace cudaseg::nuclei
{
void
Grow(Context & context, const Growth & growth, const std::optional<Reading> & maybeAbsent)
{
  Dispatch(context, [&](auto executor) { Grow(executor, growth, maybeAbsent); });
  context.Synchronize(); // The next read may overwrite the pixels.
}
} // namespace cudaseg::nuclei
