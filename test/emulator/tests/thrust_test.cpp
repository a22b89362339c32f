// SPDX-License-Identifier: Apache-2.0

// Thrust's headers come on both sides of cuda_runtime.h, because either order must compile.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

#include "support.h"

#include <thrust/scan.h>
#include <thrust/sort.h>

namespace cudaseg::emulator::test
{
namespace
{

using Thrust = EmulatorTest;

struct AddTo
{
  int * m_Sum;

  __host__ __device__ void
  operator()(int value) const
  {
    atomicAdd(m_Sum, value);
  }
};

TEST_F(Thrust, RunsAfterTheWorkQueuedOnItsStream)
{
  const DeviceArray<int> values({ 4, 0, 1, 2 });
  const DeviceArray<int> sum(1, 0);
  const TestStream       stream;
  EXPECT_CUDA(Launch({ 1, 1, 0, stream }, Store, values.Data() + 1, 3));
  {
    const DeviceScope      scope(stream);
    const DeviceArray<int> sorted(4); // Scratch memory that is allocated inside the scope is accessible too.
    int *                  first = sorted.Data();
    thrust::copy_n(thrust::device, values.Data(), 4, first);
    thrust::sort(thrust::device, first, first + 4);
    thrust::for_each(thrust::device, first, first + 4, AddTo{ sum.Data() });
    thrust::inclusive_scan(thrust::device, first, first + 4, values.Data());
  }
  EXPECT_EQ(values.Read(stream), (std::vector<int>{ 1, 3, 6, 10 }));
  EXPECT_EQ(sum.Read(stream)[0], 10);
}

} // namespace
} // namespace cudaseg::emulator::test
