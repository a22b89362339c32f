// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

using TIFF = struct tiff;

namespace cudaseg::app
{

/** A file that libtiff has open for reading. It keeps libtiff's errors instead of printing them. */
class TiffFile
{
public:
  /** Reads the first directory. `mode` is that of TIFFOpen. */
  explicit TiffFile(const std::filesystem::path & path, const char * mode = "rc");
  ~TiffFile();
  TiffFile(const TiffFile &) = delete;
  TiffFile &
  operator=(const TiffFile &) = delete;

  TIFF *
  Get() const
  {
    return m_Handle.get();
  }

  const std::filesystem::path &
  Path() const
  {
    return m_Path;
  }

  /** Throws if a call to libtiff did not succeed, or met the end of the file or damaged pixels. `part` says what was
   * being read. */
  void
  Require(bool succeeded, std::string_view part) const;

  /** The contents of a private tag of bytes in the current directory. Empty if there is none. */
  std::string
  PrivateBytes(std::uint32_t tag) const;

  /** The same for a tag of unsigned integers or of fractions. */
  std::vector<double>
  PrivateNumbers(std::uint32_t tag) const;

  struct Source;

private:
  std::filesystem::path                   m_Path;
  std::unique_ptr<Source>                 m_Source;
  std::unique_ptr<TIFF, void (*)(TIFF *)> m_Handle;
};

/** The orientation in a block of EXIF, which has the structure of a TIFF file. It is 1 if the block gives none. */
unsigned
ReadExifOrientation(std::string_view exif);

} // namespace cudaseg::app
