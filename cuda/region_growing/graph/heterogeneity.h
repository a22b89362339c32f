// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

#include <cmath>
#include <cstdint>
#include <cstring>

/** The record that is kept for each segment, and the cost of merging two segments, by which each round chooses. Every
 * formula gives the same bits for (a, b) as for (b, a). */
namespace cudaseg::region_growing
{
/** The head of a segment's record. After it come each band's mean, each band's sum of squared deviations and, for
 * moment features, the centroid and the sums of xx, yy, zz, xy, xz and yz about it. */
struct Segment
{
  double   heterogeneity;
  uint32_t area;
  uint32_t perimeter;
  uint32_t low[3];
  uint32_t high[3];

  CUDASEG_HD double *
  Sums()
  {
    return reinterpret_cast<double *>(this + 1);
  }
  CUDASEG_HD const double *
  Sums() const
  {
    return reinterpret_cast<const double *>(this + 1);
  }
};

inline constexpr int64_t HeadDoubles = sizeof(Segment) / sizeof(double);
inline constexpr int64_t MomentDoubles = 9;

/** The cube root of x >= 1, by Newton's method on its reciprocal. Maths libraries differ in the last bit. */
CUDASEG_HD inline double
CubeRoot(double x)
{
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof(bits));
  bits = 0x553ef00000000000 - bits / 3; // Divides the exponent by -3, and is within 4%.
  double reciprocal = 0;
  memcpy(&reciprocal, &bits, sizeof(bits));
  for (int step = 0; step < 4; ++step)
  {
    reciprocal += reciprocal * (1.0 / 3) * (1 - x * reciprocal * (reciprocal * reciprocal));
  }
  return x * reciprocal * reciprocal;
}

/** The largest eigenvalue of the symmetric matrix with the entries xx, yy, zz, xy, xz and yz. */
CUDASEG_HD inline double
LargestEigenvalue(const double * m)
{
  const double mean = (m[0] + m[1] + m[2]) / 3;
  const double x = m[0] - mean;
  const double y = m[1] - mean;
  const double z = m[2] - mean;
  const double square = (x * x + y * y + z * z + 2 * (m[3] * m[3] + m[4] * m[4] + m[5] * m[5])) / 6;
  if (square < 1e-100)
  {
    return mean;
  }
  // The root is mean + spread * (1 + 2u), where 4u^3 + 6u^2 = rise. Each step gains a digit or more.
  const double spread = std::sqrt(square);
  const double determinant =
    x * (y * z - m[5] * m[5]) - m[3] * (m[3] * z - m[5] * m[4]) + m[4] * (m[3] * m[5] - y * m[4]);
  const double rise = 1 + determinant / (2 * square * spread);
  double       u = 0;
  for (int step = 0; step < 14 && rise > 1e-14; ++step)
  {
    u = std::sqrt(rise / (6 + 4 * u));
  }
  return mean + spread * (1 + 2 * u);
}

/** The weights of the cost. A 2D image lies in x and z. */
struct Model
{
  const double * bandWeights; ///< Each is already multiplied by 1 - shape.
  double         compactWeight;
  double         smoothWeight;
  int32_t        bands;
  int16_t        moments;
  int16_t        volumetric;

  /** It is even, so that a GPU can load a record 16 bytes at a time. */
  CUDASEG_HD int64_t
  RecordDoubles() const
  {
    return HeadDoubles + 2 * bands + (moments != 0 ? MomentDoubles : 1);
  }

  /** The shape part of the heterogeneity. `sides` are the bounding box's, and `spread` is the six second moments. */
  CUDASEG_HD double
  ShapeTerm(double n, double perimeter, const double * sides, const double * spread) const
  {
    const double x = sides[0];
    const double y = sides[1];
    const double z = sides[2];
    if (moments == 0)
    {
      const double box = 2 * (volumetric != 0 ? x * y + y * z + z * x : x + z);
      return perimeter * (compactWeight * (volumetric != 0 ? CubeRoot(n) : std::sqrt(n)) + smoothWeight * n / box);
    }
    // A pixel is a unit square, of variance 1/12. A uniform ellipse's axis is 4 deviations, and an ellipsoid's
    // sqrt(20).
    constexpr double pi = 3.141592653589793;
    if (volumetric != 0)
    {
      const double axis = std::sqrt(20 * (LargestEigenvalue(spread) / n + 1.0 / 12));
      return compactWeight * n * axis / CubeRoot(6 / pi * n) + smoothWeight * x * y * z;
    }
    const double half = (spread[0] - spread[2]) / 2;
    const double largest = (spread[0] + spread[2]) / 2 + std::sqrt(half * half + spread[4] * spread[4]);
    return compactWeight * std::sqrt(4 * pi * (largest + n / 12)) + smoothWeight * x * z;
  }

