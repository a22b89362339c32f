// SPDX-License-Identifier: Apache-2.0
#include "io/tiff_directories.h"

#include "io/file_bytes.h"

#include <array>
#include <fstream>
#include <set>

namespace cudaseg::app
{

std::optional<std::vector<TiffDirectory>>
ListTiffDirectories(const std::filesystem::path & path, std::uint64_t base)
{
  constexpr unsigned BigTiffVersion = 43;
  constexpr unsigned SubfileTypeTag = 254;
  constexpr unsigned OrientationTag = 274;
  constexpr unsigned ShortType = 3;
  constexpr unsigned ReducedOrMask = 0b101;

  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(base));
  const bool bigEndian = file.peek() == 'M';
  const auto read = [&](unsigned size) {
    std::array<char, 8> bytes{};
    file.read(bytes.data(), size);
    return DecodeUnsigned({ bytes.data(), size }, bigEndian);
  };
  file.ignore(2);
  const bool     isBig = read(2) == BigTiffVersion;
  const unsigned offsetSize = isBig ? 8 : 4;
  file.ignore(isBig ? 4 : 0);

  std::vector<TiffDirectory> directories;
  std::set<std::uint64_t>    seen;
  for (std::uint64_t offset = read(offsetSize); file && offset != 0; offset = read(offsetSize))
  {
    if (!seen.insert(offset).second)
    {
      return std::nullopt;
    }
    TiffDirectory directory{ offset };
    file.seekg(static_cast<std::streamoff>(base + offset));
    for (std::uint64_t entries = read(isBig ? 8 : 2); file && entries > 0; --entries)
    {
      const auto     tag = read(2);
      const unsigned valueSize = read(2) == ShortType ? 2 : 4;
      file.ignore(offsetSize);
      const auto value = read(valueSize);
      file.ignore(offsetSize - valueSize);
      directory.isPage &= tag != SubfileTypeTag || (value & ReducedOrMask) == 0;
      directory.isRotated |= tag == OrientationTag && value > 1;
    }
    directories.push_back(directory);
  }
  return file && !directories.empty() ? std::optional(directories) : std::nullopt;
}

} // namespace cudaseg::app
