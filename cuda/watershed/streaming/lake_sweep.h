// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/streaming/slab_graph.h"

namespace cudaseg::watershed
{
/** Decides over which passes regions merge, by a level or by a minimum size, with one slab's part of the graph in
 * memory.
 *
 * Either rule merges over a pass of the forest exactly if one of the two lakes that meet there is minor, which means
 * shallow or small. A lake is open if it has a region that the next slab has too. Later slabs can only make an open
 * lake deeper and larger, and cannot change any other. So most passes are decided at once, and the rest are carried on
 * to the next slab. docs/internals/proofs.md has the argument. */
class LakeSweep
{
public:
  struct Rule
  {
    std::function<bool(const BasinMeasures & lake, uint64_t height)> isMinor;
    /** Whether a minor lake can be added to a region at once, without making any lake at a lower pass less minor. */
    bool absorbsEarly;
    /** Is told the number of a pass that merges. Passes are numbered from 0 in the order in which they are added. */
    std::function<void(uint64_t pass)> merge;
    /** Optional. It is told a region of each minor lake that has no neighbour. */
    std::function<void(uint64_t region)> isolate;
  };

  explicit LakeSweep(Rule rule)
    : m_Rule(std::move(rule))
  {}

  /** Call this for each slab, in rising order. `regions` has the region of each of the part's basins, and `next` has
   * those of the next slab, sorted. */
  void
  Add(SlabGraph part, std::vector<uint64_t> regions, const std::vector<uint64_t> & next);

  /** The number of lakes that are carried although no later slab has them. */
  size_t
  Waiting() const
  {
    return m_Waiting;
  }

private:
  struct Edge
  {
    Pass     pass; ///< With the volume's numbers of its basins, by which passes are ordered.
    uint32_t a;
    uint32_t b;
    uint64_t number;
  };

  /** Regions, and the passes between them, lowest first. A lake that waits stands as one region. */
  struct Graph
  {
    std::vector<uint64_t>      regions;
    std::vector<BasinMeasures> measures;
    std::vector<Edge>          edges;
  };

  Graph
  JoinWithCarried(SlabGraph part, std::vector<uint64_t> regions);
  /** Keeps the regions that are flagged, and all the edges, for the next slab. */
  void
  Carry(const Graph & graph, const std::vector<uint8_t> & isCarried);

  Rule     m_Rule;
  Graph    m_Carried;
  uint64_t m_Passes = 0;
  size_t   m_Waiting = 0;
};
} // namespace cudaseg::watershed
