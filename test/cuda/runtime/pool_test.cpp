// SPDX-License-Identifier: Apache-2.0
#include "support/backends.h"

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(Pool);

TYPED_TEST(Pool, ReusesBlocksUntilEmptied)
{
  const auto usage = TypeParam::value == Backend::Cpu ? GetHostPoolUsage : GetDevicePoolUsage;
  Context    context(On(TypeParam::value));
  EmptyPool();
  const void * first = Buffer<float>(context, 1000).Data();
  EXPECT_EQ(usage().cachedBytes, 4000U);
  {
    const Buffer<float> small(context, 10);
    const Buffer<float> similar(context, 990);
    EXPECT_EQ(similar.Data(), first);
    EXPECT_EQ(usage().inUseBytes, 4040U);
  }
  EXPECT_EQ(usage().inUseBytes, 0U);
  EXPECT_EQ(usage().peakBytes, 4040U);
  EmptyPool();
  EXPECT_EQ(usage().cachedBytes, 0U);
}
} // namespace
} // namespace cudaseg::test
