// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/shape.h"

#include <vector>

namespace cudaseg::neighbourhood
{
/** A program of minima and maxima that finds the medians of many boxes along a row at once.
 *
 * It works on slots of `length` keys. The box's cross-section is sorted once for each x; sorted runs of 2, 4, ...
 * cross-sections are merged from shifted copies of shorter ones, so that neighbouring boxes share the work. Shifts
 * spoil the end of a slot: the first `length - extent.nx + 1` keys of the result are medians. */
struct MedianNetwork
{
  static constexpr int32_t Unused = -1;

  /** Positions are in keys from the start of slot 0. A step may write over its sources, which are never behind it. */
  struct Step
  {
    int32_t a;
    int32_t b;
    int32_t minimum;
    int32_t maximum;
  };

  MedianNetwork(const Shape & extent, int32_t length);

  /** At the start, slot i holds row i of the box. */
  std::vector<Step> steps;
  int32_t           slots = 0;
  int32_t           result = 0;
};
} // namespace cudaseg::neighbourhood
