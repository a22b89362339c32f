// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/statistics/order_free_sum.h"

#include <array>
#include <cmath>
#include <limits>

namespace cudaseg
{
double
OrderFreeSum::Value() const
{
  using Limits = std::numeric_limits<double>;
  if (m_Infinities != 0)
  {
    return m_Infinities == Positive ? Limits::infinity()
                                    : (m_Infinities == Negative ? -Limits::infinity() : Limits::quiet_NaN());
  }

  // After the carries only the first digit can be negative or exceed 32 bits.
  const auto carried = [this](int64_t sign) {
    std::array<int64_t, Places> digits{};
    for (int k = Places - 1; k > 0; --k)
    {
      digits[k] += sign * m_Digits[k];
      digits[k - 1] = digits[k] >> 32;
      digits[k] &= DigitMask;
    }
    digits[0] += sign * m_Digits[0];
    return digits;
  };
  const bool negative = carried(1)[0] < 0;
  const auto digits = carried(negative ? -1 : 1);

  // The leading 64 bits. The last also records whether any bit follows, so that the conversion rounds as the whole
  // would.
  auto leading = static_cast<uint64_t>(digits[0]);
  int  exponent = 32 * (m_Top - UnitsPlace);
  for (int k = 1; k < Places; ++k)
  {
    for (int bit = 31; bit >= 0; --bit)
    {
      if (leading >> 63 == 0)
      {
        leading <<= 1;
        --exponent;
      }
      leading |= static_cast<uint64_t>(digits[k] >> bit & 1);
    }
  }
  const double magnitude = std::ldexp(static_cast<double>(leading), exponent);
  return negative ? -magnitude : magnitude;
}
} // namespace cudaseg
