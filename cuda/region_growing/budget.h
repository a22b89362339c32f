// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"

/** Predicts the memory that region growing takes, so that a caller can choose between one graph and strips. */
namespace cudaseg
{
/** An image to be segmented, without its pixels. */
struct GrowingJob
{
  Shape       shape;
  ElementType pixels;
  int64_t     bands = 1;
  bool        hasMask = false;
  bool        hasSegments = false;
  bool        hasZones = false;

  /** The bytes that all the inputs together have for one pixel. */
  uint64_t
  InputBytes() const
  {
    return bands * pixels.bytes + (hasMask ? 1 : 0) + (hasSegments ? 4 : 0) + (hasZones ? 4 : 0);
  }
};

/** The bytes of a graph with this many nodes and edges, including the lists that its rounds use. */
uint64_t
GraphBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t edges);

/** The bytes that GrowRegions takes, not counting its inputs and labels. For the tables it assumes the worst case,
 * which is one segment for each pixel. */
uint64_t
InMemoryBytes(const GrowingJob & job, const GrowingOptions & options);

/** The bytes of one segment's row in one table, or 0 if no table is asked for. */
uint64_t
TableBytes(const GrowingJob & job, const GrowingOptions & options);

/** The bytes that each slice of a strip takes, including its inputs. */
uint64_t
StripSliceBytes(const GrowingJob & job, const GrowingOptions & options);
} // namespace cudaseg
