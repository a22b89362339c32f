// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/watershed.h"

#include "cudaseg/watershed/phases.h"

#include <ostream>

namespace cudaseg
{
std::ostream &
operator<<(std::ostream & stream, Descent descent)
{
  return stream << (descent == Descent::PointerJumping ? "pointer jumping" : "path following");
}

uint64_t
Watershed(Context &                context,
          ConstPixels              relief,
          const uint8_t *          mask,
          Pixels                   labels,
          const Shape &            shape,
          const WatershedOptions & options)
{
  if (shape.Count() == 0)
  {
    return 0;
  }
  const watershed::Problem problem{ relief, mask, labels, Squeezed(shape), options };
  return Dispatch(context, [&](auto executor) { return watershed::Run(executor, problem); });
}
} // namespace cudaseg
