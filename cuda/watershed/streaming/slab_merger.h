// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/merging/merger.h"
#include "watershed/streaming/lake_sweep.h"
#include "watershed/streaming/slab_spread.h"

namespace cudaseg::watershed
{
/** Gives every basin a value, from the slabs' parts of the graph: its label, or its water level. */
class SlabMerger
{
public:
  SlabMerger(const Slabs & slabs, uint64_t basins, ElementType heights, const std::string & scratchDirectory);

  /** Call this for each slab, in any order. */
  void
  Add(int64_t slab, const SlabGraph & part)
  {
    m_Parts.Put(slab, part);
  }

  /** Finds the labels of a run in memory. Beside one slab's part, it holds a few bits a basin and the lakes that
   * wait. For a number of regions it holds as many passes. Throws GraphTooLarge if any of that exceeds `bytes`. */
  LabelCount
  Merge(Context & context, const Labelling & labelling, uint64_t bytes);

  /** Finds the water levels, as OrderKeys, if the parts were built with markers. */
  void
  FindWaterLevels(Context & context);

  /** Replaces some of a slab's basins by the values that were last found. */
  void
  LookUp(int64_t slab, uint64_t * table, size_t count) const;

private:
  /** For each of a slab's basins, the first basin of its region so far, or 0 if that is dropped. */
  std::vector<uint64_t>
  RegionsOf(int64_t slab) const;
  /** `merges` has a flag for each pass of the parts, to which this adds. */
  void
  MergeMinor(Context & context, LakeSweep::Rule rule, bool drops, std::vector<bool> & merges, uint64_t bytes);
  /** Flags the passes of the lowest rank in `merges`, until only the labelling's number of the `regions` are left. */
  void
  MergeDownTo(Context & context, uint64_t regions, const Labelling & labelling, std::vector<bool> & merges);
  /** The regions become the connected components of the flagged passes, and each takes its least basin as its name. A
   * component in which `names` gives a basin the name 0 is dropped. */
  void
  NameRegions(Context &                                             context,
              const std::vector<bool> &                             merges,
              const std::function<std::vector<uint64_t>(int64_t)> & names);
  /** Returns the number of regions. */
  uint64_t
  NumberRegions(Context & context);
  uint64_t
  NumberOf(uint64_t region) const;

  /** Says for 32 basins which are the first of a region. */
  struct Firsts
  {
    uint32_t flags;
    uint32_t before; ///< The number of such basins before these.
  };

  uint64_t                    m_Basins;
  ElementType                 m_Heights;
  std::string                 m_ScratchDirectory;
  SlabGraphStore              m_Parts;
  std::unique_ptr<SlabSpread> m_Values; ///< Water levels or regions. It is null while each basin is a region.
  std::vector<Firsts>         m_Firsts; ///< It is empty for water levels.
};
} // namespace cudaseg::watershed
