// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/options.h"
#include "cudaseg/primitives/crop.h"

#include <vector>

namespace cudaseg
{
/** One resolution of a slide. */
struct SlideLevel
{
  double  downsample; ///< The width of its pixel, in those of the full resolution.
  int64_t height;
  int64_t tileHeight; ///< 0 if it is unknown.
};

/** Gives a box of a level, in that level's pixels, as bytes of red, green, blue and alpha. What is transparent is
 * white.
 */
using ReadSlideLevel = std::function<std::vector<uint8_t>(int level, const Box & box)>;

/** Whether the search may leave out what looks like bare glass. */
inline bool
MaySkipGlass(Stain stain, bool hasProbability)
{
  return stain != Stain::Fluorescence && !hasProbability;
}

/** A function for ImageSource::isEmpty. It says whether a box is all but white at the coarsest level where a nucleus
 * would still fill a pixel. It is null if only the full resolution, which is level 0, is that fine. `pixelWidth` is in
 * micrometres, and 0 or implausibly large if it is unknown. */
std::function<bool(const Window &)>
GlassTest(const std::vector<SlideLevel> & levels, double pixelWidth, ReadSlideLevel read);
} // namespace cudaseg
