// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/portable_math.h"

namespace cudaseg
{
struct RandomWords
{
  uint32_t a;
  uint32_t b;
  uint32_t c;
  uint32_t d;
};

/** Philox4x32-10, of Salmon and others: 128 random bits that depend only on a key and a counter, so that any thread can
 * draw any number. */
CUDASEG_HD inline RandomWords
Philox(uint64_t key, RandomWords counter)
{
  auto low = static_cast<uint32_t>(key);
  auto high = static_cast<uint32_t>(key >> 32);
  CUDASEG_UNROLLED
  for (int round = 0; round < 10; ++round)
  {
    const uint64_t first = uint64_t{ 0xD2511F53U } * counter.a;
    const uint64_t second = uint64_t{ 0xCD9E8D57U } * counter.c;
    counter = { static_cast<uint32_t>(second >> 32) ^ counter.b ^ low,
                static_cast<uint32_t>(second),
                static_cast<uint32_t>(first >> 32) ^ counter.d ^ high,
                static_cast<uint32_t>(first) };
    low += 0x9E3779B9U;
    high += 0xBB67AE85U;
  }
  return counter;
}

/** Turns random bits into a uniform number that lies strictly between 0 and 1. */
CUDASEG_HD inline float
UnitOf(uint32_t word)
{
  return (static_cast<float>(static_cast<int32_t>(word >> 9)) + 0.5F) * 0x1p-23F;
}
} // namespace cudaseg
