// SPDX-License-Identifier: Apache-2.0

#include "measure/columns/band_statistics.h"

#include "primitives/order_key.h"
#include "primitives/portable_math.h"

#include <algorithm>
#include <limits>

namespace cudaseg::measure
{
namespace
{
constexpr double         NaN = std::numeric_limits<double>::quiet_NaN();
constexpr BandStatistics NoPixels{ 0, NaN, NaN, NaN, NaN, 0 };

/** A number rounded to 26 bits. What is left also fits in 26, so the product of any two such parts is exact. */
double
UpperHalf(double value)
{
  constexpr uint64_t LastKept = uint64_t{ 1 } << 27;
  return portable::BitCast<double>((portable::BitCast<uint64_t>(value) + LastKept / 2) & ~(LastKept - 1));
}

/** A sum with about twice the precision of a double. The variance is a small difference of two large numbers. */
struct PreciseSum
{
  double rounded = 0;
  double error = 0;

  /** Knuth's two-sum gives the rounding error of an addition exactly. */
  void
  Add(double term)
  {
    const double sum = rounded + term;
    const double added = sum - rounded;
    error += (rounded - (sum - added)) + (term - added);
    rounded = sum;
  }

  /** Dekker's method does the same for a product. std::fma would too, but MinGW's is not exact. */
  void
  AddProduct(double a, double b)
  {
    const double product = a * b;
    Add(product);
    const double upperA = UpperHalf(a);
    const double upperB = UpperHalf(b);
    const double lowerA = a - upperA;
    const double lowerB = b - upperB;
    error += upperA * upperB - product + upperA * lowerB + lowerA * upperB + lowerA * lowerB;
  }

  double
  Value() const
  {
    return rounded + error;
  }
};

PreciseSum
ValueOf(const TermSum & sum)
{
  if (sum.top == TermSum::NotFinite)
  {
    return { NaN, NaN };
  }
  PreciseSum value;
  double     unit = TermSum::PowerOfTwo(sum.ExponentOf(0));
  for (const uint64_t digit : sum.digits)
  {
    const auto rounded = static_cast<double>(static_cast<int64_t>(digit)); // A double cannot hold all of a large digit.
    value.Add(rounded * unit);
    value.error += static_cast<double>(static_cast<int64_t>(digit) - static_cast<int64_t>(rounded)) * unit;
    unit /= 1 << TermSum::DigitBits;
  }
  return value;
}

/** With an infinite value, the sum is that infinity, or NaN if there are both. */
PreciseSum
SumOf(const RealSums & sums)
{
  const double least = ValueOfKey(~sums.leastComplement);
  const double greatest = ValueOfKey(sums.greatest);
  if (std::isinf(least) || std::isinf(greatest))
  {
    return { least == -greatest ? NaN : least + greatest };
  }
  return ValueOf(sums.sum);
}

double
MeanFrom(const RealSums & sums, const PreciseSum & sum)
{
  const double mean = sum.Value() / static_cast<double>(sums.count);
  return std::isnan(mean) ? NaN : std::clamp(mean, ValueOfKey(~sums.leastComplement), ValueOfKey(sums.greatest));
}

double
SumOf(const WholeSums & sums, ElementType type)
{
  return static_cast<double>(static_cast<int64_t>(sums.sum - sums.count * WholeOffset(type)));
}
} // namespace

double
Covariance(uint64_t count, uint64_t sumA, uint64_t sumB, const WideSum & products)
{
  // The two products may wrap around, but their difference fits.
  const __uint128_t scaled = count * (__uint128_t{ products.high } << 64 | products.low) - __uint128_t{ sumA } * sumB;
  const auto        pixels = static_cast<double>(count);
  return static_cast<double>(static_cast<__int128_t>(scaled)) / (pixels * pixels);
}

double
MeanOf(const RealTotal & total, uint64_t pixels)
{
  constexpr double Infinity = std::numeric_limits<double>::infinity();
  const double     infinite = (total.hasInfinity[0] != 0 ? -Infinity : 0) + (total.hasInfinity[1] != 0 ? Infinity : 0);
  return (ValueOf(total.sum).Value() + infinite) / static_cast<double>(pixels);
}

BandStatistics
StatisticsOf(const WholeSums & sums, ElementType type)
{
  if (sums.count == 0)
  {
    return NoPixels;
  }
  return { sums.count,
           SumOf(sums, type) / static_cast<double>(sums.count),
           std::sqrt(Covariance(sums.count, sums.sum, sums.sum, sums.squares)),
           static_cast<double>(~sums.leastComplement) - WholeOffset(type),
           static_cast<double>(sums.greatest) - WholeOffset(type),
           SumOf(sums, type) };
}

BandStatistics
StatisticsOf(const RealSums & sums)
{
  if (sums.count == 0)
  {
    return NoPixels;
  }
  const auto       count = static_cast<double>(sums.count);
  const double     least = ValueOfKey(~sums.leastComplement);
  const double     greatest = ValueOfKey(sums.greatest);
  const PreciseSum sum = SumOf(sums);
  const double     mean = MeanFrom(sums, sum);

  // The squared differences from the mean add up to squares - sum^2 / count. Here sum = mean * count + remainder.
  PreciseSum remainder = sum;
  remainder.AddProduct(-mean, count);
  PreciseSum spread = ValueOf(sums.squares);
  spread.AddProduct(-mean, sum.rounded);
  spread.AddProduct(-mean, sum.error + remainder.Value());
  const double variance = least == greatest && std::isfinite(least) ? 0 : spread.Value() / count;
  return { sums.count, mean,     std::isfinite(variance) ? std::sqrt(std::max(variance, 0.0)) : NaN,
           least,      greatest, sum.Value() };
}
} // namespace cudaseg::measure
