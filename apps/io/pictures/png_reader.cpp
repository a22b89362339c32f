// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/picture_reader.h"

#include "common/error.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/pictures/palette.h"

#include "itk_png.h"

#include <cstdio>

namespace cudaseg::app
{
namespace
{

/** libpng's state for one file. */
class Decoder
{
public:
  explicit Decoder(const std::filesystem::path & path)
    : m_Path(path)
    , m_File(std::fopen(path.c_str(), "rb"), std::fclose)
  {
    if (!m_File)
    {
      throw std::system_error(errno, std::generic_category(), "cannot open " + Quote(path));
    }
    m_Png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &m_Error, KeepError, nullptr);
    m_Info = png_create_info_struct(m_Png);
    if (m_Info == nullptr)
    {
      png_destroy_read_struct(&m_Png, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_init_io(m_Png, m_File.get());
  }
  ~Decoder() { png_destroy_read_struct(&m_Png, &m_Info, nullptr); }
  Decoder(const Decoder &) = delete;
  Decoder &
  operator=(const Decoder &) = delete;

  /** libpng reports errors by longjmp, so `calls` must own nothing that has a destructor. */
  template <typename TCalls>
  void
  Run(TCalls && calls)
  {
    if (setjmp(png_jmpbuf(m_Png)) != 0)
    {
      throw DamagedFile(m_Path, "it is truncated or corrupt (" + m_Error + ")");
    }
    calls(m_Png, m_Info);
  }

private:
  static void
  KeepError(png_structp png, png_const_charp message)
  {
    *static_cast<std::string *>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }

  std::filesystem::path                            m_Path;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_File;
  std::string                                      m_Error;
  png_structp                                      m_Png = nullptr;
  png_infop                                        m_Info = nullptr;
};

/** The file's palette, which is empty unless the samples are indices. */
Palette
PaletteOf(Decoder & decoder)
{
  png_colorp colours = nullptr;
  png_bytep  opacities = nullptr;
  int        entries = 0;
  int        translucent = 0;
  decoder.Run([&](png_structp png, png_infop info) {
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
    {
      png_get_PLTE(png, info, &colours, &entries);
      png_get_tRNS(png, info, &opacities, &translucent, nullptr);
    }
  });
  Palette palette;
  for (int i = 0; i < entries; ++i)
  {
    palette.push_back(
      { colours[i].red, colours[i].green, colours[i].blue, i < translucent ? opacities[i] : png_byte{ 255 } });
  }
  return palette;
}

/** Reads up to the first row. */
ImageReader
Describe(Decoder & decoder, const std::filesystem::path & path)
{
  ImageReader reader;
  Image &     image = reader.header;
  double      storedBytes = 0;
  decoder.Run([&](png_structp png, png_infop info) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); // Our own limits give a better message.
    png_read_info(png, info);
    storedBytes = static_cast<double>(png_get_rowbytes(png, info)) * png_get_image_height(png, info);
    image.geometry.size = { png_get_image_width(png, info), png_get_image_height(png, info), 1 };
  });
  RequireWithinLimits(image, path);
  RequireRoomFor(storedBytes, path, BestDeflateRatio);

  decoder.Run([&](png_structp png, png_infop info) {
    reader.storesAlpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0;
    png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ? png_set_packing(png) : png_set_expand(png);
    reader.granule = png_set_interlace_handling(png) > 1 ? png_get_image_height(png, info) : 1;
    if (!HostIsBigEndian())
    {
      png_set_swap(png);
    }
    png_read_update_info(png, info);

    image.type = png_get_bit_depth(png, info) == 16 ? SampleType::UInt16 : SampleType::UInt8;
    image.bands = png_get_channels(png, info);
    image.isRgb = image.bands >= 3;
    image.hasAlpha = image.bands % 2 == 0;
    int unit = 0;
    png_get_sCAL(png, info, &unit, &image.geometry.spacing[0], &image.geometry.spacing[1]);
  });
  return reader;
}

/** Decodes and discards rows, if the claim is suspect. */
void
VerifyClaim(Decoder & decoder, const ImageReader & reader, const std::filesystem::path & path)
{
  const Image &     header = reader.header;
  const std::size_t rows =
    BytesWorthVerifying(header.ClaimedBytes(), path) / (header.geometry.size[0] * header.VoxelBytes());
  const std::size_t passes = reader.granule > 1 ? PNG_INTERLACE_ADAM7_PASSES : 1;
  decoder.Run([&](png_structp png, png_infop) {
    for (std::size_t row = 0; row < rows * passes; ++row)
    {
      png_read_row(png, nullptr, nullptr);
    }
  });
}

void
ReadRows(Decoder & decoder, const Image & slab, bool isFirst, bool isLast)
{
  std::vector<png_bytep> rows(slab.Depth());
  for (std::size_t y = 0; y < rows.size(); ++y)
  {
    rows[y] = slab.Data<png_byte>() + y * (slab.ByteCount() / rows.size());
  }
  decoder.Run([&](png_structp png, png_infop) {
    isFirst && isLast ? png_read_image(png, rows.data()) : png_read_rows(png, rows.data(), nullptr, rows.size());
    if (isLast)
    {
      png_read_end(png, nullptr);
    }
  });
}

} // namespace

ImageReader
OpenPng(const std::filesystem::path & path, const ReadOptions & options)
{
  Decoder     probe(path);
  ImageReader reader = Describe(probe, path);
  VerifyClaim(probe, reader, path);
  reader.read = [path, header = reader.header, decoder = std::shared_ptr<Decoder>()](std::size_t first,
                                                                                     std::size_t count) mutable {
    if (first == 0)
    {
      decoder = std::make_shared<Decoder>(path);
      if (!HaveSameLayout(Describe(*decoder, path).header, header))
      {
        throw DamagedFile(path, "it changed while it was being read");
      }
    }
    Image      slab = header.MakeSlab(count);
    const bool isLast = first + count == header.geometry.LayerCount();
    ReadRows(*decoder, slab, first == 0, isLast);
    if (isLast)
    {
      decoder.reset();
    }
    return slab;
  };
  if (Palette palette = PaletteOf(probe); !palette.empty())
  {
    ApplyPalettes(reader, { std::move(palette) }, options);
  }
  return reader;
}

std::string
ReadPngExif(const std::filesystem::path & path)
{
  Decoder     decoder(path);
  png_uint_32 length = 0;
  png_bytep   bytes = nullptr;
  decoder.Run([&](png_structp png, png_infop info) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    png_get_eXIf_1(png, info, &length, &bytes);
  });
  return { bytes, bytes + length };
}

} // namespace cudaseg::app
