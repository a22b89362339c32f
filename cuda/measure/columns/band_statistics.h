// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/records.h"

namespace cudaseg::measure
{
/** One band over the pixels of a label that are not missing. Without any, the sum is 0 and the others are NaN. */
struct BandStatistics
{
  uint64_t count;
  double   mean;
  double   deviation; ///< Of the population.
  double   least;
  double   greatest;
  double   sum;
};

BandStatistics
StatisticsOf(const WholeSums & sums, ElementType type);
BandStatistics
StatisticsOf(const RealSums & sums);

/** Over a label that has so many pixels. Without any it is NaN. */
double
MeanOf(const RealTotal & total, uint64_t pixels);

/** The covariance of two whole numbers, from their sums and that of their products. It is exact until it is rounded. */
double
Covariance(uint64_t count, uint64_t sumA, uint64_t sumB, const WideSum & products);
} // namespace cudaseg::measure
