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

TYPED_TEST(Pool, BlockWithQueuedWorkGoesOnlyToItsOwnStream)
{
  Context context(On(TypeParam::value));
  Context other(On(TypeParam::value));
  EmptyPool();
  const void * first = nullptr;
  {
    Buffer<float> buffer(context, 1000);
    buffer.Zero();
    first = buffer.Data();
  }
  const Buffer<float> meanwhile(other, 1000);
  EXPECT_EQ(meanwhile.Data() == first, TypeParam::value == Backend::Cpu);
  if (TypeParam::value == Backend::Cuda)
  {
    EXPECT_EQ(Buffer<float>(context, 1000).Data(), first);
    context.Synchronize();
    EXPECT_EQ(Buffer<float>(other, 1000).Data(), first);
  }
}

TYPED_TEST(Pool, TablesMayChangeAsSoonAsTheyAreCopiedIn)
{
  Context                context(On(TypeParam::value));
  constexpr int64_t      Length = 50'000; // Several of these outgrow the room in which small tables wait.
  const Buffer<uint32_t> buffer(context, 8 * Length);
  std::vector<uint32_t>  expected;
  std::vector<uint32_t>  table;
  for (uint32_t part = 0; part < 8; ++part)
  {
    table.assign(Length, part);
    context.CopyIn(buffer.Data() + part * Length, table.data(), Length * sizeof(uint32_t));
    expected.insert(expected.end(), table.begin(), table.end());
  }
  table.assign(Length, 99);
  EXPECT_EQ(ToVector(context, buffer), expected);
}
} // namespace
} // namespace cudaseg::test
