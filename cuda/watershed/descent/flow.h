// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"
#include "primitives/atomic.h"

/** The first stage of the watershed gives each voxel a code that points to its lowest neighbour. All later stages work
 * on these codes, which together are called the flow. */
namespace cudaseg::watershed
{
/** One byte says where a voxel's water goes. The low six bits are a step, with two bits for each of dz + 1, dy + 1 and
 * dx + 1 so that steps sort in raster order, or one of the three states below. The top two bits are a DistanceTag. */
using Code = uint8_t;

inline constexpr Code StepBits = 0x3f;
inline constexpr Code FirstState = 0x30; ///< Steps are below this.
inline constexpr Code Masked = 0x3d;
inline constexpr Code Pit = 0x3e;  ///< The voxel is lower than all its neighbours.
inline constexpr Code Flat = 0x3f; ///< No neighbour is lower and one is equal. Clearing bits turns this into any step.

/** Bytes allocated after the last code, for vector loads and word atomics. */
inline constexpr int64_t CodePadding = 256;

CUDASEG_HD constexpr Code
StepCode(int dx, int dy, int dz)
{
  return static_cast<Code>((dz + 1) << 4 | (dy + 1) << 2 | (dx + 1));
}

/** The step of a voxel that ends paths without being a minimum, such as a marker. To a plateau it is an exit. */
inline constexpr Code Stay = StepCode(0, 0, 0);

CUDASEG_HD constexpr Voxel
StepOf(Code code)
{
  return { (code & 3) - 1, (code >> 2 & 3) - 1, (code >> 4 & 3) - 1 };
}

CUDASEG_HD constexpr bool
HasStep(Code code)
{
  return (code & StepBits) < FirstState;
}

/** This is valid only after plateaus are split, because then a voxel that is still flat has no exit. */
CUDASEG_HD constexpr bool
IsMinimum(Code code)
{
  return code == Pit || code == Flat;
}

/** What a search of plateaus keeps beside the codes, in one byte a voxel. markers/exit_delays.h says why. */
enum class Marks : uint8_t
{
  None,
  Distances, ///< It writes each voxel's distance, up to 254, and leaves the other voxels alone.
  Delays     ///< Each voxel follows the neighbour with the least delay, and takes that delay. They start at 255.
};

/** Exits of plateaus are rare unless the heights are whole numbers. So whatever finds the directions also sets a bit
 * for each voxel that may be one, and the search for exits passes over all other places. */
struct ExitBits
{
  uint32_t * words; ///< They start as 0.

  static int64_t
  WordsFor(int64_t voxels)
  {
    return voxels / 32 + 2;
  }

  /** Sets those of the 32 voxels from `first` on that have a bit in `bits`. */
  template <typename TExecutor>
  CUDASEG_HD void
  Set(int64_t first, uint32_t bits = 1) const
  {
    const uint64_t shifted = uint64_t{ bits } << (first & 31);
    for (int half = 0; half < 2; ++half)
    {
      if (const auto part = static_cast<uint32_t>(shifted >> 32 * half); part != 0)
      {
        Atomic<TExecutor>::SetBits(words + (first >> 5) + half, part);
      }
    }
  }

  /** The bits of the 32 voxels from `first` on. Those outside the volume are 0. */
  CUDASEG_HD uint32_t
  From(int64_t first, int64_t voxels) const
  {
    if (first <= -32 || first >= voxels)
    {
      return 0;
    }
    const int64_t word = first >> 5;
    return static_cast<uint32_t>((uint64_t{ words[word + 1] } << 32 | (word >= 0 ? words[word] : 0)) >> (first & 31));
  }
};

/** The codes of a volume. */
struct Flow
{
  Code *    codes;
  Shape     shape;
  bool      fullyConnected;
  Marks     kind = Marks::None;
  uint8_t * marks = nullptr;

  CUDASEG_HD int64_t
  Offset(Code code) const
  {
    return IndexOf(shape, StepOf(code));
  }

