// SPDX-License-Identifier: Apache-2.0
#include "filters/packing/packing.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <string>

namespace cudaseg::packing
{
namespace
{
template <typename TBits, typename T>
TBits
PatternOf(T value)
{
  TBits bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}
} // namespace

uint64_t
BitsOf(double value, ElementType type, const char * what)
{
  if (type == ElementType::Of<double>())
  {
    return PatternOf<uint64_t>(value);
  }
  if (type.isFloat && (!std::isfinite(value) || std::abs(value) <= std::numeric_limits<float>::max()))
  {
    return PatternOf<uint32_t>(static_cast<float>(value));
  }
  const double end = std::ldexp(1.0, 8 * type.bytes - (type.isSigned ? 1 : 0));
  if (type.isFloat || value != std::floor(value) || value >= end || value < (type.isSigned ? -end : 0))
  {
    throw Error(ErrorKind::InvalidInput, std::string("the pixel type cannot hold the ") + what);
  }
  return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
}

Equals::Equals(double value, ElementType type, const char * what)
  : bits(BitsOf(value, type, what))
{
  if (std::isnan(value))
  {
    mask = 0;
  }
  else if (type.isFloat && (bits << (65 - 8 * type.bytes)) == 0)
  {
    mask >>= 65 - 8 * type.bytes;
    bits = 0;
  }
}
} // namespace cudaseg::packing
