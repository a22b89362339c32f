// SPDX-License-Identifier: Apache-2.0
#include "io/bytes/file_bytes.h"

#include "common/error.h"
#include "common/text.h"

#include <unistd.h>

#include <cstring>
#include <fstream>

namespace cudaseg::app
{

std::string
ReadBytes(const fs::path & path, std::uint64_t offset, std::size_t count)
{
  std::ifstream file(path, std::ios::binary);
  std::string   bytes(count, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(file.gcount());
  return bytes;
}

std::uint64_t
DecodeUnsigned(std::string_view bytes, bool bigEndian)
{
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
  {
    value = value << 8U | static_cast<unsigned char>(bytes[bigEndian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

double
DecodeDouble(std::string_view bytes, bool bigEndian)
{
  const std::uint64_t bits = DecodeUnsigned(bytes, bigEndian);
  double              value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

std::string
EncodeWord(std::uint64_t value, bool bigEndian)
{
  std::string bytes(4, '\0');
  for (unsigned i = 0; i < 4; ++i)
  {
    bytes[bigEndian ? 3 - i : i] = static_cast<char>(value >> (8 * i));
  }
  return bytes;
}

void
RequireReadableFile(const fs::path & path)
{
  if (access(path.c_str(), R_OK) != 0)
  {
    const std::string cause = std::generic_category().message(errno);
    throw InputError("cannot read " + Quote(path) + ": " + cause + "; check the path");
  }
  if (!fs::is_regular_file(path))
  {
    throw InputError("cannot read " + Quote(path) + ": it is not a regular file; save the image to one first");
  }
  if (fs::file_size(path) == 0)
  {
    throw DamagedFile(path, "it is empty");
  }
}

bool
HasByteOrderMark(const fs::path & path)
{
  return ReadBytes(path, 0, ByteOrderMark.size()) == ByteOrderMark;
}

fs::path
SiblingFile(const fs::path & path, const std::string & extension)
{
  fs::path stem = path;
  if (ToLower(stem.extension().string()) == ".gz")
  {
    stem.replace_extension();
  }
  stem.replace_extension();
  for (std::string suffix : { extension, extension + ".gz" })
  {
    std::error_code tooLong;
    if (fs::exists(stem.string() + suffix, tooLong))
    {
      return stem.string() + suffix;
    }
    std::transform(suffix.begin(), suffix.end(), suffix.begin(), [](unsigned char c) { return std::toupper(c); });
    if (fs::exists(stem.string() + suffix, tooLong))
    {
      return stem.string() + suffix;
    }
  }
  return stem.string() + extension;
}

std::vector<fs::path>
ListSideFiles(const fs::path & path)
{
  const std::string        own = ToLower(path.extension().string());
  std::vector<std::string> extensions{ ".wld", ".prj" };
  if (own.size() > 2) // .pgw and .pngw for .png
  {
    extensions.insert(extensions.begin(), { own.substr(0, 2) + own.back() + 'w', own + 'w' });
  }
  std::vector<fs::path> files(extensions.size());
  std::transform(extensions.begin(), extensions.end(), files.begin(), [&](auto & e) { return SiblingFile(path, e); });
  files.emplace_back(path.string() + ".aux.xml");
  std::error_code ignored;
  const auto      isAbsent = [&](const fs::path & file) { return !fs::is_regular_file(file, ignored); };
  files.erase(std::remove_if(files.begin(), files.end(), isAbsent), files.end());
  return files;
}

} // namespace cudaseg::app
