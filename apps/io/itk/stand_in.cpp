// SPDX-License-Identifier: Apache-2.0
#include "io/itk/stand_in.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/bytes/file_writer.h"

#include <fstream>

namespace cudaseg::app
{
namespace
{

std::string
Tidied(const std::string & text, bool keepsLastBlank)
{
  std::istringstream lines(text.substr(StartsWith(text, ByteOrderMark) ? ByteOrderMark.size() : 0));
  std::string        tidy;
  for (std::string line; std::getline(lines, line);)
  {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!line.empty() || (keepsLastBlank && lines.peek() == EOF))
    {
      tidy += line + '\n';
    }
  }
  return tidy;
}

} // namespace

StandIn::StandIn(const fs::path & scratch)
  : m_Folder(fs::absolute(scratch.empty() ? fs::temp_directory_path() : scratch))
{}

fs::path
StandIn::PlaceOf(const fs::path & file) const
{
  fs::path place = m_Folder.Path() / fs::absolute(file).lexically_normal().relative_path();
  fs::create_directories(place.parent_path());
  return place;
}

fs::path
StandIn::Link(const fs::path & file, const std::string & name) const
{
  fs::path place = name.empty() ? PlaceOf(file) : m_Folder.Path() / name;
  if (!fs::exists(place))
  {
    fs::create_symlink(fs::absolute(file), place);
  }
  return place;
}

fs::path
StandIn::CopyTidied(const fs::path & file, std::uint64_t textLength) const
{
  fs::path      place = PlaceOf(file);
  std::ifstream source(file, std::ios::binary);
  const bool    hasMore = source.seekg(static_cast<std::streamoff>(textLength)).peek() != EOF;
  fs::remove(place); // Writing through a link would change the user's file.
  std::ofstream copy(place, std::ios::binary);
  copy << Tidied(ReadBytes(file, 0, textLength), hasMore);
  if (!(hasMore ? copy << source.rdbuf() : copy).flush())
  {
    throw WriteFailure(place, "the scratch folder is full");
  }
  return place;
}

fs::path
StandIn::Write(const std::string & name, std::string_view text) const
{
  fs::path place = m_Folder.Path() / name;
  WriteFile({ place, place }, { text });
  return place;
}

} // namespace cudaseg::app
