// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/budget.h"

#include <functional>
#include <memory>

namespace cudaseg
{
struct SlabSource
{
  /** Gives slices `first` .. `end` - 1 of Squeezed(shape), in the context's memory, valid until it is next called. */
  std::function<WatershedInput(int64_t first, int64_t end)> read;

  /** If given, it is called when the last slab is no longer needed. */
  std::function<void()> release = {};
};

/** The watershed of a volume that need not fit in memory, with the labels of Watershed and Basins for any slabs.
 *
 * It asks the source for each slab once, in rising order, with two slices of margin. From then on it works from private
 * scratch files, which hold a byte a voxel, tables for the seams, and the relief, the markers and the graph if the job
 * needs them. With markers it finds the basins twice: first for their water levels, and then on the flooded relief.
 * If writing labels fails, it may be tried again, with another context too. After any other failure it can only be
 * destroyed. */
class StreamedBasins
{
public:
  /** Where a slab has too many basins for the plan, it goes on with thinner slabs. It throws GraphTooLarge if one slice
   * has too many. */
  StreamedBasins(Context &                context,
                 const SlabSource &       source,
                 const WatershedJob &     job,
                 const WatershedOptions & options,
                 const SlabPlan &         plan,
                 const std::string &      scratchDirectory = "");
  ~StreamedBasins();
  StreamedBasins(const StreamedBasins &) = delete;
  StreamedBasins &
  operator=(const StreamedBasins &) = delete;

  /** Whether the job allows a labelling. */
  bool
  Allows(const Labelling & labelling) const;

  /** Decides the labels that Write gives. It reads no voxels. It may throw GraphTooLarge. */
  LabelCount
  Choose(Context & context, const Labelling & labelling);

  /** The labels of any slices, into host memory. The last slab is kept for the next call. */
  void
  Write(Context & context, int64_t first, int64_t end, Pixels labels);

  /** How many times a slab was searched to split plateaus. */
  int64_t
  PlateauVisits() const;

private:
  class Implementation;
  std::unique_ptr<Implementation> m_Implementation;
};
} // namespace cudaseg
