// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"
#include "region_growing/rounds/rounds.h"

#include <algorithm>
#include <memory>

/** Grower is the interface through which growing in memory and in strips both run rounds, on either back end. */
namespace cudaseg::region_growing
{
/** Builds the cost model without its band weights, which the caller must put in the context's memory. */
Model
ModelFor(const GrowingOptions & options, const Shape & shape, int64_t bands);

std::vector<double>
BandWeightsFor(const GrowingOptions & options, int64_t bands);

inline constexpr Phase GivenPhase{ 0, 0, /* givenOnly */ 1 };

/** One step of a segmentation. Each runs until no pair is open. */
struct Step
{
  Phase phase;
  bool  endsScale;
};

std::vector<Step>
StepsFor(const GrowingOptions & options, bool hasSegments);

/** Segments or edges outside any graph, in host memory. The ends of an edge are first pixels, and the bits of its cost
 * are the number of its tile in the whole image. */
struct Piece
{
  std::vector<double>   records;
  std::vector<uint32_t> firstPixels;
  std::vector<Edge>     edges;
};

using PieceSink = std::function<void(const Piece &)>;
using PieceSource = std::function<void(const PieceSink &)>;

/** An entry of the table that finds a segment's node from its first pixel. `bits` marks the first pixels among 32
 * consecutive pixels, and `before` counts the first pixels that come earlier. */
struct RankWord
{
  uint32_t bits;
  uint32_t before;
};

/** A graph of segments on one context's back end, and the rounds that shrink it. */
class Grower
{
public:
  /** `shape` is that of the whole image, squeezed. */
  static std::unique_ptr<Grower>
  For(Context & context, const GrowingOptions & options, const Shape & shape, int64_t bands);

  virtual ~Grower() = default;

  /** Makes a node of each pixel in slices `first` .. `end` - 1, which are all that `input` has. If that is not the
   * whole image, the rounds keep track of which segments might be different in the whole. */
  virtual void
  Start(const GrowingInput & input, int64_t first, int64_t end) = 0;

  /** The alternative to Start. It makes a graph of Pieces, whose segments come in order. */
  virtual void
  Join(int64_t nodes, int64_t edges, const std::vector<RankWord> & ranks, const PieceSource & forEachPiece) = 0;

  virtual void
  Begin(const Phase & phase) = 0;

  /** Runs one round, and returns by how much the number of segments has fallen. */
  virtual int64_t
  Advance() = 0;

  /** Merges the pixels of each given segment, straight after Start. The result for a given segment depends on nothing
   * outside it, so only one that reaches a cut edge of the strip becomes dependent on the halo. */
  virtual void
  JoinGiven() = 0;

  /** Counts the live nodes that are not left out, and numbers them for Label. */
  virtual int64_t
  CountSegments() = 0;

  /** Writes the label of each node, after CountSegments. */
  virtual void
  Label(Pixels labels) = 0;

  /** For each node in `first` .. `end` - 1, gives the first pixel of its segment, or None, in the context's memory.
   * Returns null unless all those segments and their neighbours are as in the whole image. No round may follow it. */
  virtual const uint32_t *
  Locate(int64_t first, int64_t end) = 0;

  /** Copies out, a Piece at a time, the segments whose nodes are in `first` .. `end` - 1, and their edges to later
   * ones. */
  virtual void
  Extract(int64_t first, int64_t end, bool withEdges, const PieceSink & take) = 0;

  /** Runs the steps, and calls `scaleDone(segments)` when Label would give a scale's labels. */
  void
  Run(Context & context, const std::vector<Step> & steps, const std::function<void(int64_t)> & scaleDone);

  /** Copies the records of all the segments to the host. */
  std::vector<double>
  Records(int64_t segments, int64_t recordDoubles);

protected:
  virtual int64_t
  Nodes() const = 0;
};

/** The most nodes that one Piece may have, so that it is small compared with its graph. */
inline int64_t
PieceNodes(int64_t nodes)
{
  return std::clamp<int64_t>(nodes / 64, 16, 1 << 20);
}

std::unique_ptr<Grower>
MakeGrower(Cpu cpu, const GrowingOptions & options, const Shape & shape, int64_t bands);
std::unique_ptr<Grower>
MakeGrower(Gpu gpu, const GrowingOptions & options, const Shape & shape, int64_t bands);
} // namespace cudaseg::region_growing
