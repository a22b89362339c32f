// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/picture_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/gdal/gdal_plugin.h"
#include "io/itk/itk_reader.h"
#include "io/tiff/tiff_file.h"

#include <cmath>

namespace cudaseg::app
{
using namespace std::string_view_literals;

namespace
{

constexpr auto ExifName = "Exif\0\0"sv;

/** Neither decoder turns the other colour spaces into RGB. */
void
RequireRgbOrGrey(const std::string & head, const fs::path & path)
{
  constexpr auto Enumerated = "colr\x01"sv;
  const auto     at = head.substr(0, head.find("jp2c")).find(Enumerated);
  if (head[0] != 0 || at == std::string::npos || at + 11 > head.size())
  {
    return;
  }
  if (const auto space = DecodeUnsigned(head.substr(at + 7, 4), true); space >= 11 && space <= 14)
  {
    throw InputError(Quote(path) + " is JPEG 2000 in " + (space == 14 ? "Lab" : "CMYK") +
                     "; convert it to RGB or grey");
  }
}

/** The EXIF block among the segments that precede a JPEG's pixels. Empty if there is none. */
std::string
ReadJpegExif(const fs::path & path)
{
  constexpr auto ExifSegment = "\xFF\xE1"sv;
  constexpr auto StartOfScan = "\xFF\xDA"sv;
  for (std::uint64_t at = 2;;)
  {
    const std::string head = ReadBytes(path, at, 4 + ExifName.size());
    if (head.size() < 4 + ExifName.size() || head[0] != '\xFF' || StartsWith(head, StartOfScan))
    {
      return {};
    }
    const std::uint64_t length = DecodeUnsigned(head.substr(2, 2), true);
    if (StartsWith(head, ExifSegment) && EndsWith(head, ExifName))
    {
      return ReadBytes(path, at + head.size(), length);
    }
    at += head[1] == '\xFF' ? 1 : 2 + length; // A marker may be padded.
  }
}

/** The EXIF chunk of a WebP file, which usually follows the pixels. Empty if there is none, or for another format. */
std::string
ReadWebpExif(const fs::path & path)
{
  constexpr std::size_t HeadBytes = 8;
  if (ReadBytes(path, 8, 8) != "WEBPVP8X") // Only the extended format has metadata.
  {
    return {};
  }
  for (std::uint64_t at = 12;;)
  {
    const std::string head = ReadBytes(path, at, HeadBytes);
    if (head.size() < HeadBytes)
    {
      return {};
    }
    const std::uint64_t length = DecodeUnsigned(head.substr(4), false);
    if (StartsWith(head, "EXIF"))
    {
      const std::string exif = ReadBytes(path, at + HeadBytes, std::min<std::uint64_t>(length, 1 << 20));
      return exif.substr(StartsWith(exif, ExifName) ? ExifName.size() : 0); // Some programs keep JPEG's prefix.
    }
    at += HeadBytes + length + length % 2;
  }
}

} // namespace

ImageReader
OpenJpeg2000(const fs::path & path, const ReadOptions & options, Notes & notes)
{
  const std::string head = ReadBytes(path, 0, 1 << 16);
  RequireRgbOrGrey(head, path);
#if CUDASEG_WITH_GDAL
  if (Gdal().readsJpeg2000())
  {
    return Gdal().openRaster(path, options, notes);
  }
#endif
  RequireAvailable(Format::Jpeg2000, path);
  constexpr auto GeoTiffBox = "uuid\xB1\x4B\xF8\xBD"sv;
  if (head.find(GeoTiffBox) != std::string::npos || head.find("gml.root-instance") != std::string::npos)
  {
    notes.push_back(Quote(path) + " has map coordinates, which are kept only if GDAL has its JP2OpenJPEG driver");
  }
  return OpenWithItk(path, Format::Jpeg2000, options.scratch, notes);
}

void
RequireStill(const fs::path & path)
{
  constexpr std::size_t WebpFlagsAt = 20;
  const std::string     head = ReadBytes(path, 0, 1 << 16);
  if (StartsWith(head, "\x89PNG")
        ? head.find("\0\0\0\x08"
                    "acTL"sv) < head.find("IDAT")
        : head.find("WEBPVP8X") == 8 && head.size() > WebpFlagsAt && (head[WebpFlagsAt] & 2) != 0)
  {
    throw AnimatedFile(path);
  }
}

void
PlaceOnMap(ImageReader & reader, const fs::path & path, [[maybe_unused]] const ReadOptions & options, Notes & notes)
{
  std::vector<fs::path> files = ListSideFiles(path);
  const auto            world = std::find_if(files.begin(), files.end(), [](const fs::path & file) {
    return !HasExtension(file, ".prj") &&
           (!HasExtension(file, ".xml") || ReadBytes(file, 0, 1 << 20).find("<GeoTransform") != std::string::npos);
  });
  if (world == files.end())
  {
    return;
  }
#if CUDASEG_WITH_GDAL
  if (!Gdal().readMapPlacement(path, options, reader.header.geometry))
  {
    notes.push_back("GDAL found no map coordinates in " + Quote(*world) + ", so it is not used");
  }
#else
  notes.push_back(Quote(*world) + " is not used, since this build lacks GDAL");
#endif
  reader.files.insert(reader.files.end(), files.begin(), files.end());
}

bool
MayHaveGdalSideData(const fs::path & path)
{
  return fs::exists(path.string() + ".aux.xml") || fs::exists(path.string() + ".msk") ||
         (ReadBytes(path, 0, 2) == "\xFF\xD8" && ReadBytes(path, fs::file_size(path) - 2, 2) != "\xFF\xD9");
}

void
ApplyExifOrientation(ImageReader & reader, Format format, const fs::path & path, Notes & notes)
{
  const std::string exif = format == Format::Jpeg  ? ReadJpegExif(path)
                           : format == Format::Png ? ReadPngExif(path)
                                                   : ReadWebpExif(path);
  if (!exif.empty())
  {
    TurnUpright(reader, ReadExifOrientation(exif), path, notes);
  }
}

bool
IsScreenResolution(const Vector3 & millimetres)
{
  constexpr std::array DotsPerInch{ 72.0, 96.0, 144.0 };
  constexpr double     Tolerance = 2e-4; // 72 dpi is often written as 28.35 dots a centimetre.
  return millimetres[0] == millimetres[1] && std::any_of(DotsPerInch.begin(), DotsPerInch.end(), [&](double dots) {
           return std::abs(millimetres[0] * dots / 25.4 - 1) < Tolerance;
         });
}

} // namespace cudaseg::app
