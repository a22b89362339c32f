// SPDX-License-Identifier: Apache-2.0
#include "filters/pointwise/problem.h"
#include "cudaseg/filters/pointwise/transform.cuh"

namespace cudaseg::pointwise
{
namespace
{
struct DeviceTransform
{
  template <typename... TArguments>
  static void
  Run(const TArguments &... arguments)
  {
    Transform(arguments...);
  }
};
} // namespace

void
Run(Gpu gpu, const Problem & problem)
{
  Selector<DeviceTransform, Gpu>::Run(gpu, problem);
}
} // namespace cudaseg::pointwise
