// SPDX-License-Identifier: Apache-2.0
#include "io/bytes/byte_source.h"

#include "common/error.h"
#include "common/text.h"

#include "itk_zlib.h"

#include <algorithm>

namespace cudaseg::app
{

struct ByteSource::Inflater
{
  z_stream                    stream{};
  bool                        isAtEnd = false;
  std::array<Bytef, 1U << 16> input;
};

ByteSource::ByteSource(fs::path path, std::uint64_t offset, bool isDeflated)
  : m_Path(std::move(path))
  , m_File(stdin, [](std::FILE *) { return 0; })
{
  if (m_Path != StandardStream)
  {
    m_File = { std::fopen(m_Path.c_str(), "rb"), std::fclose };
    if (m_File && offset > fs::file_size(m_Path))
    {
      throw TruncatedFile(m_Path);
    }
    if (!m_File || fseeko(m_File.get(), static_cast<off_t>(offset), SEEK_SET) != 0)
    {
      throw std::system_error(errno, std::generic_category(), "cannot open " + Quote(m_Path));
    }
  }
  if (isDeflated)
  {
    constexpr int EitherWrapper = MAX_WBITS + 32;
    m_Inflater = std::make_unique<Inflater>();
    if (inflateInit2(&m_Inflater->stream, EitherWrapper) != Z_OK)
    {
      throw std::bad_alloc();
    }
  }
}

ByteSource::~ByteSource()
{
  if (m_Inflater)
  {
    inflateEnd(&m_Inflater->stream);
  }
}

std::size_t
ByteSource::ReadStored(void * buffer, std::size_t count)
{
  const std::size_t received = std::fread(buffer, 1, count, m_File.get());
  if (std::ferror(m_File.get()) != 0)
  {
    throw std::system_error(errno, std::generic_category(), "cannot read " + Quote(m_Path));
  }
  if (received == 0)
  {
    throw TruncatedFile(m_Path);
  }
  return received;
}

std::size_t
ByteSource::Inflate(void * buffer, std::size_t count)
{
  z_stream & stream = m_Inflater->stream;
  if (m_Inflater->isAtEnd) // A gzip file may hold several streams in a row.
  {
    inflateReset(&stream);
  }
  const auto room = static_cast<uInt>(std::min<std::size_t>(count, 1U << 30U));
  stream.next_out = static_cast<Bytef *>(buffer);
  stream.avail_out = room;
  const int status = inflate(&stream, Z_NO_FLUSH);
  m_Inflater->isAtEnd = status == Z_STREAM_END;
  if (status == Z_BUF_ERROR)
  {
    stream.next_in = m_Inflater->input.data();
    stream.avail_in = ReadStored(stream.next_in, m_Inflater->input.size());
  }
  else if (status != Z_OK && status != Z_STREAM_END)
  {
    throw DamagedFile(m_Path, "its compressed data is corrupt");
  }
  return room - stream.avail_out;
}

void
ByteSource::Read(void * buffer, std::size_t count)
{
  for (std::size_t done = 0; done < count;)
  {
    char * const next = static_cast<char *>(buffer) + done;
    done += m_Inflater ? Inflate(next, count - done) : ReadStored(next, count - done);
  }
}

void
ByteSource::Skip(std::uint64_t count)
{
  std::array<char, 1U << 16> unused;
  for (std::uint64_t done = 0; done < count; done += unused.size())
  {
    Read(unused.data(), std::min<std::uint64_t>(unused.size(), count - done));
  }
}

std::string
ByteSource::ReadWord()
{
  constexpr std::size_t Longest = 400; // Any double fits, even without an exponent.
  std::string           word;
  for (int c = 0; c != EOF && word.size() < Longest;)
  {
    c = getc_unlocked(m_File.get());
    if (c > ' ')
    {
      word += static_cast<char>(c);
      word.resize(word == ByteOrderMark ? 0 : word.size());
      continue;
    }
    word.resize(word.size() - (EndsWith(word, ",") ? 1 : 0));
    if (!word.empty())
    {
      break;
    }
  }
  return word.empty() ? throw TruncatedFile(m_Path) : word;
}

void
ByteSource::Finish()
{
  std::array<char, 4096> unused;
  while (m_Inflater && !m_Inflater->isAtEnd)
  {
    Inflate(unused.data(), unused.size());
  }
}

} // namespace cudaseg::app
