// SPDX-License-Identifier: Apache-2.0
#include "io/file_writer.h"

#include "common/error.h"

#include <unistd.h>

#include <cerrno>

namespace cudaseg::app
{

FileWriter::FileWriter(const OutputFile & file)
  : m_Name(file.name)
  , m_File(file.descriptor >= 0 ? fdopen(dup(file.descriptor), "wb") : std::fopen(file.staged.c_str(), "wb"),
           std::fclose)
{
  if (!m_File)
  {
    Fail();
  }
}

void
FileWriter::Write(std::string_view bytes)
{
  if (std::fwrite(bytes.data(), 1, bytes.size(), m_File.get()) != bytes.size())
  {
    Fail();
  }
}

void
FileWriter::Overwrite(std::string_view bytes)
{
  if (std::fseek(m_File.get(), 0, SEEK_SET) != 0)
  {
    Fail();
  }
  Write(bytes);
}

void
FileWriter::Close()
{
  if (std::fclose(m_File.release()) != 0)
  {
    Fail();
  }
}

void
FileWriter::Fail() const
{
  throw WriteFailure(m_Name, std::generic_category().message(errno));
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