  /** Calls `visit(step, offset)` for each neighbour inside the volume, in raster order. */
  template <typename TVisit>
  CUDASEG_HD void
  ForEachNeighbour(const Voxel & at, const TVisit & visit) const
  {
    const int  x0 = at.x > 0 ? -1 : 0;
    const int  y0 = at.y > 0 ? -1 : 0;
    const int  z0 = at.z > 0 ? -1 : 0;
    const int  x1 = at.x + 1 < shape.nx ? 1 : 0;
    const int  y1 = at.y + 1 < shape.ny ? 1 : 0;
    const int  z1 = at.z + 1 < shape.nz ? 1 : 0;
    const auto step = [&](bool inside, int dx, int dy, int dz) {
      if (inside)
      {
        visit(StepCode(dx, dy, dz), IndexOf(shape, { dx, dy, dz }));
      }
    };
    if (!fullyConnected)
    {
      step(z0 != 0, 0, 0, -1);
      step(y0 != 0, 0, -1, 0);
      step(x0 != 0, -1, 0, 0);
      step(x1 != 0, 1, 0, 0);
      step(y1 != 0, 0, 1, 0);
      step(z1 != 0, 0, 0, 1);
      return;
    }
    for (int dz = z0; dz <= z1; ++dz)
    {
      for (int dy = y0; dy <= y1; ++dy)
      {
        step(x0 != 0, -1, dy, dz);
        step(dy != 0 || dz != 0, 0, dy, dz);
        step(x1 != 0, 1, dy, dz);
      }
    }
  }
};

/** The rule for a voxel's first code. A NaN neighbour is neither lower nor equal, so it needs no test. */
template <typename TExecutor, typename T>
CUDASEG_HD Code
Direction(const Flow & flow, ExitBits exits, const T * relief, const uint8_t * mask, const Voxel & at)
{
  const int64_t index = IndexOf(flow.shape, at);
  const T       value = relief[index];
  if (value != value || (mask != nullptr && mask[index] == 0)) // NOLINT(misc-redundant-expression): NaN
  {
    return Masked;
  }
  T    lowest = value;
  Code code = Pit;
  bool hasEqual = false;
  flow.ForEachNeighbour(at, [&](Code step, int64_t offset) {
    const T neighbour = mask == nullptr || mask[index + offset] != 0 ? relief[index + offset] : lowest;
    hasEqual |= neighbour == value && (mask == nullptr || mask[index + offset] != 0);
    code = neighbour < lowest ? step : code;
    lowest = neighbour < lowest ? neighbour : lowest;
  });
  if (code != Pit && hasEqual)
  {
    exits.Set<TExecutor>(index);
  }
  return code == Pit && hasEqual ? Flat : code;
}

/** The reciprocal of each step's physical length. */
struct Slopes
{
  double weights[8]; ///< The index has a bit for each axis that the step moves along, with x lowest.

  CUDASEG_HD double
  Weight(Code step) const
  {
    return weights[(~step & 1) | (~step >> 1 & 2) | (~step >> 2 & 4)];
  }
};

/** Like Direction, but follows the steepest slope. It finds a lower neighbour exactly when Direction does. */
template <typename TExecutor, typename T>
CUDASEG_HD Code
SteepestDirection(const Flow &    flow,
                  ExitBits        exits,
                  const T *       relief,
                  const uint8_t * mask,
                  const Voxel &   at,
                  const Slopes &  slopes)
{
  const int64_t index = IndexOf(flow.shape, at);
  const double  value = relief[index];
  if (value != value || (mask != nullptr && mask[index] == 0)) // NOLINT(misc-redundant-expression): NaN
  {
    return Masked;
  }
  double steepest = -1;
  Code   code = Pit;
  bool   hasEqual = false;
  flow.ForEachNeighbour(at, [&](Code step, int64_t offset) {
    const bool   inside = mask == nullptr || mask[index + offset] != 0;
    const double neighbour = relief[index + offset];
    const double slope = (value - neighbour) * slopes.Weight(step);
    const bool   steeper = inside && neighbour < value && slope > steepest;
    hasEqual |= inside && neighbour == value;
    code = steeper ? step : code;
    steepest = steeper ? slope : steepest;
  });
  if (code != Pit && hasEqual)
  {
    exits.Set<TExecutor>(index);
  }
  return code == Pit && hasEqual ? Flat : code;
}
} // namespace cudaseg::watershed
