// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/phases.h"

/** The last stage of the watershed. It replaces each basin's id by its label, and draws any lines between regions. */
namespace cudaseg::watershed
{
template <typename TExecutor, typename TLabel>
void
LookUpLabels(TExecutor executor, const uint32_t * ids, int64_t count, const uint64_t * table, TLabel * labels)
{
  ForEach(executor, "watershed: look up labels", count, [=] CUDASEG_LAMBDA(int64_t i) {
    labels[i] = static_cast<TLabel>(table[ids[i]]);
  });
}

/** Labels of any width, seen as bytes. This avoids a kernel for every pair of a pixel type and a label type. */
template <typename TByte>
struct LabelBytes
{
  TByte * data;
  int64_t width;

  CUDASEG_HD bool
  IsSet(int64_t i) const
  {
    bool any = false;
    for (int64_t k = 0; data != nullptr && k < width; ++k)
    {
      any |= data[i * width + k] != 0;
    }
    return any;
  }

  CUDASEG_HD void
  Clear(int64_t i) const
  {
    for (int64_t k = 0; k < width; ++k)
    {
      data[i * width + k] = 0;
    }
  }
};

/** Implements Operations::DrawLines. A minimum is below all its neighbours in other basins, so no region vanishes. */
template <typename TExecutor, typename T>
void
ClearLines(TExecutor        executor,
           const Terrain &  terrain,
           const T *        relief,
           const uint64_t * table,
           int64_t          first,
           int64_t          end,
           Pixels           output)
{
  const Flow                      grid{ nullptr, terrain.shape, terrain.fullyConnected };
  const uint32_t *                ids = terrain.ids;
  const int64_t                   begin = first * grid.shape.Slice();
  const LabelBytes<const uint8_t> markers{ static_cast<const uint8_t *>(terrain.markers.Data()),
                                           terrain.markers.Type().bytes };
  const LabelBytes<uint8_t>       labels{ static_cast<uint8_t *>(output.Data()), output.Type().bytes };
  ForEach(executor, "watershed: lines", (end - first) * grid.shape.Slice(), [=] CUDASEG_LAMBDA(int64_t item) {
    const int64_t  i = begin + item;
    const uint64_t label = table[ids[i]];
    bool           yields = false;
    grid.ForEachNeighbour(VoxelAt(grid.shape, i), [&](Code, int64_t offset) {
      const uint64_t other = table[ids[i + offset]];
      const bool     lower = offset < 0 ? relief[i + offset] <= relief[i] : relief[i + offset] < relief[i];
      const bool     differs = (other != label) & (other != 0);
      yields |= differs & lower;
      if (markers.data != nullptr && differs)
      {
        yields |= markers.IsSet(i + offset);
      }
    });
    if (yields && !markers.IsSet(i))
    {
      labels.Clear(item);
    }
  });
}
} // namespace cudaseg::watershed
