// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/components/components.h"

#include "support/backends.h"
#include "support/reliefs.h"

#include <cmath>

namespace cudaseg::test
{
namespace
{
using Bytes = std::vector<uint8_t>;
using Labels = std::vector<uint32_t>;

template <typename TLabel = uint32_t, typename T>
std::vector<TLabel>
Label(const ContextOptions &   where,
      const std::vector<T> &   image,
      const Shape &            shape,
      const ComponentOptions & options = {},
      const Bytes &            mask = {},
      uint64_t *               count = nullptr)
{
  Context               context(where);
  const Buffer<T>       input(context, image);
  const Buffer<uint8_t> maskBuffer(context, mask);
  const Buffer<TLabel>  labels(context, shape.Count());
  const auto            maskPixels = mask.empty() ? std::nullopt : std::optional<ConstPixels>(maskBuffer.Data());
  const uint64_t        found = LabelComponents(context, input.Data(), maskPixels, labels.Data(), shape, options);
  if (count != nullptr)
  {
    *count = found;
  }
  return ToVector(context, labels);
}

Labels
FloodFill(const Bytes & image, const Shape & shape, bool fullyConnected)
{
  Labels   labels(image.size());
  uint32_t count = 0;
  for (int64_t seed = 0; seed < shape.Count(); ++seed)
  {
    count += image[seed] != 0 && labels[seed] == 0 ? 1 : 0;
    for (std::vector<Voxel> stack{ VoxelAt(shape, seed) }; !stack.empty();)
    {
      const Voxel   at = stack.back();
      const int64_t i = IndexOf(shape, at);
      stack.pop_back();
      if (image[i] == 0 || labels[i] != 0)
      {
        continue;
      }
      labels[i] = count;
      for (int n = 0; n < 27; ++n)
      {
        const int dx = n % 3 - 1, dy = n / 3 % 3 - 1, dz = n / 9 - 1;
        if (fullyConnected || dx * dx + dy * dy + dz * dz == 1)
        {
          stack.push_back(
            { ClampIndex(at.x + dx, shape.nx), ClampIndex(at.y + dy, shape.ny), ClampIndex(at.z + dz, shape.nz) });
        }
      }
    }
  }
  return labels;
}

Bytes
Scatter(const Shape & shape, int percent)
{
  Bytes image = Noise<uint8_t>(shape, 100, percent);
  for (uint8_t & value : image)
  {
    value = value < percent ? value + 1 : 0;
  }
  return image;
}

CUDASEG_BACKEND_SUITE(Components);

TYPED_TEST(Components, LiteralImage)
{
  const Bytes image{ 5, 0, 0, 1, /**/ 0, 2, 0, 3, /**/ 0, 0, 0, 9 };
  const auto  where = On(TypeParam::value);
  EXPECT_EQ(Label(where, image, { 4, 3 }), (Labels{ 1, 0, 0, 2, /**/ 0, 3, 0, 2, /**/ 0, 0, 0, 2 }));
  EXPECT_EQ(Label(where, image, { 4, 3 }, { true }), (Labels{ 1, 0, 0, 2, /**/ 0, 1, 0, 2, /**/ 0, 0, 0, 2 }));
  EXPECT_EQ(Label(where, image, { 4, 3 }, { false, 2 }), (Labels{ 0, 2, 2, 1, /**/ 2, 3, 2, 1, /**/ 2, 2, 2, 1 }));
  const Bytes mask{ 0, 1, 1, 1, /**/ 1, 1, 1, 0, /**/ 1, 1, 1, 8 };
  uint64_t    count = 0;
  EXPECT_EQ(Label(where, image, { 4, 3 }, {}, mask, &count), (Labels{ 0, 0, 0, 1, /**/ 0, 2, 0, 0, /**/ 0, 0, 0, 3 }));
  EXPECT_EQ(count, 3U);
}

TYPED_TEST(Components, EqualsFloodFill)
{
  for (const Shape & shape : { Shape{ 67, 9, 7 }, Shape{ 64, 31 }, Shape{ 1, 40, 5 }, Shape{ 3, 5, 40 }, Shape{} })
  {
    for (const int percent : { 0, 12, 35, 60, 98, 100 })
    {
      const Bytes image = Scatter(shape, percent);
      for (const bool full : { false, true })
      {
        const Labels expected = FloodFill(image, shape, full);
        const auto   where = On(TypeParam::value);
        ASSERT_TRUE(SameBytes(Label(where, image, shape, { full }), expected));
        ASSERT_TRUE(
          SameBytes(Label<uint64_t>(where, image, shape, { full, 0, true }), { expected.begin(), expected.end() }));
      }
    }
  }
}

TEST(CpuComponents, LabelsAreTheSameEverywhere)
{
  // Several tasks in every phase, with slabs that are thicker and thinner than a slice.
  for (const Shape & shape : { Shape{ 211, 90, 30 }, Shape{ 33, 2500, 3 } })
  {
    for (const bool full : { false, true })
    {
      const Bytes  image = Scatter(shape, full ? 10 : 30);
      const Labels expected = FloodFill(image, shape, full);
      ForEachCpuSetUp(
        [&](const ContextOptions & where) { EXPECT_TRUE(SameBytes(Label(where, image, shape, { full }), expected)); });
    }
  }
}

TYPED_TEST(Components, OnlyZeroIsBackground)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    std::vector row(70, zero);
    row[1] = Limits::max();
    row[2] = static_cast<decltype(zero)>(-0.0);
    row[31] = row[32] = Limits::is_signed ? Limits::lowest() : 1;
    row[40] = Limits::is_integer ? 1 : Limits::denorm_min();
    row[69] = Limits::is_integer ? 1 : Limits::quiet_NaN();
    Labels expected(70);
    expected[1] = 1;
    expected[31] = expected[32] = 2;
    expected[40] = 3;
    expected[69] = 4;
    EXPECT_EQ(Label(On(TypeParam::value), row, { 70 }), expected);
    ForEachCpuSetUp([&](const ContextOptions & where) { EXPECT_EQ(Label(where, row, { 70 }), expected); });
  });
}

TYPED_TEST(Components, NarrowLabelsAreUsedUpAndThenRefused)
{
  Bytes row(2 * 65535 + 1);
  for (size_t i = 0; i + 1 < row.size(); i += 2)
  {
    row[i] = 1;
  }
  const Shape shape{ static_cast<int64_t>(row.size()) };
  const auto  where = On(TypeParam::value);
  EXPECT_EQ(Label<uint16_t>(where, row, shape)[row.size() - 3], 65535);
  row.back() = 1;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "65536 objects", [&] { Label<uint16_t>(where, row, shape); }));
  EXPECT_TRUE(
    Fails(ErrorKind::InvalidInput, "background", [&] { Label<uint16_t>(where, row, shape, { false, 65536 }); }));
}
} // namespace
} // namespace cudaseg::test
