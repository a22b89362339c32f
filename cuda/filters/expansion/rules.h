// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/expansion/expansion.h"
#include "cudaseg/runtime/executor.h"

#include <limits>

/** Labels are expanded by finding each voxel's nearest labelled voxel one axis at a time (C. R. Maurer, R. Qi and
 * V. Raghavan, IEEE Transactions on Pattern Analysis and Machine Intelligence 25, 2003). The pass along z finds the
 * nearest in each column, the pass along y the nearest in each plane of one x, and the pass along x the nearest of all.
 * A pass records only a coordinate, and forgets whatever is already too far away. */
namespace cudaseg::expansion
{
/** The coordinate that stands for no labelled voxel. It is farther from any voxel than an image is long. */
inline constexpr int32_t Nowhere = -(1 << 30);
inline constexpr int64_t LongestSide = 1 << 29;

struct Problem
{
  ConstPixels labels;
  void *      output;
  Shape       shape;
  double      spacingX, spacingY, spacingZ;
  double      limit; ///< The greatest squared distance that counts.
};

CUDASEG_HD inline double
SquareOf(int64_t steps, double spacing)
{
  const double length = static_cast<double>(steps) * spacing;
  return length * length;
}

/** The pass along z, for the columns from `begin` to `end`. It sweeps up and then down. */
template <typename TBits>
CUDASEG_HD void
AlongZ(const TBits * labels, int32_t * nearestZ, int64_t slice, int32_t nz, int64_t begin, int64_t end)
{
  for (int64_t i = begin; i < end; ++i)
  {
    nearestZ[i] = labels[i] != 0 ? 0 : Nowhere;
  }
  for (int32_t z = 1; z < nz; ++z)
  {
    for (int64_t i = z * slice + begin; i < z * slice + end; ++i)
    {
      const int32_t below = nearestZ[i - slice];
      nearestZ[i] = labels[i] != 0 ? z : below;
    }
  }
  for (int32_t z = nz - 2; z >= 0; --z)
  {
    for (int64_t i = z * slice + begin; i < z * slice + end; ++i)
    {
      const int32_t below = nearestZ[i];
      const int32_t above = nearestZ[i + slice];
      nearestZ[i] = above > z && above - z < z - below ? above : below;
    }
  }
}

/** A position on a line, and the squared distance from there to the labelled voxel that the earlier passes found. */
struct Candidate
{
  double square;
  double position;
};

/** Finds the best candidate for each position of a line. `squareAt(i)` is infinite where there is none, and
 * `write(i, best)` gets Nowhere if none is within the limit. The stack has room for `size` candidates, `step` apart. */
template <typename TSquareAt, typename TWrite>
CUDASEG_HD void
SolveLine(int64_t           size,
          double            spacing,
          double            limit,
          Candidate *       stack,
          int64_t           step,
          const TSquareAt & squareAt,
          const TWrite &    write)
{
  Candidate * end = stack;
  for (int64_t i = 0; i < size; ++i)
  {
    const Candidate next{ squareAt(i), static_cast<double>(i) };
    if (next.square > limit)
    {
      continue;
    }
    // The last candidate is dropped if, at every position, the one before it or the next is nearer.
    for (; end - stack > step; end -= step)
    {
      const Candidate & last = end[-step];
      const Candidate & before = end[-2 * step];
      const double      left = last.position - before.position;
      const double      right = next.position - last.position;
      if ((last.square - before.square) * right + (last.square - next.square) * left <=
          left * right * (left + right) * (spacing * spacing))
      {
        break;
      }
    }
    *end = next;
    end += step;
  }
  const Candidate * best = stack;
  for (int64_t i = 0; i < size; ++i)
  {
    if (end == stack)
    {
      write(i, Nowhere);
      continue;
    }
    const auto squareTo = [&](const Candidate * candidate) {
      const double length = (candidate->position - static_cast<double>(i)) * spacing;
      return candidate->square + length * length;
    };
    double least = squareTo(best);
    while (best + step != end && squareTo(best + step) < least)
    {
      best += step;
      least = squareTo(best);
    }
    write(i, least <= limit ? static_cast<int32_t>(best->position) : Nowhere);
  }
}

/** What the passes along y and x share. */
struct Passes
{
  Shape           shape;
  double          spacingX, spacingY, spacingZ;
  double          limit;
  const int32_t * nearestZ;
  int32_t *       nearestY; ///< Null if the image has a single row in each slice.

  /** The squared distance along z from a voxel to the nearest label in its column. */
  CUDASEG_HD double
  SquareZ(int64_t index, int64_t z) const
  {
    return nearestZ[index] == Nowhere ? std::numeric_limits<double>::infinity()
                                      : SquareOf(nearestZ[index] - z, spacingZ);
  }
};

/** The pass along y for one line. Lines are numbered by x and then z. */
struct AlongY
{
  Passes passes;

  CUDASEG_HD void
  operator()(int64_t line, Candidate * stack, int64_t step) const
  {
    const Passes  own = passes; // Stores cannot alias a local.
    const int64_t nx = own.shape.nx;
    const int64_t z = line / nx;
    const int64_t first = z * own.shape.Slice() + line % nx;
    SolveLine(
      own.shape.ny,
      own.spacingY,
      own.limit,
      stack,
      step,
      [&](int64_t y) { return own.SquareZ(first + y * nx, z); },
      [&](int64_t y, int32_t best) { own.nearestY[first + y * nx] = best; });
  }
};

/** The pass along x for one row, which also writes the labels. */
template <typename TBits>
struct AlongX
{
  Passes        passes;
  const TBits * labels;
  TBits *       output;

  CUDASEG_HD void
  operator()(int64_t row, Candidate * stack, int64_t step) const
  {
    const AlongX  own = *this;
    const Shape & shape = own.passes.shape;
    const int64_t y = row % shape.ny;
    const int64_t z = row / shape.ny;
    const auto    nearestY = [&](int64_t x) -> int64_t {
      return own.passes.nearestY == nullptr ? 0 : own.passes.nearestY[row * shape.nx + x];
    };
    const auto squareAt = [&](int64_t x) {
      const int64_t to = nearestY(x);
      return to == Nowhere
               ? std::numeric_limits<double>::infinity()
               : own.passes.SquareZ(IndexOf(shape, { x, to, z }), z) + SquareOf(to - y, own.passes.spacingY);
    };
    SolveLine(shape.nx, own.passes.spacingX, own.passes.limit, stack, step, squareAt, [&](int64_t x, int32_t best) {
      TBits label = 0;
      if (best != Nowhere)
      {
        const int64_t to = nearestY(best);
        label = own.labels[IndexOf(shape, { best, to, own.passes.nearestZ[IndexOf(shape, { best, to, z })] })];
      }
      own.output[row * shape.nx + x] = label;
    });
  }
};

void
Run(Cpu cpu, const Problem & problem);
void
Run(Gpu gpu, const Problem & problem);
} // namespace cudaseg::expansion
