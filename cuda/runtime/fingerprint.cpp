// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/fingerprint.h"

#include "cudaseg/runtime/parallel.h"

#include <cstring>
#include <numeric>
#include <vector>

namespace cudaseg
{
namespace
{
/** Folding the high half down keeps changes to high bits, such as the signs of floats, from cancelling each other. */
uint64_t
Mix(uint64_t hash, uint64_t value)
{
  value *= 0xC2B2AE3D27D4EB4F;
  hash = (hash + (value ^ value >> 32U)) * 0x9E3779B185EBCA87;
  return hash ^ hash >> 29U;
}

uint64_t
FingerprintOfPiece(const char * data, size_t bytes)
{
  // Independent lanes keep the multiplier busy.
  constexpr size_t Lanes = 8;
  constexpr size_t RowBytes = Lanes * sizeof(uint64_t);
  uint64_t         lanes[Lanes] = { 1, 2, 3, 4, 5, 6, 7, 8 };
  const auto       addRow = [&lanes](const char * row) {
    for (size_t lane = 0; lane < Lanes; ++lane)
    {
      uint64_t word = 0;
      std::memcpy(&word, row + lane * sizeof(word), sizeof(word));
      lanes[lane] = Mix(lanes[lane], word);
    }
  };
  size_t done = 0;
  for (; done + RowBytes <= bytes; done += RowBytes)
  {
    addRow(data + done);
  }
  char rest[RowBytes] = {};
  std::memcpy(rest, data + done, bytes - done);
  addRow(rest);
  return std::accumulate(lanes, lanes + Lanes, uint64_t{}, Mix);
}
} // namespace

uint64_t
MixFingerprint(uint64_t hash, uint64_t value)
{
  return Mix(hash, value);
}

uint64_t
Fingerprint(const void * data, size_t bytes, int threads)
{
  Context               context({ Backend::Cpu, threads });
  std::vector<uint64_t> pieces(DivideUp(static_cast<int64_t>(bytes), BytesPerTask));
  ParallelRanges(context, static_cast<int64_t>(bytes), BytesPerTask, [&](int64_t begin, int64_t end) {
    pieces[begin / BytesPerTask] = FingerprintOfPiece(static_cast<const char *>(data) + begin, end - begin);
  });
  return std::accumulate(pieces.begin(), pieces.end(), uint64_t{ bytes }, Mix);
}
} // namespace cudaseg
