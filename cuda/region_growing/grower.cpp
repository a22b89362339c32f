// SPDX-License-Identifier: Apache-2.0
#include "region_growing/grower.h"

namespace cudaseg::region_growing
{
std::unique_ptr<Grower>
Grower::For(Context & context, const GrowingOptions & options, const Shape & shape, int64_t bands)
{
  return Dispatch(context, [&](auto executor) { return MakeGrower(executor, options, shape, bands); });
}
} // namespace cudaseg::region_growing
