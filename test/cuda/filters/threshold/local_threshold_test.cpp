// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/threshold/local_threshold.h"

#include "support/filtering.h"
#include "support/reliefs.h"

namespace cudaseg::test
{
namespace
{
constexpr Shape g_Shape{ 45, 12, 14 };

template <typename T>
std::vector<uint8_t>
Locally(Backend backend, const std::vector<T> & image, const LocalThresholdOptions & options)
{
  return Filtered<uint8_t>(On(backend), image, [&](Context & context, ConstPixels input, Pixels output) {
    MarkAboveLocalMean(context, input, output.As<uint8_t>(), g_Shape, options);
  });
}

CUDASEG_BACKEND_SUITE(LocalThreshold);

TYPED_TEST(LocalThreshold, FindsSpotsOnARampThatIsHigherThanThey)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    std::vector<T>       image(g_Shape.Count());
    std::vector<uint8_t> spots(image.size());
    for (int64_t i = 0; i < g_Shape.Count(); ++i)
    {
      const Voxel at = VoxelAt(g_Shape, i);
      spots[i] = at.x % 9 == 4 && at.y % 6 == 2 && at.z % 5 == 1;
      image[i] = static_cast<T>(4 * at.x + 30 * int64_t{ spots[i] });
    }
    EXPECT_TRUE(SameBytes(Locally(TypeParam::value, image, { { 11, 7, 5 }, -10 }), spots));
    EXPECT_TRUE(SameBytes(Locally(TypeParam::value, std::vector<T>(image.size(), 251), { { 11, 7, 5 } }),
                          std::vector<uint8_t>(image.size())));
  });
}

TYPED_TEST(LocalThreshold, ASlabHasTheBytesOfTheWholeOnTheCpu)
{
  const auto    image = Noise<float>(g_Shape, 1000, 1);
  const int64_t reach = LocalThresholdReach(5);
  const int64_t slice = g_Shape.Slice();
  const auto    whole = Locally(Backend::Cpu, image, { { 9, 9, 5 } });

  Context               context(On(TypeParam::value));
  const Buffer<float>   input(context, image);
  const Buffer<uint8_t> output(context, 2 * slice);
  const Shape           slab{ g_Shape.nx, g_Shape.ny, 2 + 2 * reach };
  MarkAboveLocalMean(
    context, input.Data() + (6 - reach) * slice, output.Data(), slab, { { 9, 9, 5 }, 0, { reach, reach } });
  EXPECT_TRUE(SameBytes(ToVector(context, output), { whole.begin() + 6 * slice, whole.begin() + 8 * slice }));
}

TYPED_TEST(LocalThreshold, BadParametersAreRefused)
{
  const std::vector<uint8_t> image(g_Shape.Count());
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "odd", [&] { Locally(TypeParam::value, image, { { 3, 4, 3 } }); }));
  EXPECT_TRUE(
    Fails(ErrorKind::InvalidInput, "finite", [&] { Locally(TypeParam::value, image, { { 3, 3, 3 }, NAN }); }));
}
} // namespace
} // namespace cudaseg::test
