// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/expansion/expansion.h"

#include "support/filtering.h"

#include <cmath>
#include <random>
#include <tuple>

namespace cudaseg::test
{
namespace
{
constexpr double Infinity = std::numeric_limits<double>::infinity();

template <typename T>
std::vector<T>
Expand(const ContextOptions &   where,
       const std::vector<T> &   labels,
       const Shape &            shape,
       const ExpansionOptions & options)
{
  return Filtered<T>(where, labels, [&](Context & context, ConstPixels input, Pixels output) {
    ExpandLabels(context, input, output, shape, options);
  });
}

/** Every voxel against every labelled one. */
std::vector<uint8_t>
Search(const std::vector<uint8_t> & labels, const Shape & shape, const ExpansionOptions & options)
{
  std::vector<uint8_t>                                       result(labels.size());
  std::vector<std::tuple<double, int64_t, int64_t, int64_t>> best(labels.size(), { Infinity, 0, 0, 0 });
  for (int64_t site = 0; site < shape.Count(); ++site)
  {
    const Voxel from = VoxelAt(shape, site);
    for (int64_t i = 0; labels[site] != 0 && i < shape.Count(); ++i)
    {
      const Voxel      at = VoxelAt(shape, i);
      const double     x = static_cast<double>(at.x - from.x) * options.spacing[0];
      const double     y = static_cast<double>(at.y - from.y) * options.spacing[1];
      const double     z = static_cast<double>(at.z - from.z) * options.spacing[2];
      const std::tuple rank{ x * x + y * y + z * z, from.x, from.y, from.z };
      if (std::sqrt(std::get<0>(rank)) <= options.distance && rank < best[i])
      {
        best[i] = rank;
        result[i] = labels[site];
      }
    }
  }
  return result;
}

std::vector<uint8_t>
Specks(const Shape & shape, uint32_t rarity)
{
  std::mt19937         random(rarity);
  std::vector<uint8_t> labels(shape.Count());
  for (uint8_t & label : labels)
  {
    label = static_cast<uint8_t>(random() % rarity == 0 ? random() : 0);
  }
  return labels;
}

CUDASEG_BACKEND_SUITE(Expansion);

TYPED_TEST(Expansion, EqualsTheSearchOfAllLabelsWithItsTies)
{
  for (const Shape & shape : { Shape{ 1, 1, 1 }, { 40, 1, 1 }, { 37, 21, 1 }, { 13, 9, 11 }, { 1, 8, 9 }, { 9, 1, 8 } })
  {
    for (const ExpansionOptions & options :
         { ExpansionOptions{ 0 }, { std::sqrt(5.0) }, { Infinity }, { 3, { 0.5, 1, 1.75 } } })
    {
      for (const uint32_t rarity : { 3, 40, 100000 })
      {
        const auto labels = Specks(shape, rarity);
        EXPECT_TRUE(SameBytes(Expand(On(TypeParam::value), labels, shape, options), Search(labels, shape, options)))
          << shape.nx << " wide, distance " << options.distance << ", rarity " << rarity;
      }
    }
  }
}

TYPED_TEST(Expansion, KeepsTheLabelsOfEachWidth)
{
  ForEachType(TypeList<int16_t, uint32_t, uint64_t>{}, [](auto zero) {
    using T = decltype(zero);
    constexpr T high = T{ 1 } << (8 * sizeof(T) - 2);
    EXPECT_EQ(Expand<T>(On(TypeParam::value), { 0, 0, high, 0, 7, 0 }, { 6 }, {}),
              (std::vector<T>{ 0, high, high, high, 7, 7 }));
  });
}

TYPED_TEST(Expansion, RoundsAsTheCpuDoes)
{
  const Shape            shape{ 23, 17, 12 };
  const ExpansionOptions options{ 3.25, { 0.65, 0.65, 1.3 } };
  const auto             labels = Specks(shape, 60);
  EXPECT_TRUE(SameBytes(Expand(On(TypeParam::value, 7), labels, shape, options),
                        Expand(On(Backend::Cpu, 1), labels, shape, options)));
}

TYPED_TEST(Expansion, BadParametersAreRefused)
{
  const auto where = On(TypeParam::value);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "0 or more", [&] { Expand<uint8_t>(where, { 1 }, {}, { NAN }); }));
  EXPECT_TRUE(
    Fails(ErrorKind::InvalidInput, "spacing", [&] { Expand<uint8_t>(where, { 1 }, {}, { 1, { 1, 0, 1 } }); }));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "integer type", [&] { Expand<float>(where, { 1 }, {}, {}); }));
}
} // namespace
} // namespace cudaseg::test
