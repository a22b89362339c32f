// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"

namespace cudaseg::measure
{
/** A sum of real numbers that does not depend on their order or grouping. It is zero when all its bytes are.
 *
 * Each term is cut into digits at fixed binary places, and each place is added by itself, with no carry. The four
 * highest places that any term reaches are kept, which is at least 83 bits of the largest term. OrderFreeSum follows
 * the same idea. This one has plain words, so that many threads of a GPU can add to it with atomics, and its shorter
 * digits leave room for 2^35 terms. */
struct TermSum
{
  static constexpr int Places = 4;
  static constexpr int DigitBits = 28;
  /** The value of `top` once a term was not finite. */
  static constexpr uint64_t NotFinite = 255;

  uint64_t top;            ///< The highest place.
  uint64_t digits[Places]; ///< From that place downward, in two's complement.

  /** The highest place that a term reaches. */
  CUDASEG_HD static uint64_t
  TopOf(double term)
  {
    const auto exponent = static_cast<uint32_t>(portable::BitCast<uint64_t>(term) >> 52 & 0x7ffU);
    return exponent == 0x7ff ? NotFinite : portable::Max<uint32_t>(exponent / DigitBits, 1);
  }

  /** For exponents from -1022 to 1023. */
  CUDASEG_HD static double
  PowerOfTwo(int exponent)
  {
    return portable::BitCast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
  }

  /** A digit at `digits[place]` counts 2 to this power. */
  CUDASEG_HD int
  ExponentOf(int place) const
  {
    return DigitBits * (static_cast<int>(top) - place) - 1022;
  }

  /** Adds the digits of a term to `sums`. The term must not reach above `top`. Cutting rounds towards zero, so a digit
   * is the same whichever places are kept. */
  CUDASEG_HD void
  Cut(double term, int64_t (&sums)[Places]) const
  {
    constexpr int64_t Base = int64_t{ 1 } << DigitBits;
    const double      scaled = term * PowerOfTwo(-ExponentOf(1));
    const auto        high = static_cast<int64_t>(scaled);
    const auto low = static_cast<int64_t>((scaled - static_cast<double>(high)) * static_cast<double>(Base * Base));
    sums[0] += high / Base;
    sums[1] += high % Base;
    sums[2] += low / Base;
    sums[3] += low % Base;
  }

  /** Makes room for larger terms, by dropping the lowest places. */
  void
  RaiseTo(uint64_t place)
  {
    // An empty sum has nothing to shift. Leaving it out here saves a branch that the processor could not predict.
    if (place > (top != 0 ? top : place))
    {
      const auto shift = static_cast<int>(place - top);
      for (int k = Places - 1; k >= 0; --k)
      {
        digits[k] = k >= shift ? digits[k - shift] : 0;
      }
    }
    top = portable::Max(top, place);
  }

  void
  Merge(TermSum other)
  {
    other.RaiseTo(top);
    RaiseTo(other.top);
    for (int k = 0; k < Places; ++k)
    {
      digits[k] += other.digits[k];
    }
  }
};

/** A number that is given as several terms, because one double could not hold it. */
template <int VTerms>
struct Terms
{
  double terms[VTerms];

  CUDASEG_HD uint64_t
  Top() const
  {
    uint64_t top = 0;
    for (const double term : terms)
    {
      top = portable::Max(top, TermSum::TopOf(term));
    }
    return top;
  }

  /** Calls `add(place, digit)` for each place of a sum that has been raised to Top. */
  template <typename TAdd>
  CUDASEG_HD void
  Cut(const TermSum & sum, const TAdd & add) const
  {
    if (sum.top != TermSum::NotFinite)
    {
      int64_t digits[TermSum::Places] = {};
      for (const double term : terms)
      {
        sum.Cut(term, digits);
      }
      CUDASEG_UNROLLED
      for (int place = 0; place < TermSum::Places; ++place)
      {
        add(place, digits[place]);
      }
    }
  }
};
} // namespace cudaseg::measure
