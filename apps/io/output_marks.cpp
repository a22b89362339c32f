// SPDX-License-Identifier: Apache-2.0
#include "io/output_marks.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/pictures/png_writer.h"
#include "io/raw/header_layout.h"
#include "io/tiff/tiff_file.h"

#include <tiffio.h>

namespace cudaseg::app
{
namespace
{

std::string
DataComment(std::uint64_t dataBytes)
{
  return "written by cudaseg: " + FormatNumber(dataBytes) + " bytes in the data file\n";
}

} // namespace

bool
IsMarkedSlice(const fs::path & file, Format format)
{
  try
  {
    if (format == Format::Png)
    {
      return IsPngOfSoftware(file, SliceSoftware);
    }
    const TiffFile tiff(file);
    const char *   software = nullptr;
    return TIFFGetField(tiff.Get(), TIFFTAG_SOFTWARE, &software) != 0 && std::string_view(software) == SliceSoftware;
  }
  catch (const InputError &)
  {
    return false; // No run leaves a file that cannot be read.
  }
}

std::string
MarkHeader(std::string header, Format format, std::uint64_t dataBytes)
{
  return header.insert(header.find('\n') + 1, (format == Format::Nrrd ? "# " : "Comment = ") + DataComment(dataBytes));
}

bool
IsMarkedDataFile(const fs::path & data, const fs::path & header)
{
  constexpr std::size_t FirstLinesBytes = 256;
  std::error_code       error;
  const std::uint64_t   length = fs::file_size(data, error);
  try
  {
    return !error && fs::is_regular_file(header, error) &&
           ReadBytes(header, 0, FirstLinesBytes).find(DataComment(length)) != std::string::npos &&
           fs::equivalent(DataFilesOf(TextHeader(header)).at(0), data, error);
  }
  catch (const InputError &)
  {
    return false; // The header was damaged since, or names a file that is gone.
  }
}

} // namespace cudaseg::app
