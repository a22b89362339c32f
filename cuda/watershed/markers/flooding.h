// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/markers/pinning.h"

#include <limits>

/** The steps that flood a relief from its markers. A basin's water level is the height of the lowest path from its
 * minimum to any marker. Raising each voxel to that level leaves no minimum but the markers. */
namespace cudaseg::watershed
{
/** Heights of any pixel type. Only marked voxels are read, so this costs less than a kernel for each type. */
struct AnyHeights
{
  const void * data;
  ElementType  type;

  template <typename T>
  CUDASEG_HD double
  As(int64_t i) const
  {
    return static_cast<double>(static_cast<const T *>(data)[i]);
  }

  CUDASEG_HD double
  operator[](int64_t i) const
  {
    if (type.isFloat)
    {
      return type.bytes == 4 ? As<float>(i) : As<double>(i);
    }
    if (type.isSigned)
    {
      return type.bytes == 2 ? As<int16_t>(i) : As<int32_t>(i);
    }
    return type.bytes == 1 ? As<uint8_t>(i) : (type.bytes == 2 ? As<uint16_t>(i) : As<uint32_t>(i));
  }
};

/** Lowers each basin's entry to the OrderKey of every marked voxel in it, among the voxels `first` .. `end` - 1. */
template <typename TExecutor, typename TLabel>
void
LowerToMarkers(TExecutor       executor,
               const Terrain & terrain,
               const TLabel *  markers,
               int64_t         first,
               int64_t         end,
               uint64_t *      lowest)
{
  const AnyHeights heights{ terrain.relief.Data(), terrain.relief.Type() };
  const uint32_t * ids = terrain.ids;
  ForEachMarker(executor, "watershed: lowest markers", markers, first, end, [=] CUDASEG_LAMBDA(int64_t i) {
    if (ids[i] != 0)
    {
      Atomic<TExecutor>::Min(lowest + ids[i], OrderKey(heights[i]));
    }
  });
}

/** Implements Operations::Raise. */
template <typename TExecutor, typename T>
void
RaiseToLevels(TExecutor                executor,
              const T *                relief,
              const uint32_t *         ids,
              int64_t                  count,
              const Buffer<uint64_t> & keyBuffer,
              T *                      raised)
{
  using Limits = std::numeric_limits<T>;
  const T          bottom = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
  const Buffer<T>  levelBuffer(executor.context, keyBuffer.Count());
  const uint64_t * keys = keyBuffer.Data();
  T * const        levels = levelBuffer.Data();
  ForEach(executor, "watershed: convert water levels", keyBuffer.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    levels[i] = keys[i] == NoHeight ? bottom : static_cast<T>(ValueOfKey(keys[i]));
  });
  ForEach(executor, "watershed: raise to the water", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const T level = levels[ids[i]];
    raised[i] = relief[i] < level ? level : relief[i];
  });
}
} // namespace cudaseg::watershed
