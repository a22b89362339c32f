// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/morphology/morphology.h"

#include "support/elements.h"
#include "support/filtering.h"
#include "support/reliefs.h"

#include <algorithm>

namespace cudaseg::test
{
namespace
{
using Values = std::vector<int16_t>;

constexpr Shape g_Shape{ 35, 9, 4 };

bool
IsInside(const Voxel & at)
{
  return at.x >= 0 && at.x < g_Shape.nx && at.y >= 0 && at.y < g_Shape.ny && at.z >= 0 && at.z < g_Shape.nz;
}

/** By definition, an opening is the greatest over the placements of the element that cover a voxel of the least value
 * under the placement. `sign` is -1 for a closing. */
Values
ByPlacements(const Values & image, const StructuringElement & element, int sign, Surround surround)
{
  std::vector<Voxel> offsets;
  for (int64_t i = 0; i < element.size.Count(); ++i)
  {
    if (const Voxel at = VoxelAt(element.size, i); element.cells[i] != 0)
    {
      offsets.push_back({ at.x - element.size.nx / 2, at.y - element.size.ny / 2, at.z - element.size.nz / 2 });
    }
  }
  Values result(image.size());
  for (int64_t i = 0; i < g_Shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(g_Shape, i);
    int         greatest = INT16_MIN;
    for (const Voxel & back : offsets)
    {
      const Voxel origin{ at.x - back.x, at.y - back.y, at.z - back.z };
      int         least = surround == Surround::Extended || IsInside(origin) ? INT16_MAX : INT16_MIN;
      for (const Voxel & offset : offsets)
      {
        const Voxel under{ origin.x + offset.x, origin.y + offset.y, origin.z + offset.z };
        least = IsInside(under) ? std::min(least, sign * image[IndexOf(g_Shape, under)]) : least;
      }
      greatest = std::max(greatest, least);
    }
    result[i] = static_cast<int16_t>(sign * greatest);
  }
  return result;
}

/** Calls `function(first, sign, element, surround)` for an opening and a closing, with each kind of both. */
template <typename TFunction>
void
ForEachCase(const TFunction & function)
{
  StructuringElement lopsided = Speckle({ 3, 5, 3 }, 10);
  lopsided.cells[lopsided.cells.size() / 2] = 1;
  for (const StructuringElement & element : { Box({ 3, 3, 1 }), lopsided })
  {
    for (const Surround surround : { Surround::Ignored, Surround::Extended })
    {
      function(Morphology::Erode, 1, element, surround);
      function(Morphology::Dilate, -1, element, surround);
    }
  }
}

CUDASEG_BACKEND_SUITE(Openings);

TYPED_TEST(Openings, GreyOnesFollowTheDefinition)
{
  const Values image = Noise<int16_t>(g_Shape, 2000, 1, -1000);
  ForEachCase([&](Morphology first, int sign, const StructuringElement & element, Surround surround) {
    const auto filter = [&](Context & context, ConstPixels input, Pixels output) {
      GreyOpenOrClose(context, first, input, output, g_Shape, element, surround);
    };
    EXPECT_TRUE(
      SameBytes(Filtered<int16_t>(On(TypeParam::value), image, filter), ByPlacements(image, element, sign, surround)));
  });
}

TYPED_TEST(Openings, BinaryOnesFollowItAndKeepOtherLabels)
{
  const Values noise = Noise<int16_t>(g_Shape, 5, 1);
  ForEachCase([&](Morphology first, int sign, const StructuringElement & element, Surround surround) {
    // The foreground is 9. It is most of the image for an opening, and little of it for a closing.
    Values mask(noise.size());
    Values image(noise.size());
    for (size_t i = 0; i < noise.size(); ++i)
    {
      mask[i] = (noise[i] > 0) == (sign > 0) ? 1 : 0;
      image[i] = mask[i] != 0 ? int16_t{ 9 } : noise[i];
    }
    Values expected = ByPlacements(mask, Reflected(element), sign, surround);
    for (size_t i = 0; i < noise.size(); ++i)
    {
      expected[i] = static_cast<int16_t>(expected[i] != 0 ? 9 : (mask[i] != 0 ? -7 : image[i]));
    }
    const auto filter = [&](Context & context, ConstPixels input, Pixels output) {
      BinaryOpenOrClose(context, first, input, output, g_Shape, element, { 9, -7 }, surround);
    };
    EXPECT_TRUE(SameBytes(Filtered<int16_t>(On(TypeParam::value), image, filter), expected));
  });
}
} // namespace
} // namespace cudaseg::test
