// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/morphology/grey.h"

namespace cudaseg::morphology
{
/** The vector loops of grey morphology on the CPU, for one width of key. Counts and pitches are in keys. */
struct RowKernels
{
  /** Maximum works in whole steps of this many bytes, so its arrays need that much slack. */
  static constexpr int64_t StepBytes = 256;

  /** The pitch of the strips that slide works on. */
  static constexpr int64_t StripBytes = 2 * StepBytes;

  struct Rows
  {
    const char * from;
    int64_t      fromPitch;
    char *       to;
    int64_t      toPitch;
    int64_t      width;
    int64_t      height;
  };

  struct Target
  {
    char * keys;
    bool   keep; ///< Whether its own keys take part.
  };

  void (*encode)(const GreyStage & stage, const Rows & rows);
  void (*decode)(const GreyStage & stage, const Rows & rows);

  /** Writes the boundary's key. */
  void (*fill)(const GreyStage & stage, char * keys, int64_t count);

  /** Writes the elementwise maximum of the sources to each target. */
  void (*maximum)(const std::vector<const char *> & sources, const std::vector<Target> & targets, int64_t count);

  /** Replaces each of the first `count` rows of a strip by the maximum of the `length` rows from it on. */
  void (*slide)(char * strip, int64_t count, int64_t length);

  /** Writes the elementwise maximum of the key `least` and some rows. `count` is at least StepBytes. Meanwhile it asks
   * the cache for the row `upcoming`. */
  using Combine = void (*)(const GreyStage &    stage,
                           const char * const * sources,
                           size_t               sourceCount,
                           uint64_t             least,
                           char *               output,
                           int64_t              count,
                           const char *         upcoming);
  Combine combinePixels;
  Combine combinePixelsToKeys;
  Combine combineKeysToPixels;
};

/** Returns the loops for a pixel type in the current instruction set. */
RowKernels
RowKernelsFor(ElementType type);
} // namespace cudaseg::morphology
