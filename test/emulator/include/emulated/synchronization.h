// SPDX-License-Identifier: Apache-2.0
#pragma once

// Barriers, fences, votes and shuffles.

#include "language.h"

#include <cstdint>
#include <type_traits>

namespace cudaseg::emulator::detail
{

struct SourceLine
{
  const char * m_File;
  int          m_Line;
};

/** As a default argument, gives the place of the call. */
inline SourceLine
Caller(const char * file = __builtin_FILE(), int line = __builtin_LINE())
{
  return { file, line };
}

/** Waits for the whole block and returns how many of its threads voted. */
int
BlockBarrier(bool vote, SourceLine where);

enum class WarpOperation
{
  Barrier,
  Ballot,
  Shuffle
};

/** Waits for the living lanes of `mask`. Returns their ballot, or the value that lane `source` gave. */
std::uint64_t
WarpExchange(WarpOperation operation, unsigned mask, std::uint64_t value, int source);

void
Fence();

inline int
Lane()
{
  return static_cast<int>((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize);
}

/** CUDA has overloads for int and wider, so a narrower argument comes back promoted. */
template <typename T>
auto
Shuffle(unsigned mask, T value, int source)
{
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t), "CUDA shuffles only numbers");
  auto          promoted = +value;
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &promoted, sizeof(promoted));
  bits = WarpExchange(WarpOperation::Shuffle, mask, bits, source);
  __builtin_memcpy(&promoted, &bits, sizeof(promoted));
  return promoted;
}

} // namespace cudaseg::emulator::detail

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA chose these names.
inline void
__syncthreads(cudaseg::emulator::detail::SourceLine where = cudaseg::emulator::detail::Caller())
{
  cudaseg::emulator::detail::BlockBarrier(false, where);
}

inline int
__syncthreads_count(int predicate, cudaseg::emulator::detail::SourceLine where = cudaseg::emulator::detail::Caller())
{
  return cudaseg::emulator::detail::BlockBarrier(predicate != 0, where);
}

inline int
__syncthreads_or(int predicate, cudaseg::emulator::detail::SourceLine where = cudaseg::emulator::detail::Caller())
{
  return cudaseg::emulator::detail::BlockBarrier(predicate != 0, where) != 0;
}

inline int
__syncthreads_and(int predicate, cudaseg::emulator::detail::SourceLine where = cudaseg::emulator::detail::Caller())
{
  return cudaseg::emulator::detail::BlockBarrier(predicate == 0, where) == 0;
}

inline void
__threadfence()
{
  cudaseg::emulator::detail::Fence();
}

inline void
__threadfence_block()
{
  cudaseg::emulator::detail::Fence();
}

inline void
__syncwarp(unsigned mask = 0xffffffffU)
{
  using namespace cudaseg::emulator::detail;
  WarpExchange(WarpOperation::Barrier, mask, 0, 0);
}

inline unsigned
__ballot_sync(unsigned mask, int predicate)
{
  using namespace cudaseg::emulator::detail;
  return static_cast<unsigned>(WarpExchange(WarpOperation::Ballot, mask, predicate != 0, 0));
}

inline int
__any_sync(unsigned mask, int predicate)
{
  return __ballot_sync(mask, predicate) != 0;
}

inline int
__all_sync(unsigned mask, int predicate)
{
  return __ballot_sync(mask, predicate == 0) == 0;
}

template <typename T>
auto
__shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
  const int lane = cudaseg::emulator::detail::Lane();
  return cudaseg::emulator::detail::Shuffle(mask, value, (lane & -width) | (source & (width - 1)));
}

template <typename T>
auto
__shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
  const int lane = cudaseg::emulator::detail::Lane();
  const int source = lane - static_cast<int>(delta % warpSize);
  return cudaseg::emulator::detail::Shuffle(mask, value, source < (lane & -width) ? lane : source);
}

template <typename T>
auto
__shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
  const int lane = cudaseg::emulator::detail::Lane();
  const int source = lane + static_cast<int>(delta % warpSize);
  return cudaseg::emulator::detail::Shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}

template <typename T>
auto
__shfl_xor_sync(unsigned mask, T value, int laneMask, int width = warpSize)
{
  const int lane = cudaseg::emulator::detail::Lane();
  const int source = lane ^ (laneMask & (warpSize - 1));
  return cudaseg::emulator::detail::Shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}
// NOLINTEND(bugprone-reserved-identifier)
