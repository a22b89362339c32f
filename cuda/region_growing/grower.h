// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"
#include "region_growing/rounds/rounds.h"

#include <algorithm>
#include <memory>

namespace cudaseg::region_growing
{
/** Everything but the band weights, which belong in the context's memory. */
Model
ModelFor(const GrowingOptions & options, const Shape & shape, int64_t bands);

inline uint32_t
BlockSlots(const Model & model)
{
  return model.volumetric != 0 ? 6 : 4;
}

/** The blocks that a node needs beyond its own. */
CUDASEG_HD inline uint32_t
FurtherBlocks(uint32_t edges, uint32_t blockSlots)
{
  return edges == 0 ? 0 : (edges - 1) / blockSlots;
}

std::vector<double>
BandWeightsFor(const GrowingOptions & options, int64_t bands);

inline constexpr Phase GivenPhase{ 0, 0, 1 };

/** A graph is packed when one node in so many is left. */
inline constexpr int64_t PackingRatio = 4;

/** One step of a segmentation. Each runs until no pair is open. */
struct Step
{
  Phase phase;
  bool  endsScale;
};

std::vector<Step>
StepsFor(const GrowingOptions & options, bool hasSegments);

/** Segments outside any graph, in host memory. Their edges lead to first pixels. */
struct Piece
{
  std::vector<double>   records;
  std::vector<uint32_t> firstPixels;
  std::vector<uint32_t> edgesBefore; ///< With the total at the end.
  std::vector<Edge>     edges;
};

/** Finds a segment's node from its first pixel: 32 pixels' bits, and the first pixels before them. */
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

  /** Or makes room for the nodes of Pieces, which Add then takes in order. */
  virtual void
  Reserve(int64_t nodes, int64_t blocks, const std::vector<RankWord> & ranks) = 0;
  virtual void
  Add(const Piece & piece) = 0;

  virtual void
  Begin(const Phase & phase) = 0;

  /** Runs a round, and returns by how many segments there are fewer. */
  virtual int64_t
  Advance() = 0;

  /** Makes one segment of each that was given, straight after Start. That depends on nothing outside it, so only one
   * that reaches a cut edge is in doubt. */
  virtual void
  JoinGiven() = 0;

  /** The live nodes that are not left out. */
  virtual int64_t
  CountSegments() = 0;

  /** Writes the label of each node that the graph started with, after CountSegments. */
  virtual void
  Label(Pixels labels) = 0;

  /** The first pixel of the segment of each node in `first` .. `end` - 1, or None, in the context's memory. Null unless
   * all those segments and their neighbours are certain to be as in the whole image. It ends the rounds. */
  virtual const uint32_t *
  Locate(int64_t first, int64_t end) = 0;

  /** The segments whose nodes are in `first` .. `end` - 1. Without `whole`, only their records. */
  virtual Piece
  Extract(int64_t first, int64_t end, bool whole) = 0;

  /** Runs the steps, and calls `scaleDone(segments)` when Label would give a scale's labels. */
  void
  Run(Context & context, const std::vector<Step> & steps, const std::function<void(int64_t)> & scaleDone);

  /** Of all the segments. */
  std::vector<double>
  Records(int64_t segments, int64_t recordDoubles);

protected:
  virtual int64_t
  Nodes() const = 0;

  /** Drops the dead nodes, if there is room to. Locate and whole Pieces need the nodes' first numbers. */
  virtual void
  Pack() = 0;
};

/** Nodes in one Piece at most, so that it is small beside its graph. */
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
