// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "region_growing/grower.h"
#include "region_growing/streaming/streamed.h"
#include "runtime/scratch_stores.h"

/** The first stage of streamed growing. It runs the early rounds on overlapping strips of an image that is too large
 * for one graph, until few enough segments are left to join in one. */
namespace cudaseg::region_growing
{
/** A copy of the inputs in scratch files, from which strips with any margins can be loaded. */
class StoredScene
{
public:
  /** Reads the source `depth` slices at a time. */
  StoredScene(Context &             context,
              const GrowingSource & source,
              const GrowingJob &    job,
              int64_t               depth,
              const std::string &   directory);

  /** Loads slices `first` .. `end` - 1 into `arrays`, in place of what those held. */
  GrowingInput
  Load(Context & context, int64_t first, int64_t end, std::vector<Buffer<uint8_t>> & arrays) const;

  /** Starts the grower on slices `first` .. `end` - 1. */
  void
  Start(Context & context, Grower & grower, int64_t first, int64_t end) const;

private:
  static constexpr int Inputs = 4;

  GrowingJob                                    m_Job;
  std::array<size_t, Inputs>                    m_SliceBytes;
  std::array<std::optional<SliceStore>, Inputs> m_Stores;
};

/** Pieces in scratch, one after another. */
class PieceStore
{
public:
  explicit PieceStore(const std::string & directory)
    : m_File(directory)
  {}

  void
  Put(const Piece & piece);

  /** Calls `visit` for each piece, in the order in which they were put. */
  void
  ForEach(const std::function<void(const Piece &)> & visit) const;

private:
  ScratchFile                        m_File;
  uint64_t                           m_Bytes = 0;
  std::vector<std::array<size_t, 3>> m_Sizes;
};

/** The segments of the whole scene after some rounds. */
struct ShrunkGraph
{
  ShrunkGraph(const Shape & shape, const std::string & directory)
    : pieces(std::make_unique<PieceStore>(directory))
    , firstPixels(directory, shape.Slice() * sizeof(uint32_t))
    , ranks(DivideUp(shape.Count(), 32))
  {}

  std::unique_ptr<PieceStore> pieces;
  SliceStore                  firstPixels; ///< For each pixel, the first pixel of its segment, or None.
  std::vector<RankWord>       ranks;
  int64_t                     nodes = 0;
  int64_t                     edges = 0;
  int                         rounds = 0;
};

/** Runs as many rounds as make the graph fit the budget, on strips with margins that are widened until they are exact.
 * Throws BudgetError if no number of rounds does, or a strip cannot hold its margins. */
std::unique_ptr<ShrunkGraph>
Shrink(Context &              context,
       const GrowingSource &  source,
       const GrowingJob &     job,
       const GrowingOptions & options,
       uint64_t               budget,
       const std::string &    directory);

/** The bytes of the graph that is joined from all strips, with a table of labels for each scale and the RankWords. */
uint64_t
JoinedBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t edges);
} // namespace cudaseg::region_growing
