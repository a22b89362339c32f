// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/threshold/bins.h"
#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/shape.h"

#include <cmath>
#include <limits>

/** What the thresholds do with one pixel, which both back ends must do alike. */
namespace cudaseg::threshold
{
/** Some pixels, and which of them are present. */
struct Part
{
  ConstPixels     pixels;
  int64_t         count;
  const uint8_t * present;
};

/** Whether pixel `i` takes part in the range and the histogram. */
template <typename T>
CUDASEG_HD bool
Counts(T value, const uint8_t * present, int64_t i)
{
  constexpr T largest = std::numeric_limits<T>::max();
  if constexpr (std::is_floating_point_v<T>)
  {
    if (!(value >= -largest && value <= largest))
    {
      return false;
    }
  }
  return present == nullptr || present[i] != 0;
}

struct Range
{
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();

  CUDASEG_HD void
  Add(double low, double high)
  {
    minimum = low < minimum ? low : minimum;
    maximum = high > maximum ? high : maximum;
  }
};

/** Finds a pixel's bin. A value outside the range goes to the nearest bin. */
struct BinOf
{
  /** `edgeTable` is a copy of the bins' edges in the memory of the back end. */
  BinOf(const Bins & bins, const double * edgeTable)
    : count(bins.count)
    , first(bins.first)
    , shift(bins.shift)
    , edges(edgeTable)
    , origin(bins.edges.empty() ? 0 : bins.edges.front())
    , scale(bins.edges.empty() ? 0 : static_cast<double>(count) / (bins.edges.back() - origin))
  {}

  template <typename T>
  CUDASEG_HD int64_t
  operator()(T value) const
  {
    if constexpr (std::is_integral_v<T>)
    {
      return ClampIndex((value - first) >> shift, count);
    }
    else
    {
      // The estimate may be wrong by rounding, or be NaN if the range is extreme. The edges decide.
      const auto   last = static_cast<double>(count - 1);
      const double estimate = (value - origin) * scale;
      int64_t      bin = static_cast<int>(estimate > 0 ? (estimate < last ? estimate : last) : 0);
      while (value < edges[bin] && bin > 0)
      {
        --bin;
      }
      while (value >= edges[bin + 1] && bin < count - 1)
      {
        ++bin;
      }
      return bin;
    }
  }

  int64_t        count;
  int64_t        first;
  int            shift;
  const double * edges;
  double         origin;
  double         scale;
};

/** Compares pixels with a threshold in their own type, which vectors do fastest. */
template <typename T>
struct IsAbove
{
  explicit IsAbove(double threshold)
  {
    constexpr double lowest = std::numeric_limits<T>::lowest();
    constexpr double highest = std::numeric_limits<T>::max();
    always = std::is_integral_v<T> && threshold < lowest;
    bound =
      static_cast<T>(std::is_integral_v<T> ? std::floor(std::fmin(std::fmax(threshold, lowest), highest)) : threshold);
  }

  CUDASEG_HD uint8_t
  operator()(T value) const
  {
    return static_cast<uint8_t>(value > bound) | always;
  }

  T       bound;
  uint8_t always; ///< 1 if the threshold is below every value of the type.
};

/** Compares pixels with the weighted means around them. */
struct LocalComparison
{
  ConstPixels pixels;
  Pixels      means; ///< In the type that a Gaussian writes.
  int64_t     count;
  double      offset;
  double      tolerance; ///< The rounding error of a mean, as a share of it.
};

template <typename TReal>
struct IsAboveMean
{
  explicit IsAboveMean(const LocalComparison & comparison)
    : offset(static_cast<TReal>(comparison.offset))
    , tolerance(static_cast<TReal>(comparison.tolerance))
  {}

  template <typename T>
  CUDASEG_HD uint8_t
  operator()(T value, TReal mean) const
  {
    return static_cast<uint8_t>(static_cast<TReal>(value) - mean + offset > std::abs(mean) * tolerance);
  }

  TReal offset;
  TReal tolerance;
};

void
Mark(Cpu cpu, const LocalComparison & comparison, uint8_t * output);
void
Mark(Gpu gpu, const LocalComparison & comparison, uint8_t * output);

Range
FindRange(Cpu cpu, const Part & part);
Range
FindRange(Gpu gpu, const Part & part);

/** Adds to `counts`, which is in host memory. */
void
CountBins(Cpu cpu, const Part & part, const Bins & bins, std::vector<uint64_t> & counts);
void
CountBins(Gpu gpu, const Part & part, const Bins & bins, std::vector<uint64_t> & counts);

void
Mark(Cpu cpu, const Part & part, double threshold, uint8_t * output);
void
Mark(Gpu gpu, const Part & part, double threshold, uint8_t * output);
} // namespace cudaseg::threshold
