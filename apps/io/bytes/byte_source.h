// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace cudaseg::app
{

/** The bytes of a file or of standard input, in order, inflated if need be. */
class ByteSource
{
public:
  ByteSource(std::filesystem::path path, std::uint64_t offset, bool isDeflated);
  ~ByteSource();
  ByteSource(const ByteSource &) = delete;
  ByteSource &
  operator=(const ByteSource &) = delete;

  /** Reads the next `count` bytes, and throws if there are fewer. */
  void
  Read(void * buffer, std::size_t count);

  void
  Skip(std::uint64_t count);

  /** The next word of a text that is not deflated, without a byte-order mark before it or a comma after it. */
  std::string
  ReadWord();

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
