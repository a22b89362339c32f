// SPDX-License-Identifier: Apache-2.0

#include "tracing.h"


namespace cudaseg::test
{
namespace
{
RayOptions
SparseAt(int spacing)
{
  RayOptions options{ RayOutput::Sparse, spacing };
  options.unvisited = 4000000;
  return options;
}

/** Strips need labels of 32 bits, so wider ones give the result of the whole picture. */
void
ExpectTheWholePicturesNet(Shot & shot, int spacing)
{
  const RayOptions            options = SparseAt(spacing);
  const Labels                labels = shot.Run(options);
  const RayResult             result = shot.result;
  const uint64_t              bytes = shot.tracer.Bytes();
  const std::vector<uint64_t> expected = shot.Run<uint64_t>(options);
  EXPECT_TRUE(std::equal(labels.begin(), labels.end(), expected.begin())) << "spacing " << spacing;
  EXPECT_EQ(result.regions, shot.result.regions);
  EXPECT_EQ(result.thresholds.noise, shot.result.thresholds.noise);
  EXPECT_LT(bytes, shot.tracer.Bytes()) << "strips were not used";
  EXPECT_LE(shot.tracer.Bytes(), RayTracingBytes(shot.frame, shot.shape, options));
}

TEST(CpuRayStrips, GiveTheWholePicturesNetAtAnySpacingAndThreadCount)
{
  const Patches patches({ 811, 1297 }, 3, 4);
  for (const auto & [spacing, threads] : { std::pair(1, 2), { 3, 5 }, { 16, 1 }, { 16, 3 }, { 27, 4 } })
  {
    Shot shot(On(Backend::Cpu, threads), patches);
    ExpectTheWholePicturesNet(shot, spacing);
  }
}

TEST(CpuRayStrips, SeeHolesFlatGroundAndBordersAsTheWholePictureDoes)
{
  std::minstd_rand random(5);
  for (const auto & [shape, bands] : { std::pair(Shape{ 5, 210001 }, 1), { Shape{ 1, 1024, 1025 }, 4 } })
  {
    Patches<float>       patches(shape, bands, 6);
    std::vector<uint8_t> mask(shape.Count());
    std::generate(mask.begin(), mask.end(), [&] { return random() % 20; });
    for (size_t flat = 0; flat + 9000 < patches.pixels.size(); flat += 40000)
    {
      std::fill_n(patches.pixels.data() + flat, 9000, 7.0F);
      patches.pixels[random() % patches.pixels.size()] = NAN;
    }
    Shot shot(On(Backend::Cpu, 3), patches);
    shot.frame.mask = mask.data();
    ExpectTheWholePicturesNet(shot, 8);
  }
}

TEST(CpuRayStrips, TheLabelsMayReplaceTheFrame)
{
  Patches<uint32_t> patches({ 1024, 1024 }, 1, 4);
  Shot              shot(On(Backend::Cpu, 2), patches);
  const Labels      expected = shot.Run(SparseAt(16));
  shot.frame.values = patches.pixels.data();
  shot.tracer.Segment(shot.context, shot.frame, shot.shape, SparseAt(16), patches.pixels.data());
  EXPECT_TRUE(SameBytes(patches.pixels, expected));
}
} // namespace
} // namespace cudaseg::test
