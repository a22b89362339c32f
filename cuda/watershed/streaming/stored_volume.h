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

/** What the first pass leaves in scratch: the codes, and the inputs that the job needs again. */
class StoredVolume
{
public:
  StoredVolume(const WatershedJob & job, const Slabs & slabs, const std::string & scratchDirectory);

  /** Reads the source and stores the codes. While one slab is stored, the next is read and computed. Progress runs to
   * `progressEnd`. Returns the slabs in or beside which a plateau has an exit. */
  std::set<int64_t>
  Fill(Context &                context,
       const SlabSource &       source,
       const WatershedOptions & options,
       uint64_t                 graphBytes,
       double                   progressEnd);

  const SliceStore &
  Codes() const
  {
    return m_Codes;
  }
  const std::vector<uint64_t> &
  MarkerValues() const
  {
    return m_MarkerValues;
  }

  /** Loads a slab with its halos, whose codes become Stay. Allocates whatever block is missing. */
  void
  Load(Context & context, int64_t slab, bool withRelief, SlabBlocks & blocks) const;

  /** Asks the operating system to start reading a slab ahead of time. */
  void
  WillLoad(int64_t slab, bool withRelief) const;

private:
  WatershedInput
  Keep(Context & context, const WatershedInput & input, int64_t voxels, SlabBlocks & blocks) const;
  void
  RequireRoomForGraph(uint64_t pits, int64_t slices, uint64_t graphBytes) const;

  WatershedJob              m_Job;
  Slabs                     m_Slabs;
  SliceStore                m_Codes;
  std::optional<SliceStore> m_Relief;
  std::optional<SliceStore> m_Markers;
  std::vector<uint64_t>     m_MarkerValues;
};
} // namespace cudaseg::watershed
