// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/morphology/morphology.h"

/** Structuring elements as runs along x (Urbach and Wilkinson, 2008): with a table of running maxima for each length,
 * a run costs one look-up. */
namespace cudaseg::morphology
{
struct Chord
{
  Voxel   first;
  int64_t length;
};

/** The chords of an element, in raster order. */
using Chords = std::vector<Chord>;

/** Cuts an element into chords. Throws if it is malformed. */
Chords
ChordsOf(const StructuringElement & element, bool reflect);

/** The smallest box around some chords, or the origin for none. */
struct Bounds
{
  explicit Bounds(const Chords & chords);

  bool
  IsFull() const
  {
    return cells == size.Count();
  }

  Voxel   low;
  Shape   size;
  int64_t cells = 0;
};

/** The chords of one or more planes that look alike, as in a box or the two halves of a ball. */
struct Section
{
  Chords               chords; ///< Relative to the low corner of the bounds, with z = 0.
  std::vector<int64_t> planes; ///< Likewise relative.
};

std::vector<Section>
SectionsOf(const Chords & chords, const Bounds & bounds);

/** The longest sides that a back end takes in one stage. */
struct StageLimits
{
  int64_t box;  ///< A larger box becomes lines.
  int64_t line; ///< A longer line becomes a few sparse ones.
};

/** Elements that, applied in turn with a constant beyond the image, do exactly what this one does. Only boxes and
 * lines are taken apart. */
std::vector<Chords>
StagesOf(const Chords & chords, const StageLimits & limits);

/** Cuts an element into parts whose bounds have no side above `side`. */
std::vector<Chords>
PiecesOf(const Chords & chords, int64_t side);
} // namespace cudaseg::morphology
