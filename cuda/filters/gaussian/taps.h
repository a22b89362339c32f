// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/runtime/executor.h"

#include <cmath>
#include <limits>
#include <vector>

/** The weights (taps) of the separable Gaussian filters, and the arithmetic that both back ends must do alike. */
namespace cudaseg::gaussian
{
/** One axis's weights for the distances 0 .. radius. With v(k) for the value k voxels along the axis, a smoothed value
 * starts as smooth[0] * v(0), and a derivative as 0. They gain smooth[k] * (v(k) + v(-k)) and derive[k] * (v(k) -
 * v(-k)) for k from 1 upwards, in that order. */
template <typename TReal>
struct Taps
{
  const TReal * smooth;
  const TReal * derive;
  int           radius;
  Border        border;
};

/** Keeps the arithmetic within the range of its type, whatever the magnitude of the values and of the spacing. Every
 * factor is a power of two, which changes no digit of a result. */
template <typename TReal>
struct Scaling
{
  static constexpr bool  IsFloat = std::is_same_v<TReal, float>;
  static constexpr TReal Largest = std::numeric_limits<TReal>::max();

  /** A sum of squares beyond these limits may have lost digits. It is made again, from components that are multiplied
   * or divided by Shift. */
  static constexpr auto LeastSquares = static_cast<TReal>(IsFloat ? 0x1p-80 : 0x1p-800);
  static constexpr auto MostSquares = static_cast<TReal>(IsFloat ? 0x1p80 : 0x1p800);
  static constexpr auto Shift = static_cast<TReal>(IsFloat ? 0x1p90 : 0x1p600);

  TReal input = 1;  ///< Multiplies floating-point pixels, so that the sum of two cannot overflow.
  TReal output = 1; ///< Undoes that, and the unit of length that the derivative's weights have.

  /** The length of a gradient. */
  CUDASEG_HD static TReal
  Length(TReal x, TReal y, TReal z)
  {
    const auto  squares = [&](TReal by) { return (x * by) * (x * by) + (y * by) * (y * by) + (z * by) * (z * by); };
    const TReal plain = squares(1);
    const TReal by = plain < LeastSquares ? Shift : (plain > MostSquares ? 1 / Shift : 1);
    return std::sqrt(squares(by)) / by;
  }

  /** The value that is written. Finite pixels give a finite one. Processors disagree on the bits of a computed NaN, so
   * it is replaced. */
  CUDASEG_HD TReal
  Finish(TReal value) const
  {
    if (value != value) // NOLINT(misc-redundant-expression)
    {
      return std::numeric_limits<TReal>::quiet_NaN();
    }
    const TReal largest = Largest;
    const TReal upper = value > largest ? value : largest;
    const TReal lower = value < -largest ? value : -largest;
    const TReal scaled = value * output;
    return scaled > upper ? upper : (scaled < lower ? lower : scaled);
  }
};

/** Sums in float would drown the small differences between large 32-bit integers. A second pass in double therefore
 * replaces the result of each voxel whose own value is wide, which means that 16 bits cannot hold it. */
template <typename T>
inline constexpr bool MayBeWide = std::is_integral_v<T> && sizeof(T) == 4;

template <typename T>
CUDASEG_HD bool
IsWide(T value)
{
  constexpr int64_t Limit = 1 << 16;
  return static_cast<int64_t>(value) >= Limit || static_cast<int64_t>(value) <= -Limit;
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
    return { values + m_Starts[axis], values + m_Starts[axis] + m_Radii[axis] + 1, m_Radii[axis], m_Border };
  }

  const Scaling<TReal> &
  GetScaling() const
  {
    return m_Scaling;
  }

private:
  Border                m_Border;
  Scaling<TReal>        m_Scaling;
  std::vector<TReal>    m_Values;
  std::array<size_t, 3> m_Starts{};
  std::array<int, 3>    m_Radii{};
};

void
Run(Cpu cpu, const Problem & problem);
void
Run(Gpu gpu, const Problem & problem);
} // namespace cudaseg::gaussian
