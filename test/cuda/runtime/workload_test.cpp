// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/costs.h"
#include "cudaseg/runtime/workload.h"
#include "support/backends.h"
#include "support/environment.h"

#include <cstdlib>

namespace cudaseg::test
{
namespace
{
TEST(AutosRule, HalfASecondIsWorthAGpuAndStartingItLowersThat)
{
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // A new process, which has not started CUDA.
  const auto check = [] {
    SetVariable("CUDASEG_GPU_THRESHOLD", nullptr);
    const bool    before = !IsWorthAGpu({ 0.49 }, 1) && IsWorthAGpu({ 0.51 }, 1) && !IsWorthAGpu({ 0.8 }, 2) &&
                           !IsWorthAGpu({ 0.6, 1'000'000'000 }, 1) && IsWorthAGpu({ 0, 0, true }, 1);
    const Context started(On(Backend::Auto));
    const bool    after = IsWorthAGpu({ 0.01 }, 1) == started.OnDevice() && !IsWorthAGpu({ 0.001 }, 1);
    std::_Exit(before && after ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(AutosRule, CostlyFiltersTakeTheGpuAtSomeSizeWithAnyNumberOfCores)
{
  constexpr size_t Pixels = 10'000'000'000;
  for (const double cost : { cost::MergedWatershed, cost::RegionGrowing, cost::Nuclei, cost::CompleteRays })
  {
    for (const int threads : { 1, 16, 64 })
    {
      EXPECT_TRUE(IsWorthAGpu({ cost * Pixels, Pixels * (sizeof(float) + sizeof(uint32_t)) }, threads)) << cost;
    }
  }
}

TEST(AutosRule, AnUnreadableThresholdIsNamed)
{
  for (const char * text : { "0,5", "-1", "soon", "nan" })
  {
    SetVariable("CUDASEG_GPU_THRESHOLD", text);
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "CUDASEG_GPU_THRESHOLD", [] { IsWorthAGpu({}, 1); })) << text;
  }
  SetVariable("CUDASEG_GPU_THRESHOLD", nullptr);
}
} // namespace
} // namespace cudaseg::test
