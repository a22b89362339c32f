// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/runtime/executor.h"

#include <limits>
#include <vector>

namespace cudaseg::gaussian
{
/** One axis's weights for the distances 0 .. radius, and the rule for the order of their sums. `at(k)` is the value k
 * voxels along the axis. */
template <typename TReal>
struct Taps
{
  const TReal * smooth;
  const TReal * derive;
  int           radius;

  template <typename TAt>
  CUDASEG_HD TReal
  Smooth(const TAt & at) const
  {
    TReal sum = smooth[0] * at(0);
    for (int k = 1; k <= radius; ++k)
    {
      sum += smooth[k] * (at(k) + at(-k));
    }
    return sum;
  }

  template <typename TAt>
  CUDASEG_HD TReal
  Derive(const TAt & at) const
  {
    TReal sum = 0;
    for (int k = 1; k <= radius; ++k)
    {
      sum += derive[k] * (at(k) - at(-k));
    }
    return sum;
  }
};

/** Processors disagree on the bits of a computed NaN. */
template <typename TReal>
CUDASEG_HD TReal
Canonical(TReal value)
{
  return value == value ? value : std::numeric_limits<TReal>::quiet_NaN(); // NOLINT(misc-redundant-expression)
}

/** Axes are filtered in the order z, y, x, so that a slice of the result needs no neighbouring intermediate. */
struct Problem
{
  ConstPixels     input;
  Pixels          output;
  Shape           shape;
  GaussianOptions options;
  bool            gradient;

  int64_t
  FirstZ() const
  {
    return options.margins[0];
  }
  int64_t
  EndZ() const
  {
    return shape.nz - options.margins[1];
  }
};

/** The weights of all three axes in one array, which can be copied to a device. */
template <typename TReal>
class Weights
{
public:
  explicit Weights(const Problem & problem);

  const std::vector<TReal> &
  Values() const
  {
    return m_Values;
  }

  /** The taps of an axis within a copy of Values(). */
  Taps<TReal>
  Axis(int axis, const TReal * values) const
  {
    return { values + m_Starts[axis], values + m_Starts[axis] + m_Radii[axis] + 1, m_Radii[axis] };
  }

private:
  std::vector<TReal>    m_Values;
  std::array<size_t, 3> m_Starts{};
  std::array<int, 3>    m_Radii{};
};

void
Run(Cpu cpu, const Problem & problem);
void
Run(Gpu gpu, const Problem & problem);
} // namespace cudaseg::gaussian
