// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cudaseg::app
{

enum class DeflateWrapper
{
  Gzip,
  Zlib
};

/** Compresses on all threads into one ordinary stream, which `sink` receives in pieces. The bytes depend neither on the
 * number of threads, nor on the memory, nor on how the data is cut into calls. */
class Deflater
{
public:
  Deflater(DeflateWrapper wrapper, std::uint64_t memoryBytes, std::function<void(std::string_view)> sink);

  void
  Write(std::string_view bytes);

  void
  Finish();

private:
  void
  CompressPending(bool isLast);

  unsigned long
  ChecksumOf(std::string_view block) const;

  bool                                  m_IsGzip;
  std::size_t                           m_BatchBytes;
  std::function<void(std::string_view)> m_Sink;
  std::string                           m_Pending;
  unsigned long                         m_Checksum;
  std::uint64_t                         m_Length = 0;
};

} // namespace cudaseg::app
