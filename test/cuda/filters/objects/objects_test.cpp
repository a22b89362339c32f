// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/objects/objects.h"

#include "support/filtering.h"

#include <algorithm>
#include <map>
#include <random>

namespace cudaseg::test
{
namespace
{
using Numbers = std::vector<uint64_t>;
using Widths = TypeList<uint8_t, int16_t, uint32_t, uint64_t>;

struct Scene
{
  Shape        shape;
  Connectivity connectivity;
  Numbers      values; ///< From 0 to 3, in stretches of a few voxels.
};

/** Calls `function(scene)` for rows that end within a word and at its end, for each connectivity and two densities. */
template <typename TFunction>
void
ForEachScene(const TFunction & function)
{
  std::mt19937 random(1);
  for (const Shape & shape : { Shape{ 1, 1, 1 }, { 70, 19, 1 }, { 64, 5, 6 }, { 33, 7, 5 }, { 2, 9, 4 } })
  {
    for (const Connectivity connectivity : { Connectivity::Face, Connectivity::Edge, Connectivity::Corner })
    {
      for (const uint32_t percent : { 20, 80 })
      {
        SCOPED_TRACE(testing::Message() << shape.nx << " wide, connectivity " << static_cast<int>(connectivity) << ", "
                                        << percent << '%');
        Scene    scene{ shape, connectivity, Numbers(shape.Count()) };
        uint64_t current = 1;
        for (uint64_t & value : scene.values)
        {
          value = current = random() % 2 == 0 ? current : (random() % 100 < percent ? 1 + random() % 3 : 0);
        }
        function(scene);
      }
    }
  }
}

/** Numbers the connected sets of equal keys other than 0 by flooding them, from 1 in raster order. */
Numbers
Flood(const Scene & scene, const Numbers & keys)
{
  const Shape & shape = scene.shape;
  Numbers       numbers(keys.size());
  uint64_t      count = 0;
  for (int64_t seed = 0; seed < shape.Count(); ++seed)
  {
    if (keys[seed] == 0 || numbers[seed] != 0)
    {
      continue;
    }
    numbers[seed] = ++count;
    for (std::vector<Voxel> open{ VoxelAt(shape, seed) }; !open.empty();)
    {
      const Voxel at = open.back();
      open.pop_back();
      for (int64_t k = 0; k < 27; ++k)
      {
        const Voxel   step = VoxelAt({ 3, 3, 3 }, k);
        const Voxel   to{ ClampIndex(at.x + step.x - 1, shape.nx),
                          ClampIndex(at.y + step.y - 1, shape.ny),
                          ClampIndex(at.z + step.z - 1, shape.nz) };
        const int64_t axes = std::abs(to.x - at.x) + std::abs(to.y - at.y) + std::abs(to.z - at.z);
        const int64_t i = IndexOf(shape, to);
        if (axes <= static_cast<int>(scene.connectivity) && keys[i] == keys[seed] && numbers[i] == 0)
        {
          numbers[i] = count;
          open.push_back(to);
        }
      }
    }
  }
  return numbers;
}

template <typename TFunction>
Numbers
Map(Numbers values, const TFunction & function)
{
  std::transform(values.begin(), values.end(), values.begin(), function);
  return values;
}

Numbers
MaskOf(const Numbers & values)
{
  return Map(values, [](uint64_t value) { return value != 0; });
}

/** For each voxel, how many voxels with its number lie in a rim. */
Numbers
InRim(const Shape & shape, const Numbers & numbers, const RimWidths & rim)
{
  std::map<uint64_t, uint64_t> counts;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    counts[numbers[i]] += std::min(at.x, shape.nx - 1 - at.x) < rim[0] ||
                          std::min(at.y, shape.ny - 1 - at.y) < rim[1] || std::min(at.z, shape.nz - 1 - at.z) < rim[2];
  }
  return Map(numbers, [&](uint64_t number) { return counts[number]; });
}

/** The values, with `replacement` at the voxels whose index is chosen. */
template <typename TChosen>
Numbers
Replaced(Numbers values, uint64_t replacement, const TChosen & isChosen)
{
  for (size_t i = 0; i < values.size(); ++i)
  {
    values[i] = isChosen(i) ? replacement : values[i];
  }
  return values;
}

/** Checks a filter on pixels of each width. If the labels are `sparse`, they are moved to the highest bits. */
template <typename TFilter>
void
ExpectInEachWidth(Backend         backend,
                  const Numbers & input,
                  const Numbers & expected,
                  const TFilter & filter,
                  bool            sparse = false)
{
  ForEachType(Widths{}, [&](auto zero) {
    using T = decltype(zero);
    const auto pixels = [&](const Numbers & values) {
      const Numbers spread = Map(values, [&](uint64_t value) { return value << (sparse ? 8 * sizeof(T) - 2 : 0); });
      return std::vector<T>(spread.begin(), spread.end());
    };
    EXPECT_TRUE(SameBytes(Filtered<T>(On(backend), pixels(input), filter), pixels(expected)));
  });
}

RimWidths
OuterVoxels(const Shape & shape)
{
  return { 1, 1, shape.nz > 1 ? 1 : 0 };
}

CUDASEG_BACKEND_SUITE(WholeObjects);

TYPED_TEST(WholeObjects, LabelsEqualAFlood)
{
  ForEachScene([](const Scene & scene) {
    const Numbers expected = Flood(scene, MaskOf(scene.values));
    const auto    label = [&](Context & context, ConstPixels input, Pixels output) {
      EXPECT_EQ(LabelObjects(context, input, output, scene.shape, scene.connectivity),
                *std::max_element(expected.begin(), expected.end()));
    };
    EXPECT_TRUE(SameBytes(Filtered<uint64_t>(On(TypeParam::value), scene.values, label), expected));
  });
}

TYPED_TEST(WholeObjects, HolesAreTheBackgroundThatMissesTheRim)
{
  ForEachScene([](const Scene & scene) {
    FillHolesOptions options{ scene.connectivity, OuterVoxels(scene.shape) };
    const auto       fill = [&](Context & context, ConstPixels input, Pixels output) {
      FillHoles(context, input, output, scene.shape, options);
    };
    const auto filled = [&](const Numbers & values, uint64_t foreground) {
      const Numbers parts = Flood(scene, Map(values, [&](uint64_t value) { return value != foreground; }));
      const Numbers touching = InRim(scene.shape, parts, options.rim);
      return Replaced(values, foreground, [&](size_t i) { return touching[i] == 0; });
    };
    const Numbers mask = filled(MaskOf(scene.values), 1);
    EXPECT_TRUE(SameBytes(Filtered<uint8_t>(On(TypeParam::value), scene.values, fill), { mask.begin(), mask.end() }));
    options.foreground = 3;
    const Numbers mostlyThrees = Map(scene.values, [](uint64_t value) { return value == 2 ? 3 : value; });
    ExpectInEachWidth(TypeParam::value, mostlyThrees, filled(mostlyThrees, 3), fill);
  });
}

TYPED_TEST(WholeObjects, SmallOnesAreRemovedByEachRule)
{
  ForEachScene([](const Scene & scene) {
    const RimWidths everything{ scene.shape.nx, 0, 0 };
    const auto      expect =
      [&](const Numbers & values, ObjectRule rule, const Numbers & objects, uint64_t size, bool sparse) {
        const Numbers sizes = InRim(scene.shape, objects, everything);
        const auto    remove = [&](Context & context, ConstPixels input, Pixels output) {
          RemoveSmallObjects(context, input, output, scene.shape, { size, scene.connectivity, rule });
        };
        ExpectInEachWidth(
          TypeParam::value, values, Replaced(values, 0, [&](size_t i) { return sizes[i] < size; }), remove, sparse);
      };
    const Numbers mask = MaskOf(scene.values);
    const auto    twos = static_cast<uint64_t>(std::count(scene.values.begin(), scene.values.end(), 2));
    expect(scene.values, ObjectRule::Connected, Flood(scene, mask), 5, false);
    expect(mask, ObjectRule::Automatic, Flood(scene, mask), 5, true);
    expect(mask, ObjectRule::SameLabel, mask, 5, false);
    expect(scene.values, ObjectRule::Automatic, scene.values, twos, true);
    expect(scene.values, ObjectRule::Automatic, scene.values, twos + 1, false);
  });
}

TYPED_TEST(WholeObjects, ThoseInTheRimAreClearedButNotTheirNeighbours)
{
  ForEachScene([](const Scene & scene) {
    for (const auto & [values, rim] :
         { std::pair{ scene.values, OuterVoxels(scene.shape) }, { MaskOf(scene.values), { 3, 0, 0 } } })
    {
      const ClearBorderOptions options{ scene.connectivity, rim };
      const Numbers            touching = InRim(scene.shape, Flood(scene, values), rim);
      const auto               clear = [&](Context & context, ConstPixels input, Pixels output) {
        ClearBorder(context, input, output, scene.shape, options);
      };
      ExpectInEachWidth(
        TypeParam::value, values, Replaced(values, 0, [&](size_t i) { return touching[i] > 0; }), clear, true);
    }
  });
}

TYPED_TEST(WholeObjects, AWrongOutputTypeIsRefused)
{
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "pixel type", [] {
    Filtered<uint16_t>(On(TypeParam::value), Numbers(1), [](Context & context, ConstPixels input, Pixels output) {
      ClearBorder(context, input, output, {}, {});
    });
  }));
}

TEST(CpuWholeObjects, ResultsDoNotDependOnThreadsOrInstructionSets)
{
  const Shape           shape{ 131, 90, 50 };
  std::mt19937          random(2);
  std::vector<uint16_t> labels(shape.Count());
  std::generate(labels.begin(), labels.end(), [&] { return random() % 3 == 0 ? 0 : random() % 4; });
  const auto filter = [&](Context & context, ConstPixels input, Pixels output) {
    const Buffer<uint16_t> cleared(context, shape.Count());
    ClearBorder(context, input, cleared.Data(), shape, { Connectivity::Face });
    RemoveSmallObjects(context, cleared.Data(), output, shape, { 4, Connectivity::Edge, ObjectRule::Connected });
  };
  const auto expected = Filtered<uint16_t>(On(Backend::Cpu, 1), labels, filter);
  ForEachCpuSetUp(
    [&](const ContextOptions & where) { EXPECT_TRUE(SameBytes(Filtered<uint16_t>(where, labels, filter), expected)); });
}
} // namespace
} // namespace cudaseg::test
