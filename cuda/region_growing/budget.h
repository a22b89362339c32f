// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/region_growing/region_growing.h"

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

  /** For one pixel of all the inputs. */
  uint64_t
  InputBytes() const
  {
    return bands * pixels.bytes + (hasMask ? 1 : 0) + (hasSegments ? 4 : 0) + (hasZones ? 4 : 0);
  }
};

/** A graph and its rounds, with as many blocks of edges as given. */
uint64_t
GraphBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t blocks);

/** GrowRegions, without its inputs and labels. Tables are reckoned at a segment for each pixel. */
uint64_t
InMemoryBytes(const GrowingJob & job, const GrowingOptions & options);

/** One segment's row in one table, or 0 if none is asked for. */
uint64_t
TableBytes(const GrowingJob & job, const GrowingOptions & options);

/** One slice of a strip, with its inputs. */
uint64_t
StripSliceBytes(const GrowingJob & job, const GrowingOptions & options);
} // namespace cudaseg
