// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/morphology/morphology.h"

#include "support/backends.h"
#include "support/elements.h"
#include "support/reliefs.h"

#include <algorithm>
#include <cmath>
#include <variant>

namespace cudaseg::test
{
namespace
{
constexpr Morphology Erode = Morphology::Erode;
constexpr Morphology Dilate = Morphology::Dilate;
using Bytes = std::vector<uint8_t>;

/** A boundary value for grey morphology, or the options of the binary kind. */
using Settings = std::variant<double, BinaryMorphologyOptions>;

struct Case
{
  Shape              shape;
  StructuringElement element;
};

/** Both images start one pixel into their buffers, so that they are not aligned for vectors. */
template <typename T>
std::vector<T>
Apply(const ContextOptions & where,
      Morphology             operation,
      const std::vector<T> & image,
      const Case &           on,
      const Settings &       settings)
{
  Context         context(where);
  const Buffer<T> input(context, on.shape.Count() + 1);
  const Buffer<T> output(context, on.shape.Count() + 1);
  context.CopyIn(input.Data() + 1, image.data(), image.size() * sizeof(T));
  if (const double * boundary = std::get_if<double>(&settings))
  {
    GreyMorphology(context, operation, input.Data() + 1, output.Data() + 1, on.shape, on.element, *boundary);
  }
  else
  {
    BinaryMorphology(
      context, operation, input.Data() + 1, output.Data() + 1, on.shape, on.element, std::get<1>(settings));
  }
  std::vector<T> result(image.size());
  context.CopyOut(result.data(), output.Data() + 1, result.size() * sizeof(T));
  return result;
}

/** Every voxel against every cell. `sign` is -1 to reflect the element. */
std::vector<double>
Extremes(Morphology operation, const std::vector<double> & image, const Case & on, double boundary, int sign)
{
  const Shape &       shape = on.shape;
  const Shape &       size = on.element.size;
  std::vector<double> result(image.size(), operation == Erode ? INFINITY : -INFINITY);
  for (int64_t cell = 0; cell < size.Count(); ++cell)
  {
    const Voxel k = VoxelAt(size, cell);
    for (int64_t row = 0; row < shape.Rows() && on.element.cells[cell] != 0; ++row)
    {
      const int64_t y = row % shape.ny + sign * (k.y - size.ny / 2);
      const int64_t z = row / shape.ny + sign * (k.z - size.nz / 2);
      const bool    inside = y >= 0 && y < shape.ny && z >= 0 && z < shape.nz;
      for (int64_t i = 0, x = sign * (k.x - size.nx / 2); i < shape.nx; ++i, ++x)
      {
        const double value = inside && x >= 0 && x < shape.nx ? image[IndexOf(shape, { x, y, z })] : boundary;
        double &     best = result[row * shape.nx + i];
        best = operation == Erode ? std::min(best, value) : std::max(best, value);
      }
    }
  }
  return result;
}

/** Between them they take every path: one piece and many, lines whole and sparse, several tiles along each axis. */
std::vector<Case>
Cases()
{
  return { { { 37, 19, 6 }, Ball({ 3, 3, 3 }) },
           { { 35, 35, 14 }, Box({ 3, 3, 3 }) },
           { { 33, 5, 27 }, Ball({ 7, 3, 5 }) },
           { { 20, 9, 5 }, Ball({ 15, 15, 15 }) },
           { { 20, 9, 3 }, Ball({ 13, 13, 13 }) },
           { { 20, 9, 3 }, Box({ 11, 11, 11 }) },
           { { 70, 40 }, Ball({ 37, 21, 1 }) },
           { { 64, 11, 7 }, Speckle({ 5, 7, 3 }, 40) },
           { { 40, 9, 4 }, Speckle({ 71, 5, 11 }, 1) },
           { { 1100, 3 }, Speckle({ 9, 3, 3 }, 70) },
           { { 30, 27, 4 }, Box({ 23, 13, 3 }) },
           { { 700, 2 }, Box({ 601, 1, 1 }) },
           { { 2, 90, 2 }, Box({ 1, 45, 1 }) },
           { { 2, 530 }, Box({ 1, 13, 1 }) },
           { { 27, 20, 9 }, Box({ 1, 1, 7 }) },
           { { 3, 9 }, CornerBox({ 1, 31, 1 }, { 1, 6, 1 }) },
           { { 2, 2, 90 }, CornerBox({ 1, 1, 83 }, { 1, 1, 50 }) },
           { { 90, 6, 5 }, CornerBox({ 101, 5, 5 }, { 45, 2, 1 }) },
           { { 5, 4, 3 }, CornerBox({ 15, 3, 3 }, { 1, 1, 1 }) },
           { { 5, 4, 3 }, Box({}) },
           { {}, Ball({ 5, 5, 5 }) } };
}

/** Noise over most of the type's range, whose extremes are rare enough to show how far an element reaches. */
template <typename T>
std::vector<T>
Peaks(const Shape & shape)
{
  const double   low = std::is_floating_point_v<T> ? -1e30 : std::numeric_limits<T>::lowest();
  const double   high = std::is_floating_point_v<T> ? 1e30 : std::numeric_limits<T>::max();
  std::vector<T> image;
  for (const double noise : Noise<double>(shape, 20001, 1, -10000))
  {
    image.push_back(static_cast<T>(low + (high - low) * (std::pow(noise / 10000, 31) + 1) / 2));
  }
  return image;
}

CUDASEG_BACKEND_SUITE(Morphologies);

TYPED_TEST(Morphologies, LiteralRows)
{
  const auto where = On(TypeParam::value);
  const Case ahead{ { 6 }, { { 3 }, { 0, 1, 1 } } };
  EXPECT_EQ(Apply(where, Dilate, Bytes{ 1, 2, 9, 3, 0, 4 }, ahead, 7.0), (Bytes{ 2, 9, 9, 3, 4, 7 }));
  EXPECT_EQ(Apply(where, Erode, Bytes{ 1, 2, 9, 3, 0, 4 }, ahead, 7.0), (Bytes{ 1, 2, 3, 0, 0, 4 }));
  const Bytes labels{ 5, 5, 0, 2, 5, 2 };
  EXPECT_EQ(Apply(where, Dilate, labels, ahead, BinaryMorphologyOptions{ 5, 8 }), (Bytes{ 5, 5, 5, 2, 5, 5 }));
  EXPECT_EQ(Apply(where, Erode, labels, ahead, BinaryMorphologyOptions{ 5, 8 }), (Bytes{ 8, 5, 0, 2, 8, 2 }));
  EXPECT_EQ(Apply(where, Erode, labels, ahead, BinaryMorphologyOptions{ 5, 8, true }), (Bytes{ 5, 5, 0, 2, 8, 2 }));
}

TYPED_TEST(Morphologies, GreyEqualsTheSearchOfAllCells)
{
  int turn = 0;
  ForEachType(PixelTypes{}, [&](auto zero) {
    using T = decltype(zero);
    ++turn;
    for (const Case & on : Cases())
    {
      SCOPED_TRACE(++turn);
      const std::vector<T> image = Peaks<T>(on.shape);
      const Morphology     operation = turn % 2 == 0 ? Erode : Dilate;
      const double neutral = operation == Erode ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
      const double boundary = turn % 3 == 0 ? image[0] : neutral;
      const auto   expected = Extremes(operation, { image.begin(), image.end() }, on, boundary, 1);
      ASSERT_TRUE(
        SameBytes(Apply(On(TypeParam::value), operation, image, on, boundary), { expected.begin(), expected.end() }));
    }
  });
}

TEST(CpuMorphologies, SmallElementsOnLongRowsEqualTheSearchOfAllCells)
{
  const Shape shape{ 301, 4, 3 };
  int         turn = 0;
  ForEachType(PixelTypes{}, [&](auto zero) {
    using T = decltype(zero);
    const std::vector<T> image = Peaks<T>(shape);
    for (const StructuringElement & element : { Box({ 3, 3, 1 }),
                                                Box({ 5, 1, 5 }),
                                                CornerBox({ 7, 5, 3 }, { 2, 2, 1 }),
                                                Box({ 1, 3, 1 }),
                                                Speckle({ 5, 3, 3 }, 10) })
    {
      const Case       on{ shape, element };
      const Morphology operation = ++turn % 2 == 0 ? Erode : Dilate;
      const double     boundary = image[turn];
      const auto       expected = Extremes(operation, { image.begin(), image.end() }, on, boundary, 1);
      ForEachCpuSetUp([&](const ContextOptions & where) {
        EXPECT_TRUE(SameBytes(Apply(where, operation, image, on, boundary), { expected.begin(), expected.end() }))
          << turn;
      });
    }
  });
}

TYPED_TEST(Morphologies, BinaryEqualsTheSearchOfAllCells)
{
  std::vector<Case> cases = Cases();
  cases.push_back({ { 5, 4 }, CornerBox({ 3, 3 }, { 0, 0 }) });
  cases.push_back({ { 130, 50, 21 }, Speckle({ 3, 3, 3 }, 50) });
  for (const Case & on : cases)
  {
    for (int variant = 0; variant < 4; ++variant)
    {
      // About one voxel in each window is of the kind that spreads.
      const Morphology operation = variant % 2 == 0 ? Erode : Dilate;
      const auto       cells = static_cast<uint32_t>(std::count(on.element.cells.begin(), on.element.cells.end(), 1));
      const auto       noise = Noise<uint32_t>(on.shape, std::min<int64_t>(cells, on.shape.Count()) + 2, variant);
      Bytes            image;
      std::vector<double> isForeground;
      for (const uint32_t value : noise)
      {
        isForeground.push_back((value == 0) == (operation == Dilate));
        image.push_back(isForeground.back() != 0 ? 200 : image.size() % 3);
      }
      const bool                toForeground = variant >= 2;
      const std::vector<double> result = Extremes(operation, isForeground, on, toForeground, -1);
      Bytes                     expected;
      for (size_t i = 0; i < image.size(); ++i)
      {
        expected.push_back(result[i] > 0 ? 200 : (image[i] == 200 ? 9 : image[i]));
      }
      const BinaryMorphologyOptions options{ 200, 9, toForeground };
      ASSERT_TRUE(SameBytes(Apply(On(TypeParam::value), operation, image, on, options), expected))
        << cells << " cells, variant " << variant;
    }
  }
}

TYPED_TEST(Morphologies, NaNIsPassedOverAndMinusZeroIsBelowZero)
{
  const std::vector<float> row{ -0.0F, 0, NAN, -NAN, NAN, -INFINITY, INFINITY };
  const Case               pair{ { 7 }, { { 3 }, { 0, 1, 1 } } };
  for (const Morphology operation : { Erode, Dilate })
  {
    std::vector<float> result = Apply(On(TypeParam::value), operation, row, pair, std::nan(""));
    EXPECT_TRUE(std::isnan(result[2]) && std::isnan(result[3]));
    result[2] = result[3] = 1;
    const float sign = operation == Erode ? -1 : 1;
    EXPECT_TRUE(SameBytes(result, { sign * 0, 0, 1, 1, -INFINITY, sign * INFINITY, INFINITY }));
  }
}

TYPED_TEST(Morphologies, BytesAreTheSameEverywhere)
{
  ForEachType(PixelTypes{}, [](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    const decltype(zero) values[] = { Limits::lowest(), Limits::max(), 0, 1, Limits::infinity(), Limits::quiet_NaN() };
    for (const Case & on : { Case{ { 77, 35, 14 }, Speckle({ 3, 3, 3 }, 15) },
                             Case{ { 77, 9, 2 }, Box({ 1, 7, 1 }) },
                             Case{ { 3, 70 }, Speckle({ 5, 5 }, 50) } })
    {
      std::vector<decltype(zero)> image;
      for (const int pick : Noise<int>(on.shape, 12, 2))
      {
        image.push_back(pick >= 6 && !Limits::is_integer ? -values[pick % 6] : values[pick % 6]);
      }
      for (const Settings & settings : { Settings(1.0), Settings(BinaryMorphologyOptions{ 0, Limits::lowest() }) })
      {
        const Morphology operation = on.shape.nz == 1 ? Erode : Dilate;
        const auto       expected = Apply(On(TypeParam::value), operation, image, on, settings);
        ForEachCpuSetUp([&](const ContextOptions & where) {
          EXPECT_TRUE(SameBytes(Apply(where, operation, image, on, settings), expected));
        });
      }
    }
  });
}

TYPED_TEST(Morphologies, BadParametersAreRefused)
{
  const auto fails = [](const char * text, const StructuringElement & element, const Settings & settings) {
    return Fails(ErrorKind::InvalidInput, text, [&] {
      Apply(On(TypeParam::value), Erode, Bytes(2), { { 2 }, element }, settings);
    });
  };
  EXPECT_TRUE(fails("empty", { { 3 }, { 0, 0, 0 } }, 0.0));
  EXPECT_TRUE(fails("odd sides", Box({ 2 }), 0.0));
  EXPECT_TRUE(fails("each cell", { { 3, 3 }, { 1, 1, 1 } }, BinaryMorphologyOptions{}));
  EXPECT_TRUE(fails("boundary value", Box({ 3 }), 256.0));
  EXPECT_TRUE(fails("foreground value", Box({ 3 }), BinaryMorphologyOptions{ 0.5 }));
}

TYPED_TEST(Morphologies, CanBeCancelled)
{
  ContextOptions where = On(TypeParam::value);
  where.progress = [](double fraction) { return fraction < 0.3; };
  EXPECT_THROW(Apply(where, Erode, Bytes(4), { { 2, 2 }, Box({ 31, 31 }) }, 0.0), Cancelled);
  EXPECT_THROW(Apply(where, Erode, Bytes(4), { { 2, 2 }, Box({ 3, 3 }) }, BinaryMorphologyOptions{}), Cancelled);
}
} // namespace
} // namespace cudaseg::test
