// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/distance/distance.h"

#include "support/backends.h"
#include "support/reliefs.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace cudaseg::test
{
namespace
{
enum class Kind
{
  Unsigned,
  InsideNegative,
  InsidePositive
};
using Floats = std::vector<float>;
using Bytes = std::vector<uint8_t>;

template <typename T>
Floats
Measure(const ContextOptions &  where,
        Kind                    kind,
        const std::vector<T> &  image,
        const Shape &           shape,
        const DistanceOptions & options = {})
{
  Context             context(where);
  const Buffer<T>     input(context, image);
  const Buffer<float> output(context, shape.Count());
  if (kind == Kind::Unsigned)
  {
    DistanceToBackground(context, input.Data(), output.Data(), shape, options);
  }
  else
  {
    SignedDistanceToContour(context, input.Data(), output.Data(), shape, options, kind == Kind::InsidePositive);
  }
  return ToVector(context, output);
}

bool
TouchesBackground(const Bytes & image, const Shape & shape, const Voxel & at)
{
  for (int i = 0; i < 27; ++i)
  {
    const Voxel other{ ClampIndex(at.x + i % 3 - 1, shape.nx),
                       ClampIndex(at.y + i / 3 % 3 - 1, shape.ny),
                       ClampIndex(at.z + i / 9 - 1, shape.nz) };
    if (image[IndexOf(shape, other)] == 0)
    {
      return true;
    }
  }
  return false;
}

/** Every voxel against every site. */
Floats
Reference(Kind kind, const Bytes & image, const Shape & shape, const DistanceOptions & options)
{
  std::vector<Voxel> sites;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    if (kind == Kind::Unsigned ? image[i] == 0 : image[i] != 0 && TouchesBackground(image, shape, VoxelAt(shape, i)))
    {
      sites.push_back(VoxelAt(shape, i));
    }
  }
  const auto square = [&](int64_t steps, int axis) {
    return static_cast<float>((steps * options.spacing[axis]) * (steps * options.spacing[axis]));
  };
  Floats result(shape.Count());
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    float       least = FLT_MAX;
    for (const Voxel & site : sites)
    {
      least = std::min(least, square(at.x - site.x, 0) + square(at.y - site.y, 1) + square(at.z - site.z, 2));
    }
    const bool negative = kind != Kind::Unsigned && (image[i] != 0) == (kind == Kind::InsideNegative);
    result[i] = options.squared ? least : std::sqrt(least);
    result[i] = negative && result[i] != FLT_MAX ? -result[i] : result[i];
  }
  return result;
}

/** About `count` voxels of the value `rare`, which is 0 or 1, among the other value. */
Bytes
Specks(const Shape & shape, int count, uint8_t rare)
{
  Bytes        image(shape.Count(), 1 - rare);
  std::mt19937 random(count);
  for (int i = 0; i < count; ++i)
  {
    image[random() % image.size()] = rare;
  }
  return image;
}

CUDASEG_BACKEND_SUITE(Distance);

TYPED_TEST(Distance, LiteralRow)
{
  const Bytes row{ 0, 0, 7, 7, 7, 7, 0, 7, 7 };
  const auto  where = On(TypeParam::value);
  EXPECT_EQ(Measure(where, Kind::Unsigned, row, { 9 }), (Floats{ 0, 0, 1, 2, 2, 1, 0, 1, 2 }));
  EXPECT_EQ(Measure(where, Kind::InsideNegative, row, { 9 }), (Floats{ 2, 1, 0, -1, -1, 0, 1, 0, -1 }));
  EXPECT_EQ(Measure(where, Kind::InsidePositive, row, { 1, 9 }, { 0, { 1, 3, 1 }, true }),
            (Floats{ -36, -9, 0, 9, 9, 0, -9, 0, 9 }));
}

TYPED_TEST(Distance, EqualsTheSearchOfAllSites)
{
  const Shape shapes[] = { { 67, 19, 9 }, { 5, 700 }, { 3, 2, 290 }, { 130, 75 }, { 1, 1, 70 }, { 300 }, {} };
  int         turn = 0;
  for (const Shape & shape : shapes)
  {
    for (const int count : { 0, 1, 5, 90 })
    {
      for (const Kind kind : { Kind::Unsigned, Kind::InsideNegative, Kind::InsidePositive })
      {
        SCOPED_TRACE(++turn);
        const DistanceOptions options{ 0, { turn % 4 == 0 ? 30.1 : 0.7, 1.3, 0.21 }, turn % 5 < 2 };
        const Bytes           image = Specks(shape, count, kind == Kind::InsidePositive ? 1 : 0);
        ASSERT_TRUE(SameBytes(Measure(On(TypeParam::value), kind, image, shape, options),
                              Reference(kind, image, shape, options)));
      }
    }
  }
}

TYPED_TEST(Distance, BytesAreTheSameEverywhere)
{
  const Shape shape{ 83, 140, 11 };
  for (const int count : { 0, 12, 60000 })
  {
    const DistanceOptions options{ 0, { 0.33, 0.9, 2.7 }, count != 12 };
    const Bytes           image = Specks(shape, count, 1);
    const Floats          expected = Measure(On(TypeParam::value), Kind::InsideNegative, image, shape, options);
    ForEachCpuSetUp([&](const ContextOptions & where) {
      EXPECT_TRUE(SameBytes(Measure(where, Kind::InsideNegative, image, shape, options), expected));
    });
  }
}

TYPED_TEST(Distance, BackgroundIsComparedInItsOwnType)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using T = decltype(zero);
    const T              low = std::numeric_limits<T>::lowest();
    const T              high = std::numeric_limits<T>::max();
    const std::vector<T> row{ low, 1, high, 1 };
    EXPECT_EQ(Measure(On(TypeParam::value), Kind::Unsigned, row, { 4 }, { 1.0 * low }), (Floats{ 0, 1, 2, 3 }));
    EXPECT_EQ(Measure(On(TypeParam::value), Kind::Unsigned, row, { 4 }, { 1.0 * high }), (Floats{ 2, 1, 0, 1 }));
  });
  const Floats row{ -0.0F, NAN, INFINITY, FLT_TRUE_MIN, 0 };
  EXPECT_EQ(Measure(On(TypeParam::value), Kind::Unsigned, row, { 5 }), (Floats{ 0, 1, 2, 1, 0 }));
  EXPECT_EQ(Measure(On(TypeParam::value), Kind::Unsigned, row, { 5 }, { NAN, { 1, 1, 1 }, true }), Floats(5, FLT_MAX));
}

TYPED_TEST(Distance, BadParametersAreRefused)
{
  const auto measure = [](const DistanceOptions & options) {
    return [=] { Measure(On(TypeParam::value), Kind::Unsigned, Bytes(2), { 2 }, options); };
  };
  for (const double bad : { -1.0, 1e-30, 1e30, std::nan("") })
  {
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "spacing", measure({ 0, { bad, 1, 1 } })));
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "background value", measure({ bad })));
  }
}

TYPED_TEST(Distance, CanBeCancelled)
{
  ContextOptions where = On(TypeParam::value);
  where.progress = [](double fraction) { return fraction < 0.5; };
  EXPECT_THROW(Measure(where, Kind::Unsigned, Bytes(8), { 2, 2, 2 }), Cancelled);
}
} // namespace
} // namespace cudaseg::test