  /** A segment's heterogeneity, from the rest of its record. */
  CUDASEG_HD double
  Heterogeneity(const Segment & segment) const
  {
    const double   n = segment.area;
    const double * squares = segment.Sums() + bands;
    double         colour = 0;
    for (int band = 0; band < bands; ++band)
    {
      colour += bandWeights[band] * std::sqrt(n * squares[band]);
    }
    double sides[3];
    for (int axis = 0; axis < 3; ++axis)
    {
      sides[axis] = segment.high[axis] - segment.low[axis] + 1;
    }
    return colour + ShapeTerm(n, segment.perimeter, sides, squares + bands + (moments != 0 ? 3 : 0));
  }

  /** The second moments of a union. `a` and `b` begin with their centroids, and `weight` is na * nb / n. */
  CUDASEG_HD static void
  UniteMoments(const double * a, const double * b, double weight, double * spread)
  {
    const double x = b[0] - a[0];
    const double y = b[1] - a[1];
    const double z = b[2] - a[2];
    const double products[6] = { x * x, y * y, z * z, x * y, x * z, y * z };
    for (int k = 0; k < 6; ++k)
    {
      spread[k] = a[3 + k] + b[3 + k] + products[k] * weight;
    }
  }

  /** The colour heterogeneity of a union. TBands is the number of bands, or 0 if it is known at run time. */
  template <int TBands>
  CUDASEG_HD double
  UnitedColour(const Segment & a, const Segment & b) const
  {
    // An area has 31 bits, and signed numbers convert faster.
    const int      count = TBands != 0 ? TBands : bands;
    const double   n = static_cast<int32_t>(a.area + b.area);
    const double   product = static_cast<double>(int64_t{ a.area } * b.area);
    const double * first = a.Sums();
    const double * second = b.Sums();
    const auto     term = [&](int band) {
      const double step = second[band] - first[band];
      return bandWeights[band] * std::sqrt(n * (first[count + band] + second[count + band]) + step * step * product);
    };
    double merged = 0;
    if constexpr (TBands != 0)
    {
      double terms[TBands]; // The terms are computed in vectors, and then summed in a fixed order.
#ifdef CUDASEG_OPENMP_SIMD
#  pragma omp simd
#endif
      for (int band = 0; band < TBands; ++band)
      {
        terms[band] = term(band);
      }
      for (const double value : terms)
      {
        merged += value;
      }
    }
    for (int band = 0; TBands == 0 && band < count; ++band)
    {
      merged += term(band);
    }
    return merged;
  }

  CUDASEG_HD static int32_t
  UnitedSide(const Segment & a, const Segment & b, int axis)
  {
    return static_cast<int32_t>((a.high[axis] < b.high[axis] ? b.high[axis] : a.high[axis]) -
                                (a.low[axis] < b.low[axis] ? a.low[axis] : b.low[axis]) + 1);
  }

  /** The rise in heterogeneity from two parts to their union. A rise as small as a rounding error counts as 0. */
  CUDASEG_HD static double
  Rise(double parts, double merged)
  {
    const double cost = merged - parts;
    return std::fabs(cost) < 1e-12 * merged ? 0 : cost;
  }

  /** The cost f of merging two segments whose common border has the length `shared`. */
  template <int TBands>
  CUDASEG_HD double
  Cost(const Segment & a, const Segment & b, uint32_t shared) const
  {
    const int    count = TBands != 0 ? TBands : bands;
    const double n = a.area + b.area;
    double       merged = UnitedColour<TBands>(a, b);
    double       sides[3];
    for (int axis = 0; axis < 3; ++axis)
    {
      sides[axis] = UnitedSide(a, b, axis);
    }
    if (moments != 0)
    {
      double spread[6];
      UniteMoments(a.Sums() + 2 * count, b.Sums() + 2 * count, static_cast<double>(a.area) * b.area / n, spread);
      merged += ShapeTerm(n, 0, sides, spread);
    }
    else
    {
      merged += ShapeTerm(n, a.perimeter + b.perimeter - 2 * shared, sides, nullptr);
    }
    return Rise(a.heterogeneity + b.heterogeneity, merged);
  }

  /** Adds b to a, by Chan's update, which is stable for any offset. The perimeter still includes their common edges. */
  CUDASEG_HD void
  Absorb(Segment & a, const Segment & b) const
  {
    const double   share = b.area / (static_cast<double>(a.area) + b.area);
    const double   weight = a.area * share;
    double *       first = a.Sums();
    const double * second = b.Sums();
    for (int band = 0; band < bands; ++band)
    {
      const double step = second[band] - first[band];
      first[band] += step * share;
      first[bands + band] += second[bands + band] + step * step * weight;
    }
    if (moments != 0)
    {
      first += 2 * bands;
      second += 2 * bands;
      UniteMoments(first, second, weight, first + 3);
      for (int axis = 0; axis < 3; ++axis)
      {
        first[axis] += (second[axis] - first[axis]) * share;
      }
    }
    a.area += b.area;
    a.perimeter += b.perimeter;
    for (int axis = 0; axis < 3; ++axis)
    {
      a.low[axis] = a.low[axis] < b.low[axis] ? a.low[axis] : b.low[axis];
      a.high[axis] = a.high[axis] < b.high[axis] ? b.high[axis] : a.high[axis];
    }
  }
};
} // namespace cudaseg::region_growing
