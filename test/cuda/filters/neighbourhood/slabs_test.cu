// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/tiles.cuh"
#include "support/backends.h"

// The filters cut only work that would take the emulator minutes, so the cutting is tested by itself.
namespace cudaseg::neighbourhood
{
namespace
{
/** For each slab: its corner's y and z, its ny and nz, and its first output. */
using Slabs = std::vector<std::array<int64_t, 5>>;

Slabs
SlabsOf(const Window & window, const Shape & tile, int64_t voxels)
{
  Context context(test::On(Backend::Cuda));
  Slabs   slabs;
  ForEachSlab(Gpu{ context }, window, tile, voxels, [&](const Window & slab, int64_t first) {
    slabs.push_back({ slab.corner.y, slab.corner.z, slab.size.ny, slab.size.nz, first });
  });
  return slabs;
}

TEST(NeighbourhoodSlabs, CoverAWindowInWholeTiles)
{
  EXPECT_EQ(SlabsOf({ { 20, 20, 20 }, { 1, 2, 3 }, { 10, 5, 9 } }, { 32, 8, 4 }, 150),
            (Slabs{ { 2, 3, 5, 4, 0 }, { 2, 7, 5, 4, 200 }, { 2, 11, 5, 1, 400 } }));
  EXPECT_EQ(SlabsOf({ { 20, 20, 20 }, { 1, 2, 3 }, { 10, 11, 1 } }, { 32, 8, 1 }, 1),
            (Slabs{ { 2, 3, 8, 1, 0 }, { 10, 3, 3, 1, 80 } }));
}
} // namespace
} // namespace cudaseg::neighbourhood
