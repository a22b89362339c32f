// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

#include <cstdio>

namespace cudaseg::app
{

/** Where samples lie in raster order. */
struct RawLayout
{
  std::filesystem::path file;
  std::uint64_t         offset = 0;         /**< Of the data in the file. Standard input is there already. */
  bool                  isDeflated = false; /**< As gzip or zlib. */
  std::uint64_t         skip = 0;           /**< Bytes of the inflated data that precede the samples. */
  bool                  isSwapped = false;
};

/** Refuses a file that is too short at once, where its length tells. */
ImageReader
OpenRaw(const Image & header, const RawLayout & layout);

/** Where the samples start if they end with the file, but no earlier than `least`. */
std::uint64_t
OffsetOfTrailingSamples(const Image & header, const std::filesystem::path & file, std::uint64_t least);

/** The bytes of a file or of standard input, in order, inflated if need be. */
class ByteSource
{
public:
  ByteSource(std::filesystem::path path, std::uint64_t offset, bool isDeflated);
  ~ByteSource();
  ByteSource(const ByteSource &) = delete;
  ByteSource &
  operator=(const ByteSource &) = delete;

  /** Throws unless there are `count` more. */
  void
  Read(void * buffer, std::size_t count);

  void
  Skip(std::uint64_t count);

  /** Inflates the rest of the stream, since the checksum is at its end. */
  void
  Finish();

private:
  struct Inflater;

  /** Returns how many bytes it read, which is at least one. */
  std::size_t
  ReadStored(void * buffer, std::size_t count);

  /** Returns how many bytes it made, which may be none. */
  std::size_t
  Inflate(void * buffer, std::size_t count);

  std::filesystem::path                            m_Path;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_File;
  std::unique_ptr<Inflater>                        m_Inflater;
};

} // namespace cudaseg::app
