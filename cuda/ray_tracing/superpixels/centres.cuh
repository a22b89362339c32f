// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/launch.cuh"
#include "ray_tracing/superpixels/clusters.h"

/** The GPU's way to move the centres. Some lanes of a warp gather the sums of a cluster, so there is no atomic
 * operation. */
namespace cudaseg::ray_tracing
{
inline constexpr int LanesPerCluster = 16;

/** It sums `TGroup` traits in each pass over the members. Every lane of a warp takes part in the shuffles. */
template <int TGroup>
__global__ void
MoveCentresKernel(Clusters all, RowSample sample, bool haveChosen)
{
  const Picture & picture = all.picture;
  const int64_t   number = GlobalThread() / LanesPerCluster;
  const auto      cluster = static_cast<int32_t>(Min<int64_t>(number, all.Count() - 1));
  const auto      lane = static_cast<int32_t>(threadIdx.x % LanesPerCluster);
  const Members   members = all.MembersOf(cluster, haveChosen);
  const auto      total = [](int64_t value) {
    for (int distance = LanesPerCluster / 2; distance > 0; distance /= 2)
    {
      value += __shfl_xor_sync(FullWarp, value, distance);
    }
    return value;
  };

  for (int first = 0; first < all.traitCount; first += TGroup)
  {
    int64_t count = 0;
    int64_t sums[Clusters::Coordinates + TGroup] = {};
    for (int32_t z = members.begin.z; z < members.end.z; ++z)
    {
      // A lane's share of one slice cannot overflow 32 bits.
      int32_t       inSlice = 0;
      int32_t       sliceSums[Clusters::Coordinates + TGroup] = {};
      const int32_t top = sample.First(members.begin.y, z);
      for (int32_t x = members.begin.x + lane; x < members.end.x; x += LanesPerCluster)
      {
        for (int32_t y = top; y < members.end.y; y += sample.stride)
        {
          const int32_t at = picture.grid.At(x, y, z);
          if (picture.owners[at] != members.owner)
          {
            continue;
          }
          ++inSlice;
          sliceSums[0] += x - members.corner.x;
          sliceSums[1] += y - members.corner.y;
          sliceSums[2] += z - members.corner.z;
#pragma unroll
          for (int i = 0; i < TGroup; ++i)
          {
            sliceSums[Clusters::Coordinates + i] += all.Trait(Min(first + i, all.traitCount - 1))[at];
          }
        }
      }
      count += inSlice;
#pragma unroll
      for (int i = 0; i < Clusters::Coordinates + TGroup; ++i)
      {
        sums[i] += sliceSums[i];
      }
    }

    // Each of the first lanes writes one part of the centre.
    count = total(count);
    int64_t ownSum = 0;
#pragma unroll
    for (int i = 0; i < Clusters::Coordinates + TGroup; ++i)
    {
      const int64_t sum = total(sums[i]);
      ownSum = i == lane ? sum : ownSum;
    }
    const int  part = lane < Clusters::Coordinates ? lane : lane + first;
    const bool hasPart = lane < Clusters::Coordinates + Min(TGroup, all.traitCount - first);
    if (number == cluster && count != 0 && hasPart)
    {
      all.CentreOf(cluster)[part] = all.MeanOf(part, ownSum, count);
    }
    if (number == cluster && count == 0 && lane == 0)
    {
      all.Restart(cluster, members, haveChosen);
    }
  }
}
} // namespace cudaseg::ray_tracing
