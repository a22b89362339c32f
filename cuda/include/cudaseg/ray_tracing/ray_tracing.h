// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/region_table.h"

#include <memory>

namespace cudaseg
{
/** How far the segmentation goes. */
enum class RayOutput
{
  /** Only the pixels that rays visited have labels. */
  Sparse,
  /** Every valid pixel has a label. Regions are connected, and only those under the minimum size are merged. */
  Complete,
  /** As Complete, and similar regions are merged as well. */
  Merged
};

std::ostream &
operator<<(std::ostream & stream, RayOutput output);

/** The thresholds that are estimated from each frame, unless the options give them. Flux is the gradient magnitude. The
 * first three are in the frame's own unit: CIELAB's for colour, the values' for bands, or the edges' if there are
 * any. */
struct RayThresholds
{
  double noise = 0;      ///< The usual flux away from edges. The other thresholds of every stage follow it.
  double edge = 0;       ///< Rays do not enter a pixel with more flux. An estimated one also rises in texture.
  double link = 0;       ///< Seeds whose means differ by more are not linked. An estimated one also rises in texture.
  double depthNoise = 0; ///< The deviation of a depth of 1 m, in metres. It grows with the square of the depth.
};

struct RayOptions
{
  RayOutput output = RayOutput::Merged;
  int       seedSpacing = 8;   ///< In pixels, from 1 to 256.
  double    sensitivity = 0.5; ///< From 0 to 1. Higher values give more regions.

  /** If not 0, seeds link only within blocks of this many a side, and like regions are not merged. */
  int linkLimit = 0;

  /** The least area in pixels, by default half of a seed's cell. A region with no neighbour may be smaller. */
  std::optional<uint64_t> minimumSize = std::nullopt;

  /** Any threshold here that is not 0 replaces its estimate. */
  RayThresholds thresholds = {};

  /** The label of a valid pixel that a sparse net did not visit: 0, or more than the number of regions. */
  uint64_t unvisited = 0;

  Camera camera = {}; ///< It is needed only with depth. Points use only its unit.

  /** If not 0, a frame whose work would take more bytes is refused with a BudgetError. */
  uint64_t memoryLimit = 0;

  bool measure = false; ///< Whether to fill the RegionTable.

  /** Waits for the device after each stage, so that RayResult::seconds is right there too. */
  bool timesStages = false;
};

struct RayResult
{
  uint64_t      regions = 0;
  uint64_t      seeds = 0; ///< One for each cell of the grid, whether or not it found a place.
  RayThresholds thresholds;

  struct Seconds
  {
    double flux = 0; ///< It is 0 where a CPU finds the flux strip by strip, as part of a large frame's sparse net.
    double net = 0;
    double labelling = 0;
    double merging = 0;

    double
    Total() const
    {
      return flux + net + labelling + merging;
    }
  } seconds;
};

namespace ray_tracing
{
class Workspace;
}

/** Sparse ray-traced segmentation, after L. Petrescu and others, "GPU Sparse Ray-Traced Segmentation".
 *
 * Each cell of a grid has a seed, which sends eight rays through pixels of low flux. Seeds whose rays meet and agree
 * are linked into a net. Labels then grow from the net over the other pixels, and like regions are merged.
 * docs/filters/ray-tracing.md has the rules.
 *
 * A pixel that is masked, is a hole, or has a value that is not finite gets label 0 and links nothing. Regions are
 * numbered 1 .. N in raster order: of their first seeds' cells in a sparse net, and otherwise of their first pixels.
 * Neighbours share a face, and an image with at most two axes longer than 1 is 2D.
 *
 * A tracer keeps its memory, so a further frame of the same size and kind allocates no buffer. The exception is a frame
 * that falls into over two pieces a seed, and more than any before it. Nothing else carries over between frames;
 * Tracker keeps the labels too. */
class RayTracer
{
public:
  RayTracer();
  ~RayTracer();
  RayTracer(RayTracer &&) noexcept;
  RayTracer &
  operator=(RayTracer &&) noexcept;

  /** Returns when the labels are written. Throws, naming N, if their type is too small. */
  RayResult
  Segment(Context & context, const RayFrame & frame, const Shape & shape, const RayOptions & options, Pixels labels);

  /** The measures of the last frame's regions, if RayOptions::measure was set. */
  const RegionTable &
  Regions() const
  {
    return m_Regions;
  }

  /** The bytes that its buffers hold now. */
  uint64_t
  Bytes() const;

  /** How many buffers it has allocated. */
  uint64_t
  Allocations() const;

private:
  friend class Tracker;

  const float *                           m_DepthOfPoints = nullptr; ///< That of the last frame, in the workspace.
  std::unique_ptr<ray_tracing::Workspace> m_Workspace;
  RegionTable                             m_Regions;
};

/** Throws the error that Segment would throw for these arguments, if any. The frame's pointers may be null. */
void
CheckRayTracing(const RayFrame & frame, const Shape & shape, const RayOptions & options);

/** The bytes that a tracer holds after an ordinary frame. The frame's pointers may be null. */
uint64_t
RayTracingBytes(const RayFrame & frame, const Shape & shape, const RayOptions & options);
} // namespace cudaseg
