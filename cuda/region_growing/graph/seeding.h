// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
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

/** Writes the records of a window's pixels, and stamps those that are left out. */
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
  const Graph graph = round.graph;
  uint32_t *  stamps = round.stamps;
  ForEach(executor, "growing: seed records", window.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Model &  model = graph.model;
    const Voxel    at = VoxelAt(window, i);
    const uint32_t place[3] = { static_cast<uint32_t>(at.x),
                                static_cast<uint32_t>(at.y),
                                static_cast<uint32_t>(at.z + firstSlice) };
    Segment &      segment = graph[static_cast<uint32_t>(i)];
    segment = { 0, 1, graph.blockSlots, { place[0], place[1], place[2] }, { place[0], place[1], place[2] } };
    double * sums = segment.Sums();
    bool     finite = true;
    bool     hasData = false;
    for (int band = 0; band < model.bands; ++band)
    {
      const double value = pixels[i * model.bands + band];
      finite &= value - value == 0; // NOLINT(misc-redundant-expression)
      hasData |= value != noData;
      sums[band] = value;
      sums[model.bands + band] = 0;
    }
    for (int k = 0; model.moments != 0 && k < MomentDoubles; ++k)
    {
      sums[2 * model.bands + k] = k < 3 ? place[k] : 0;
    }
    const double unit[3] = { 1, 1, 1 };
    const double point[6] = {};
    segment.heterogeneity = model.ShapeTerm(1, graph.blockSlots, unit, point);
    stamps[i] = finite && hasData && (mask == nullptr || mask[i] != 0) ? 0 : LeftOut;
  });
}

template <typename TExecutor>
void
SeedEdges(TExecutor        executor,
          const Round &    round,
          const uint32_t * segments,
          const uint32_t * zones,
          const Shape &    window)
{
  ForEach(executor, "growing: seed edges", window.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const Graph & graph = round.graph;
    const Voxel   at = VoxelAt(window, i);
    Edge *        edges = graph.Block(static_cast<uint32_t>(i));
    uint32_t      count = 0;
    const auto    link = [&](bool inside, int64_t j) {
      if (inside && round.stamps[j] != LeftOut && (zones == nullptr || zones[i] == zones[j]))
      {
        const bool given = segments != nullptr && segments[i] != 0 && segments[i] == segments[j];
        edges[count++] = { static_cast<uint32_t>(j), given ? Edge::Inside | 1 : 1 };
      }
    };
    if (round.stamps[i] != LeftOut)
    {
      link(at.z > 0, i - window.Slice());
      link(at.y > 0, i - window.nx);
      link(at.x > 0, i - 1);
      link(at.x + 1 < window.nx, i + 1);
      link(at.y + 1 < window.ny, i + window.nx);
      link(at.z + 1 < window.nz, i + window.Slice());
    }
    for (; count < graph.blockSlots; ++count)
    {
      edges[count] = { 0, 0 };
    }
    graph.nextBlocks[i] = None;
    graph.parents[i] = static_cast<uint32_t>(i);
    round.firstMembers[i] = None;
  });
}
} // namespace cudaseg::region_growing
