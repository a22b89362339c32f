// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/border/padding.h"
#include "cudaseg/filters/gaussian/gaussian.h"

#include "support/filtering.h"
#include "support/reliefs.h"

namespace cudaseg::test
{
namespace
{
CUDASEG_BACKEND_SUITE(Borders);

TYPED_TEST(Borders, PaddingContinuesEachAxis)
{
  const std::vector<std::pair<Border, std::vector<int>>> cases{
    { Border::Replicate, { 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3 } },
    { Border::Constant, { 9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9 } },
    { Border::Periodic, { 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1 } },
    { Border::Reflect, { 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1 } },
    { Border::Mirror, { 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3 } },
  };
  ForEachType(TypeList<uint8_t, int16_t, float, double>{}, [&](auto zero) {
    using T = decltype(zero);
    const std::vector<T> image{ 1, 2, 3 };
    for (const auto & [border, expected] : cases)
    {
      for (const Voxel & margin : { Voxel{ 4, 0, 0 }, { 0, 4, 0 }, { 0, 0, 4 } })
      {
        const Shape    shape{ margin.x / 2 + 1, margin.y / 2 + 1, margin.z / 2 + 1 };
        const Padding  padding{ margin, border, 9 };
        std::vector<T> seen(expected.size());
        const auto     copy = [&](Context & context, ConstPixels input, Pixels output) {
          FilterWithPadding(
            context, input, output, shape, padding, [&](ConstPixels from, Pixels to, const Shape & padded) {
              context.CopyOut(seen.data(), from.Data(), seen.size() * sizeof(T));
              context.Copy(to.Data(), from.Data(), padded.Count() * sizeof(T));
            });
        };
        EXPECT_EQ(Filtered<T>(On(TypeParam::value), image, copy), image);
        EXPECT_EQ(seen, std::vector<T>(expected.begin(), expected.end()));
      }
    }
  });
}

TYPED_TEST(Borders, AGaussiansOwnEqualThoseOfPadding)
{
  const Shape shape{ 21, 13, 3 };
  const auto  image = Noise<uint16_t>(shape, 1000, 1);
  for (const Border border : { Border::Reflect, Border::Mirror })
  {
    for (const auto filter : { GaussianSmooth, GaussianGradientMagnitude })
    {
      GaussianOptions options;
      const auto      padded =
        Filtered<float>(On(Backend::Cpu), image, [&](Context & context, ConstPixels input, Pixels output) {
          FilterWithPadding(
            context,
            input,
            output,
            shape,
            { { 4, 4, 4 }, border },
            [&](ConstPixels from, Pixels to, const Shape & size) { filter(context, from, to, size, options); });
        });
      const auto direct = [&](Context & context, ConstPixels input, Pixels output) {
        filter(context, input, output, shape, options);
      };
      options.border = border;
      EXPECT_TRUE(SameBytes(Filtered<float>(On(TypeParam::value), image, direct), padded));
      options.border = Border::Periodic;
      EXPECT_TRUE(
        Fails(ErrorKind::InvalidInput, "border", [&] { Filtered<float>(On(TypeParam::value), image, direct); }));
    }
  }
}
} // namespace
} // namespace cudaseg::test
