// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <cstdint>
#include <cstring>

namespace cudaseg
{
/** A sum of up to 2^31 terms that does not depend on their order or grouping.
 *
 * Terms are cut into 32-bit digits at fixed binary places, and each place is added by itself, with no carry. The four
 * highest places that any term reaches are kept. So integers are exact, and a double loses only what lies more than 32
 * bits below the last bit of the largest term. */
class OrderFreeSum
{
public:
  OrderFreeSum() = default;

  CUDASEG_HD explicit OrderFreeSum(double term)
  {
    uint64_t bits;
    memcpy(&bits, &term, sizeof(bits));
    const auto exponent = static_cast<int32_t>(bits >> 52 & 0x7ffU);
    const bool negative = bits >> 63 != 0;
    uint64_t   significand = bits & ((uint64_t{ 1 } << 52) - 1);
    if (exponent == 0x7ff)
    {
      m_Infinities = significand != 0 ? Positive | Negative : (negative ? Negative : Positive);
      return;
    }
    significand |= exponent != 0 ? uint64_t{ 1 } << 52 : 0;
    const int32_t lastBit = (exponent != 0 ? exponent : 1) - 1075 + 32 * UnitsPlace;
    const int32_t shift = lastBit % 32;
    const int64_t sign = negative ? -1 : 1;
    m_Top = lastBit / 32 + 2;
    m_Digits[0] = sign * static_cast<int64_t>(significand >> 32 >> (32 - shift));
    m_Digits[1] = sign * static_cast<int64_t>(significand >> (32 - shift) & DigitMask);
    m_Digits[2] = sign * static_cast<int64_t>(significand << shift & DigitMask);
  }

  /** The integer `high` * 2^32 + `low`. */
  CUDASEG_HD
  OrderFreeSum(int64_t high, int64_t low)
    : m_Top(UnitsPlace + 2)
  {
    high += low >> 32;
    m_Digits[0] = high >> 32;
    m_Digits[1] = high & DigitMask;
    m_Digits[2] = low & DigitMask;
  }

  CUDASEG_HD OrderFreeSum &
  operator+=(OrderFreeSum other)
  {
    other.RaiseTo(m_Top);
    RaiseTo(other.m_Top);
    for (int k = 0; k < Places; ++k)
    {
      m_Digits[k] += other.m_Digits[k];
    }
    m_Infinities |= other.m_Infinities;
    return *this;
  }

  /** Rounded to the nearest double. NaN if a term was NaN, or if there were infinities of both signs. */
  double
  Value() const;

private:
  static constexpr int      Places = 4;
  static constexpr int32_t  UnitsPlace = 34; ///< Place 0 then holds the last bit of the smallest double.
  static constexpr int64_t  DigitMask = 0xffffffff;
  static constexpr uint32_t Positive = 1;
  static constexpr uint32_t Negative = 2;

  CUDASEG_HD void
  RaiseTo(int32_t top)
  {
    // One place at a time: an index that varies would move the digits out of a GPU's registers.
    for (int step = 0; step < Places && m_Top + step < top; ++step)
    {
      for (int k = Places - 1; k > 0; --k)
      {
        m_Digits[k] = m_Digits[k - 1];
      }
      m_Digits[0] = 0;
    }
    m_Top = m_Top < top ? top : m_Top;
  }

  int64_t  m_Digits[Places] = {}; ///< From place m_Top downward.
  int32_t  m_Top = 0;
  uint32_t m_Infinities = 0;
};
} // namespace cudaseg
