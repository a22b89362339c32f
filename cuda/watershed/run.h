// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/basins.h"
#include "watershed/streaming/streamed.h"

namespace cudaseg
{
struct WatershedRequest
{
  WatershedJob     job; ///< Its SetLabelling is called with the labelling.
  WatershedOptions options;
  Labelling        labelling;

  uint64_t    memoryBudget = uint64_t{ 1 } << 60U; ///< By default there is no limit.
  int64_t     slabDepth = 0;                       ///< Anything but 0 streams, whatever the budget.
  std::string scratchDirectory;

  /** For one voxel of the inputs that are not in memory already. */
  uint64_t pulledBytes = 0;
};

/** The least budget with which the volume is not streamed. */
uint64_t
WholeBudget(const WatershedRequest & request);

/** The least budget that a request can have, before the size of its graph is known. */
uint64_t
LeastBudget(const WatershedRequest & request, bool onDevice = false);

/** Chooses between the watershed in memory and in slabs, and keeps what a change of labelling can use again. */
class WatershedRun
{
public:
  /** Call it before each use. Nothing but the labelling and the label type may have changed since Forget, or the
   * markers since ForgetMarkers. The context says which device's memory counts. Throws BudgetError if neither way fits.
   */
  void
  Plan(const Context & context, const WatershedRequest & request);

  bool
  Streams() const
  {
    return m_Streams;
  }

  /** For a plan that does not stream. If the graph turns out too large for that, it works in slabs after all. */
  LabelCount
  Segment(Context & context, const WatershedInput & input, Pixels labels);

  /** For a plan that streams: runs the passes over the whole volume, unless they are kept. */
  LabelCount
  SegmentInSlabs(Context & context, const SlabSource & source);

  /** Writes labels as StreamedBasins::Write does. SegmentInSlabs must have run. */
  void
  Write(Context & context, int64_t first, int64_t end, Pixels labels)
  {
    m_Streamed->Write(context, first, end, labels);
  }

  /** The depth of the slabs that SegmentInSlabs last used. */
  int64_t
  SlabDepth() const
  {
    return m_SlabDepth;
  }

  /** Whether Write can give labels. */
  bool
  HasSlabs() const
  {
    return m_Streamed != nullptr;
  }

  /** After a graph was refused: a budget that streams the volume and has room for the graph, or 0 if there is none. It
   * can be less than the refusal's, and then some budgets between the two fail because they are spent on holding the
   * volume. */
  uint64_t
  StreamingBudget() const
  {
    return m_StreamingBudget;
  }

  /** Whether the basins are in memory, where they do not depend on the markers. */
  bool
  HoldsBasins() const
  {
    return m_Basins.has_value();
  }

  /** Frees what depends on the markers. */
  void
  ForgetMarkers();

  /** Frees the memory and the scratch files. */
  void
  Forget();

private:
  /** Writes all the labels of a volume that was streamed, into the context's memory. */
  void
  PaintFromSlabs(Context & context, Pixels labels);

  /** Runs the passes over the whole volume unless they are kept, and chooses the labels. */
  LabelCount
  Stream(Context & context, const SlabSource & source, const WatershedJob & job, uint64_t budget);

  /** `graphBytes` is what the graph needs beside the slabs. */
  [[noreturn]] void
  Refuse(const Context & context, const GraphTooLarge & error, uint64_t graphBytes, uint64_t neededBudget);

  WatershedRequest m_Request;
  bool             m_Streams = false;
  int64_t          m_SlabDepth = 0;
  uint64_t         m_StreamingBudget = 0;

  std::optional<Basins>           m_Basins;
  std::unique_ptr<StreamedBasins> m_Streamed;
};
} // namespace cudaseg
