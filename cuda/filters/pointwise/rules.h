// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/operand.h"

#include <cmath>
#include <limits>

/** What each operation does to one pixel. Both sides of a choice are safe to compute, so that loops vectorise. */
namespace cudaseg::pointwise
{
/** Replaces any NaN by the quiet one, because processors differ in the sign and payload of a computed NaN. */
template <typename T>
CUDASEG_HD T
Canonical(T value)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    return value == value ? value : std::numeric_limits<T>::quiet_NaN(); // NOLINT(misc-redundant-expression)
  }
  else
  {
    return value;
  }
}

/** Whether ITK takes a number for 0. */
template <typename T>
CUDASEG_HD bool
IsAlmostZero(T value)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    return std::fabs(value) <= static_cast<T>(0.1 * std::numeric_limits<T>::epsilon());
  }
  else
  {
    return value == 0;
  }
}

/** The type in which sums and products of T wrap around, and never overflow. */
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;

/** Converts a value that is in TOutput's range. Narrow integers go through int32, which has vector instructions. */
template <typename TOutput, typename TReal>
CUDASEG_HD TOutput
Truncate(TReal value)
{
  return static_cast<TOutput>(static_cast<std::conditional_t<(sizeof(TOutput) < 4), int32_t, TOutput>>(value));
}

struct AddRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a, T b) const
  {
    return Canonical(static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b)));
  }
};

struct SubtractRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a, T b) const
  {
    return Canonical(static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b)));
  }
};

struct MultiplyRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a, T b) const
  {
    return Canonical(static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b)));
  }
};

struct DivideRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a, T b) const
  {
    const bool byZero = IsAlmostZero(b);
    T          quotient;
    if constexpr (std::is_floating_point_v<T>)
    {
      quotient = Canonical(a / b);
    }
    else
    {
      // No vector unit divides integers. A quotient that is not whole is at least 1 / |a| of itself from a whole
      // number, so rounding to a significand wider than T never carries it there.
      using Real = std::conditional_t<(sizeof(T) < 4), float, double>;
      // The lowest int32 over -1 wraps around to itself, as it does over 1.
      const bool wraps =
        std::is_same_v<T, int32_t> & (a == std::numeric_limits<T>::lowest()) & (b == static_cast<T>(-1));
      const auto divisor = static_cast<T>(b + static_cast<T>(byZero) + 2 * static_cast<T>(wraps));
      quotient = Truncate<T>(static_cast<Real>(a) / static_cast<Real>(divisor));
    }
    return byZero ? std::numeric_limits<T>::max() : quotient;
  }
};

struct MaximumRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a, T b) const
  {
    return a > b ? a : b;
  }
};

struct MinimumRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a, T b) const
  {
    return a < b ? a : b;
  }
};

struct AbsRule
{
  template <typename T>
  CUDASEG_HD T
  operator()(T a) const
  {
    if constexpr (std::is_floating_point_v<T>)
    {
      return Canonical(std::fabs(a));
    }
    else
    {
      return a < 0 ? SubtractRule{}(T{}, a) : a;
    }
  }
};

template <typename TOutput>
struct CastRule
{
  // Not constants, for which GCC would select among narrow results, in twice the instructions of a minimum and maximum.
  TOutput lowest = std::numeric_limits<TOutput>::lowest();
  TOutput highest = std::numeric_limits<TOutput>::max();
  TOutput forNaN = 0;

  template <typename T>
  CUDASEG_HD TOutput
  operator()(T a) const
  {
    if constexpr (std::is_floating_point_v<T> && std::is_integral_v<TOutput>)
    {
      const T least = static_cast<T>(lowest);
      const T limit = static_cast<T>(highest);
      const T number = a == a ? a : static_cast<T>(forNaN); // NOLINT(misc-redundant-expression)
      const T raised = number > least ? number : least;
      if constexpr (sizeof(TOutput) < sizeof(T))
      {
        return Truncate<TOutput>(raised < limit ? raised : limit);
      }
      else // A float rounds the limit up, out of a 32-bit type's range.
      {
        const TOutput inRange = Truncate<TOutput>(raised < limit ? raised : T{});
        return raised < limit ? inRange : highest;
      }
    }
    else if constexpr (std::is_floating_point_v<T>)
    {
      return Canonical(static_cast<TOutput>(a));
    }
    else
    {
      return static_cast<TOutput>(a);
    }
  }
};

template <typename TOutput>
struct RescaleRule
{
  double scale;
  double shift;
  double lowest;
  double highest;

  template <typename T>
  CUDASEG_HD TOutput
  operator()(T a) const
  {
    const double value = static_cast<double>(a) * scale + shift;
    const double capped = value > highest ? highest : value;
    if constexpr (std::is_integral_v<TOutput>)
    {
      return Truncate<TOutput>(capped > lowest ? capped : lowest); // NaN becomes the lowest.
    }
    else
    {
      return Canonical(static_cast<TOutput>(capped < lowest ? lowest : capped));
    }
  }
};

/** Integers of either sign come as unsigned ones. TOutput is an unsigned type of the output's width. */
template <typename TOutput>
struct ThresholdRule
{
  Scalar lower;
  Scalar upper;
  Scalar inside;
  Scalar outside;

  template <typename T>
  CUDASEG_HD TOutput
  operator()(T a) const
  {
    const T    from = lower.As<T>();
    const T    to = upper.As<T>();
    const auto yes = inside.As<TOutput>();
    const auto no = outside.As<TOutput>();
    if constexpr (std::is_floating_point_v<T>)
    {
      return ((from <= a) & (a <= to)) ? yes : no;
    }
    else
    {
      return static_cast<T>(a - from) <= static_cast<T>(to - from) ? yes : no;
    }
  }
};

struct MaskRule
{
  Scalar masking;
  Scalar outside;

  template <typename T, typename TMask>
  CUDASEG_HD T
  operator()(T a, TMask mask) const
  {
    const T replacement = outside.As<T>();
    return mask != masking.As<TMask>() ? a : replacement;
  }
};
} // namespace cudaseg::pointwise
