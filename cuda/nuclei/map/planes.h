// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/grid.h"
#include "cudaseg/nuclei/options.h"
#include "cudaseg/runtime/buffer.h"

/** The first step for each tile reads its pixels and resamples them to the working grid, which gives the planes. */
namespace cudaseg::nuclei
{
/** How many of the pixels behind a working pixel are present. */
enum class Presence : uint8_t
{
  All,
  Most,
  Few
};

/** A box of the image on the working grid, in a context's memory. */
struct Planes
{
  /** Reads the source, in as many parts as that takes. */
  Planes(Context & context, const NucleusSource & source, Stain stain, const Grid & grid, const Box & part);
  /** Leaves the values unset. */
  Planes(Context & context, const Box & part, bool isColour, bool hasProbability);

  Box              box;
  Buffer<float>    first; ///< Red, or the brightness of fluorescence.
  Buffer<float>    green; ///< Empty for fluorescence, as is blue.
  Buffer<float>    blue;
  Buffer<float>    probability; ///< Empty unless the source has one.
  Buffer<Presence> presence;
  bool             areCounts = false; ///< Whether the image's pixels are integers.
};
} // namespace cudaseg::nuclei
