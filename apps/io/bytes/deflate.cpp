// SPDX-License-Identifier: Apache-2.0
#include "io/bytes/deflate.h"

#include "common/parallel.h"
#include "io/bytes/file_bytes.h"

#include "itk_zlib.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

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

Deflater::Deflater(DeflateWrapper wrapper, std::uint64_t memoryBytes, std::function<void(std::string_view)> sink)
  : m_IsGzip(wrapper == DeflateWrapper::Gzip)
  // A block is held plain and packed, and has zlib's state.
  , m_BatchBytes(BlockSize *
                 std::clamp<std::uint64_t>(memoryBytes / (3 * BlockSize), 1, std::uint64_t{ 16 } * ThreadCount()))
  , m_Sink(std::move(sink))
  , m_Checksum(ChecksumOf(""sv))
{
  m_Pending.reserve(m_BatchBytes);
  m_Sink(m_IsGzip ? "\x1F\x8B\x08\0\0\0\0\0\x04\xFF"sv : "\x78\x01"sv);
}

void
Deflater::Write(std::string_view bytes)
{
  while (!bytes.empty())
  {
    // A full batch waits until it is known not to hold the last block.
    if (m_Pending.size() == m_BatchBytes)
    {
      CompressPending(false);
    }
    const std::string_view taken = bytes.substr(0, m_BatchBytes - m_Pending.size());
    m_Pending += taken;
    bytes.remove_prefix(taken.size());
  }
}

void
Deflater::Finish()
{
  CompressPending(true);
  m_Sink(m_IsGzip ? EncodeWord(m_Checksum, false) + EncodeWord(m_Length, false) : EncodeWord(m_Checksum, true));
}

void
Deflater::CompressPending(bool isLast)
{
  const auto block = [this](std::size_t i) { return std::string_view(m_Pending).substr(i * BlockSize, BlockSize); };
  const std::size_t        count = std::max<std::size_t>(1, (m_Pending.size() + BlockSize - 1) / BlockSize);
  std::vector<std::string> packed(count);
  std::vector<uLong>       checksums(count);
  ParallelFor(count, [&](std::size_t i) {
    packed[i] = CompressBlock(block(i), isLast && i + 1 == count);
    checksums[i] = ChecksumOf(block(i));
  });
  for (std::size_t i = 0; i < count; ++i)
  {
    const auto size = static_cast<z_off_t>(block(i).size());
    m_Checksum =
      m_IsGzip ? crc32_combine(m_Checksum, checksums[i], size) : adler32_combine(m_Checksum, checksums[i], size);
    m_Sink(packed[i]);
  }
  m_Length += m_Pending.size();
  m_Pending.clear();
}

unsigned long
Deflater::ChecksumOf(std::string_view block) const
{
  const auto * const bytes = reinterpret_cast<const Bytef *>(block.data());
  return m_IsGzip ? crc32(0, bytes, block.size()) : adler32(1, bytes, block.size());
}

} // namespace cudaseg::app
