// SPDX-License-Identifier: Apache-2.0
#include "io/bytes/file_writer.h"

#include "common/error.h"

#include <unistd.h>

#include <cerrno>

namespace cudaseg::app
{
namespace
{

[[noreturn]] void
Fail(const std::filesystem::path & name)
{
  throw WriteFailure(name, std::generic_category().message(errno));
}

void
Store(std::string_view bytes, std::FILE * file, const std::filesystem::path & name)
{
  if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size())
  {
    Fail(name);
  }
}

} // namespace

FileWriter::FileWriter(const OutputFile & file)
  : m_Name(file.name)
  , m_File(file.descriptor >= 0 ? fdopen(dup(file.descriptor), "wb") : std::fopen(file.staged.c_str(), "wb"),
           std::fclose)
{
  if (!m_File)
  {
    Fail(m_Name);
  }
  if (file.isGzipped)
  {
    // It is given no memory to spare, so it holds one block at a time.
    m_Deflater = std::make_unique<Deflater>(
      DeflateWrapper::Gzip, 0, [stream = m_File.get(), name = m_Name](auto piece) { Store(piece, stream, name); });
  }
}

void
FileWriter::Write(std::string_view bytes)
{
  m_Deflater ? m_Deflater->Write(bytes) : Store(bytes, m_File.get(), m_Name);
}

void
FileWriter::Overwrite(std::string_view bytes)
{
  if (std::fseek(m_File.get(), 0, SEEK_SET) != 0)
  {
    Fail(m_Name);
  }
  Write(bytes);
}

void
FileWriter::Close()
{
  if (m_Deflater)
  {
    m_Deflater->Finish();
  }
  if (std::fclose(m_File.release()) != 0)
  {
    Fail(m_Name);
  }
}

void
WriteFile(const OutputFile & file, std::initializer_list<std::string_view> parts)
{
  FileWriter writer(file);
  for (const std::string_view part : parts)
  {
    writer.Write(part);
  }
  writer.Close();
}

} // namespace cudaseg::app
