// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_directories.h"

#include "common/error.h"
#include "common/text.h"
#include "io/claims.h"
#include "io/tiff/tiff_file.h"

#include <tiffio.h>

#include <cmath>
#include <map>
#include <tuple>

namespace cudaseg::app
{
namespace
{

/** The entries should be bytes times 257, but some programs multiply them by 256 and some by 1. */
Palette
ReadPalette(TIFF * tiff, unsigned bits)
{
  std::array<std::uint16_t *, 3> colours{};
  if (bits > 16 || TIFFGetField(tiff, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]) == 0)
  {
    return {};
  }
  Palette  palette(std::size_t{ 1 } << bits, { 0, 0, 0, 255 });
  unsigned usedBits = 0;
  for (const std::uint16_t * entries : colours)
  {
    std::for_each_n(entries, palette.size(), [&](unsigned entry) { usedBits |= entry; });
  }
  const unsigned factor = usedBits < 256 ? 1 : usedBits % 256 == 0 ? 256 : 257;
  for (std::size_t i = 0; i < 3 * palette.size(); ++i)
  {
    palette[i / 3][i % 3] = static_cast<std::uint8_t>(colours[i % 3][i / 3] / factor);
  }
  return palette;
}

/** Whether a block of `stored` bytes could decode to `claimed` bytes. */
bool
CouldHold(unsigned compression, double stored, double claimed)
{
  switch (compression)
  {
    case COMPRESSION_NONE:
      return claimed <= stored;
    case COMPRESSION_LZW: // These have a best ratio.
    case COMPRESSION_JPEG:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_PACKBITS:
      return claimed <= 4096 * stored;
    default:
      return IsPlausible(claimed, stored);
  }
}

/** Sets `isWhole` and `rawOffset`. */
void
InspectBlocks(TIFF * tiff, std::uint64_t fileLength, TiffDirectory & page)
{
  const std::uint32_t blocks = page.isTiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  // The colour of YCbCr may be subsampled.
  const double samples = page.isPlanar || page.photometric == PHOTOMETRIC_YCBCR ? 1 : page.samples;
  const double rowBytes = samples * page.blockWidth * page.bits / 8;
  const double stripsPerPlane = std::ceil(static_cast<double>(page.height) / page.blockHeight);
  const bool   isStored = page.compression == COMPRESSION_NONE;
  bool         isRaw =
    isStored && !page.isTiled && !page.isPlanar && page.bits % 8 == 0 && page.photometric <= PHOTOMETRIC_PALETTE;
  auto          next = static_cast<double>(TIFFGetStrileOffset(tiff, 0));
  std::uint16_t bitOrder = FILLORDER_MSB2LSB;
  TIFFGetField(tiff, TIFFTAG_FILLORDER, &bitOrder);
  page.isWhole = blocks > 0;
  for (std::uint32_t block = 0; block < blocks && page.isWhole; ++block)
  {
    const std::uint64_t start = TIFFGetStrileOffset(tiff, block);
    const std::uint64_t count = TIFFGetStrileByteCount(tiff, block);
    const std::uint64_t room = fileLength - std::min(start, fileLength);
    const double        rowsLeft = page.height - std::fmod(block, stripsPerPlane) * page.blockHeight;
    const double        claimed = rowBytes * (page.isTiled ? static_cast<double>(page.blockHeight) * page.blockDepth
                                                           : std::min<double>(page.blockHeight, rowsLeft));
    const bool          isSparse = start == 0 || count == 0;
    // libtiff corrects the length of a strip that is not compressed.
    page.isWhole =
      isSparse || CouldHold(page.compression, static_cast<double>(isStored ? room : std::min(count, room)), claimed);
    isRaw = isRaw && !isSparse && static_cast<double>(start) == next;
    next += claimed;
  }
  if (isRaw && bitOrder == FILLORDER_MSB2LSB)
  {
    page.rawOffset = TIFFGetStrileOffset(tiff, 0);
  }
}

TiffDirectory
Describe(TIFF * tiff, bool keepsDescription)
{
  TiffDirectory page;
  std::uint32_t kind = 0;
  std::uint16_t planes = PLANARCONFIG_CONTIG;
  const char *  description = nullptr;
  TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
  TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
  TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
  TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &page.depth);
  TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.samples);
  TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
  TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &page.sampleFormat);
  TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
  TIFFGetField(tiff, TIFFTAG_COMPRESSION, &page.compression);
  TIFFGetField(tiff, TIFFTAG_ORIENTATION, &page.orientation);
  TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &planes);
  if (keepsDescription && TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) != 0 && description != nullptr)
  {
    page.description = description;
  }
  page.offset = TIFFCurrentDirOffset(tiff);
  page.isPage = (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  page.isPlanar = planes == PLANARCONFIG_SEPARATE && page.samples > 1;
  page.isTiled = TIFFIsTiled(tiff) != 0;
  page.palette = ReadPalette(tiff, page.bits);
  page.blockWidth = page.width;
  page.blockHeight = page.height;
  if (page.isTiled)
  {
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page.blockWidth);
    TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page.blockHeight);
    TIFFGetField(tiff, TIFFTAG_TILEDEPTH, &page.blockDepth);
  }
  else if (TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &page.blockHeight) != 0)
  {
    page.blockHeight = std::min(page.blockHeight, page.height);
  }
  return page;
}

