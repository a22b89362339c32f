// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace hwy
{
struct __attribute__((may_alias)) uint128_t
{
  uint64_t lo;
  uint64_t hi;
};

struct SortAscending
{};

inline void
VQSort(uint128_t * keys, size_t count, SortAscending)
{
  std::sort(keys, keys + count, [](const uint128_t & a, const uint128_t & b) {
    return (__uint128_t{ a.hi } << 64 | a.lo) < (__uint128_t{ b.hi } << 64 | b.lo);
  });
}
} // namespace hwy
