// SPDX-License-Identifier: Apache-2.0
#include "io/deflate.h"

#include "common/parallel.h"
#include "io/file_bytes.h"

#include "itk_zlib.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

namespace cudaseg::app
{
namespace
{
using namespace std::string_view_literals;

constexpr std::size_t BlockSize = std::size_t{ 1 } << 19;

/** Each block starts with an empty dictionary and ends on a byte boundary, so blocks can simply be joined. */
std::string
CompressBlock(std::string_view block, bool isLast)
{
  constexpr int RawStream = -MAX_WBITS;
  constexpr int MemoryLevel = 8;
  constexpr int FlushMarkerRoom = 16;
  z_stream      stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, RawStream, MemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
  {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream *)> release(&stream, deflateEnd);

  std::string packed(deflateBound(&stream, block.size()) + FlushMarkerRoom, '\0');
  stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(block.data()));
  stream.avail_in = block.size();
  stream.next_out = reinterpret_cast<Bytef *>(packed.data());
  stream.avail_out = packed.size();
  if (deflate(&stream, isLast ? Z_FINISH : Z_SYNC_FLUSH) != (isLast ? Z_STREAM_END : Z_OK) || stream.avail_out == 0)
  {
    throw std::logic_error("zlib did not compress a whole block");
  }
  packed.resize(stream.total_out);
  return packed;
}

} // namespace

void
Deflate(const std::vector<std::string_view> &         parts,
        DeflateWrapper                                wrapper,
        const std::function<void(std::string_view)> & sink)
{
  std::vector<std::string_view> blocks;
  for (const std::string_view part : parts)
  {
    for (std::size_t start = 0; start < part.size(); start += BlockSize)
    {
      blocks.push_back(part.substr(start, BlockSize));
    }
  }

  const bool isGzip = wrapper == DeflateWrapper::Gzip;
  const auto checksumOf = [isGzip](std::string_view block) {
    const auto * const bytes = reinterpret_cast<const Bytef *>(block.data());
    return isGzip ? crc32(0, bytes, block.size()) : adler32(1, bytes, block.size());
  };
  sink(isGzip ? "\x1F\x8B\x08\0\0\0\0\0\x04\xFF"sv : "\x78\x01"sv);

  // Batches bound the compressed data that is held in memory.
  const std::size_t batchSize = std::size_t{ 16 } * ThreadCount();
  uLong             checksum = checksumOf(""sv);
  uLong             length = 0;
  for (std::size_t first = 0; first < blocks.size(); first += batchSize)
  {
    const std::size_t        count = std::min(batchSize, blocks.size() - first);
    std::vector<std::string> packed(count);
    std::vector<uLong>       checksums(count);
    ParallelFor(count, [&](std::size_t i) {
      packed[i] = CompressBlock(blocks[first + i], first + i + 1 == blocks.size());
      checksums[i] = checksumOf(blocks[first + i]);
    });
    for (std::size_t i = 0; i < count; ++i)
    {
      const auto size = static_cast<z_off_t>(blocks[first + i].size());
      checksum = isGzip ? crc32_combine(checksum, checksums[i], size) : adler32_combine(checksum, checksums[i], size);
      length += size;
      sink(packed[i]);
    }
  }
  sink(isGzip ? EncodeWord(checksum, false) + EncodeWord(length, false) : EncodeWord(checksum, true));
}

} // namespace cudaseg::app