std::string
NameOfCompression(unsigned compression)
{
  static const std::map<unsigned, const char *> names{ { 22610, "JPEG XR" },   { 33003, "JPEG 2000" },
                                                       { 33004, "JPEG 2000" }, { 33005, "JPEG 2000" },
                                                       { 34712, "JPEG 2000" }, { 34892, "JPEG" },
                                                       { 34933, "PNG" },       { 34934, "JPEG XR" },
                                                       { 50002, "JPEG XL" },   { 52546, "JPEG XL" } };
  const auto                                    name = names.find(compression);
  const TIFFCodec * const                       codec = TIFFFindCODEC(static_cast<std::uint16_t>(compression));
  return name != names.end() ? name->second : codec != nullptr ? codec->name : "an unknown method";
}

} // namespace

TiffDirectories
ListTiffDirectories(const std::filesystem::path & path, bool keepsDescriptions)
{
  const TiffFile      file(path);
  const std::uint64_t length = std::filesystem::file_size(path);
  TiffDirectories     directories;
  for (;;)
  {
    TiffDirectory page = Describe(file.Get(), keepsDescriptions);
    page.path = path;
    file.Require(page.depth > 0 && page.blockWidth > 0 && page.blockHeight > 0 && page.blockDepth > 0, "a page");
    InspectBlocks(file.Get(), length, page);
    directories.push_back(std::make_shared<const TiffDirectory>(std::move(page)));
    if (TIFFLastDirectory(file.Get()) != 0)
    {
      return directories;
    }
    file.Require(TIFFReadDirectory(file.Get()) != 0, "its list of pages");
  }
}

bool
AreAlike(const TiffDirectory & a, const TiffDirectory & b)
{
  const auto traits = [](const TiffDirectory & page) {
    const unsigned colours = page.photometric == PHOTOMETRIC_YCBCR ? PHOTOMETRIC_RGB : page.photometric;
    return std::tuple(page.width, page.height, page.depth, page.samples, page.bits, page.sampleFormat, colours);
  };
  return traits(a) == traits(b);
}

void
RequireDecodable(const TiffDirectory & page)
{
  if (TIFFIsCODECConfigured(page.compression) == 0)
  {
    throw InputError(Quote(page.path) + " is compressed with " + NameOfCompression(page.compression) + " (number " +
                     FormatNumber(page.compression) + "), which libtiff does not decode; save it with deflate or LZW");
  }
  if (!page.isWhole)
  {
    throw TruncatedFile(page.path);
  }
}

} // namespace cudaseg::app
