// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "region_growing/graph/tiling.h"
#include "region_growing/grower.h"

/** The first stage of region growing. It builds the starting graph, in which every pixel is a segment of its own. */
namespace cudaseg::region_growing
{
/** The no-data value as a pixel of type T holds it, or NaN if none can. */
template <typename T>
double
NoDataIn(const std::optional<double> & noData)
{
  const double value = noData.value_or(std::numeric_limits<double>::quiet_NaN());
  return std::is_same_v<T, float> ? static_cast<float>(value) : value;
}

/** Whether a pixel is finite in every band, and is not no-data in all. */
template <typename T>
CUDASEG_HD bool
IsPresent(const T * pixel, int64_t bands, double noData)
{
  bool isFinite = true;
  bool hasData = false;
  for (int64_t band = 0; band < bands; ++band)
  {
    const double value = pixel[band];
    isFinite &= !std::is_floating_point_v<T> || value - value == 0; // NOLINT(misc-redundant-expression)
    hasData |= value != noData;
  }
  return isFinite && hasData;
}

/** Writes the records of a window's pixels, and their parents. */
template <typename TExecutor, typename T>
void
SeedRecords(TExecutor       executor,
            const Round &   round,
            const T *       pixels,
            const uint8_t * mask,
            const Shape &   window,
            int64_t         firstSlice,
            double          noData)
{
  const Graph    graph = round.graph;
  const uint32_t faces = graph.model.volumetric != 0 ? 6 : 4;
  ForEach(executor, "growing: seed records", window.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Model &  model = graph.model;
    const Voxel    at = VoxelAt(window, i);
    const uint32_t place[3] = { static_cast<uint32_t>(at.x),
                                static_cast<uint32_t>(at.y),
                                static_cast<uint32_t>(at.z + firstSlice) };
    Segment &      segment = graph[static_cast<uint32_t>(i)];
    segment = { 0, 1, faces, { place[0], place[1], place[2] }, { place[0], place[1], place[2] } };
    double * sums = segment.Sums();
    for (int band = 0; band < model.bands; ++band)
    {
      sums[band] = pixels[i * model.bands + band];
      sums[model.bands + band] = 0;
    }
    sums[2 * model.bands] = 0;
    for (int k = 0; model.moments != 0 && k < MomentDoubles; ++k)
    {
      sums[2 * model.bands + k] = k < 3 ? place[k] : 0;
    }
    const double unit[3] = { 1, 1, 1 };
    const double point[6] = {};
    segment.heterogeneity = model.ShapeTerm(1, faces, unit, point);
    graph.parents[i] = IsPresent(pixels + i * model.bands, model.bands, noData) && (mask == nullptr || mask[i] != 0)
                         ? static_cast<uint32_t>(i)
                         : None;
    round.firstMembers[i] = None;
  });
}

/** A place whose two pixels are not neighbours gets an edge of length 0. */
template <typename TExecutor>
void
SeedEdges(TExecutor           executor,
          const Graph &       graph,
          const uint32_t *    segments,
          const uint32_t *    zones,
          const PixelTiling & tiling)
{
  ForEach(executor, "growing: seed edges", tiling.window.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Shape & window = tiling.window;
    const Voxel   at = VoxelAt(window, i);
    int64_t       tileNumber = 0;
    Tile          tile{};
    Edge *        edge = graph.edges + tiling.PlaceOf(at, tileNumber, tile);
    if (tileNumber >= 0)
    {
      graph.tiles[tileNumber] = tile;
    }
    const auto link = [&](bool inside, int64_t step) {
      const int64_t j = inside ? i + step : i;
      const bool    touches =
        inside && graph.parents[i] != None && graph.parents[j] != None && (zones == nullptr || zones[i] == zones[j]);
      const bool given = segments != nullptr && segments[i] != 0 && segments[i] == segments[j];
      *edge++ = { static_cast<uint32_t>(i), static_cast<uint32_t>(j), touches ? (given ? Flag | 1 : 1) : 0, Closed };
    };
    link(at.x + 1 < window.nx, 1);
    if (window.ny > 1)
    {
      link(at.y + 1 < window.ny, window.nx);
    }
    link(at.z + 1 < window.nz, window.Slice());
  });
}
} // namespace cudaseg::region_growing
