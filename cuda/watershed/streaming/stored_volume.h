// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/operations.h"
#include "watershed/streaming/streamed.h"
#include "watershed/streaming/slabs.h"
#include "runtime/scratch_stores.h"

#include <set>

/** The first stage of the streamed watershed reads the source once, and keeps the directions in scratch files. */
namespace cudaseg::watershed
{
/** Memory for a slab's codes and inputs. A block that is not needed is empty. */
struct SlabBlocks
{
  Block codes;
  Block relief;
  Block mask;
  Block markers;
};

/** What the pool caches counts against the budget. Beside a device, the host has room for the pieces on their way to
 * scratch. */
inline void
TrimPool(const Context & context)
{
  TrimHostPool(context.OnDevice() ? size_t{ 64 } << 20 : 0);
}

/** What the first pass leaves in scratch: the codes, and the inputs that the job needs again. */
class StoredVolume
{
public:
  StoredVolume(const WatershedJob & job, const std::string & scratchDirectory);

  /** Reads the source and stores the codes. While one slab is stored, the next is read and computed. Progress runs to
   * `progressEnd`. Returns the slabs in or beside which a plateau has an exit. */
  std::set<int64_t>
  Fill(Context &                context,
       const Slabs &            slabs,
       const SlabSource &       source,
       const WatershedOptions & options,
       double                   progressEnd);

  const SliceStore &
  Codes() const
  {
    return m_Codes;
  }
  /** Those of a flooded job. Before flooding, markers play no part in the basins, and there are none. */
  const std::vector<uint64_t> &
  MarkerValues() const
  {
    return m_MarkerValues;
  }

  /** Loads a slab with its halos, whose codes become Stay. Allocates whatever block is missing. */
  void
  Load(Context & context, const Slabs & slabs, int64_t slab, bool withRelief, SlabBlocks & blocks) const;

  /** Asks the operating system to start reading a slab ahead of time. */
  void
  WillLoad(const Slabs & slabs, int64_t slab, bool withRelief) const;

  /** The second stage's source for a job with markers. It reads the flooded relief from a store, and the mask and the
   * markers from this volume. Both must outlive it, and so must the context. */
  SlabSource
  FloodedSource(Context & context, const SliceStore & flooded) const;

private:
  WatershedJob              m_Job;
  Shape                     m_Shape;
  SliceStore                m_Codes;
  std::optional<SliceStore> m_Relief;
  std::optional<SliceStore> m_Mask;
  std::optional<SliceStore> m_Markers;
  std::vector<uint64_t>     m_MarkerValues;
};
} // namespace cudaseg::watershed
