// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

// The passes over pixels that the input rules are made of. pixel_rules.h defines them once for both back ends.
namespace cudaseg::input
{
/** The types that an image may be stored in. */
using StoredTypes = TypeList<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t, float, double>;

/** How one chosen band is read. */
struct BandRule
{
  int    index;          ///< Among the stored bands.
  bool   noDataSuffices; ///< No-data in this band alone makes the pixel missing.
  double noData;         ///< NaN if there is none.
  double factor;
  double offset;
  double weight; ///< In the grey value.
};

struct PixelRule
{
  const BandRule * bands; ///< In the context's memory.
  int              count;
  int              stride;     ///< The number of stored bands.
  int              alpha = -1; ///< The stored band that is opacity, if one is.
  bool             isScaled = false;
  bool             allowsInfinity = false;
  bool             keepsNonFinite = false;
  bool             zeroIsMissing = false;
  int              greyBands = 0; ///< If not 0, the first so many bands are combined into one.
  double           totalWeight = 1;
};

template <typename TExecutor>
struct Steps
{
  /** Whether any of `count` samples is NaN, infinite unless that is allowed, or an integer that a double cannot hold.
   */
  static bool
  HasUnusable(TExecutor executor, ConstPixels samples, int64_t count, bool allowsInfinity);

  /** Writes 1 for each pixel that is present and not 0 in `within`, which may be null. Returns whether any is not. */
  static bool
  MarkPresent(TExecutor         executor,
              const PixelRule & rule,
              ConstPixels       stored,
              int64_t           count,
              const uint8_t *   within,
              uint8_t *         present);

  /** Writes the values. Where `keep` is given and is 0, they are 0. */
  static void
  Convert(TExecutor         executor,
          const PixelRule & rule,
          ConstPixels       stored,
          int64_t           count,
          const uint8_t *   keep,
          Pixels            values);

  /** See FillWithinSlices. */
  static std::vector<uint8_t>
  Fill(TExecutor executor, Pixels values, const uint8_t * present, const Shape & shape);
};
} // namespace cudaseg::input
