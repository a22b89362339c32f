// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff.h"

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/gdal/gdal_scope.h"
#include "io/library_guard.h"
#include "io/tiff/tiff_file.h"
#include "io/tiff/tiff_geometry.h"

#include <cpl_conv.h>
#include <tiffio.h>

#include <cerrno>

namespace cudaseg::app
{
namespace
{

template <typename T>
void
CopyTag(TIFF * from, TIFF * to, std::uint32_t tag)
{
  if (T value{}; TIFFGetField(from, tag, &value) != 0)
  {
    TIFFSetField(to, tag, value);
  }
}

/** Compresses the bytes in place, and leaves them empty if it fails. */
void
Deflate(std::string & bytes)
{
  constexpr int Level = 1;
  std::string   packed(bytes.size() + bytes.size() / 8 + 128, '\0');
  std::size_t   length = 0;
  const bool    succeeded =
    CPLZLibDeflate(bytes.data(), bytes.size(), Level, packed.data(), packed.size(), &length) != nullptr;
  bytes.assign(packed, 0, succeeded ? length : 0);
}

/** Adds pages to a TIFF file, laid out as its first one is: in deflated strips, each of one band. GDAL would walk all
 * the earlier pages again for each new one. */
class TiffAppender
{
public:
  explicit TiffAppender(const OutputFile & file)
    : m_Name(file.name)
    , m_FirstPage(file.staged)
    , m_Handle(TIFFOpen(file.staged.c_str(), "am"), TIFFClose)
  {
    Require(m_Handle != nullptr);
  }

  /** Takes the strips of a page in the order of their rows. The last one ends the page. */
  void
  Add(std::string_view samples, std::uint32_t firstRow, std::uint16_t band)
  {
    const std::uint32_t index = TIFFComputeStrip(m_FirstPage.Get(), firstRow, band);
    const bool          endsPage = index + 1 == TIFFNumberOfStrips(m_FirstPage.Get());
    if (index == 0)
    {
      StartPage();
    }
    m_Waiting.push_back({ index, std::string(samples) });
    if (endsPage || m_Waiting.size() >= ThreadCount())
    {
      Flush();
    }
    if (endsPage)
    {
      Require(TIFFWriteDirectory(m_Handle.get()) != 0);
    }
  }

private:
  struct Strip
  {
    std::uint32_t index;
    std::string   bytes;
  };

  void
  StartPage()
  {
    TIFF * const from = m_FirstPage.Get();
    TIFF * const to = m_Handle.get();
    for (const std::uint32_t tag : { TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_ROWSPERSTRIP })
    {
      CopyTag<std::uint32_t>(from, to, tag);
    }
    for (const std::uint32_t tag : { TIFFTAG_BITSPERSAMPLE,
                                     TIFFTAG_SAMPLESPERPIXEL,
                                     TIFFTAG_SAMPLEFORMAT,
                                     TIFFTAG_PLANARCONFIG,
                                     TIFFTAG_PHOTOMETRIC,
                                     TIFFTAG_COMPRESSION })
    {
      CopyTag<std::uint16_t>(from, to, tag);
    }
    std::uint16_t   count = 0;
    std::uint16_t * meanings = nullptr;
    if (TIFFGetField(from, TIFFTAG_EXTRASAMPLES, &count, &meanings) != 0)
    {
      TIFFSetField(to, TIFFTAG_EXTRASAMPLES, count, meanings);
    }
  }

  /** Compresses the waiting strips in parallel, and writes them in order. */
  void
  Flush()
  {
    ParallelFor(m_Waiting.size(), [&](std::size_t i) { Deflate(m_Waiting[i].bytes); });
    for (auto & [index, bytes] : m_Waiting)
    {
      const auto length = static_cast<tmsize_t>(bytes.size());
      Require(length > 0 && TIFFWriteRawStrip(m_Handle.get(), index, bytes.data(), length) == length);
    }
    m_Waiting.clear();
  }

  void
  Require(bool succeeded) const
  {
    if (!succeeded)
    {
      throw WriteFailure(m_Name, std::generic_category().message(errno));
    }
  }

  std::filesystem::path                   m_Name;
  TiffFile                                m_FirstPage;
  std::unique_ptr<TIFF, void (*)(TIFF *)> m_Handle;
  std::vector<Strip>                      m_Waiting;
};

/** Writes whole strips past GDAL's cache, so that their order in the file does not depend on how the layers arrive.
 * GDAL writes the first page, which has the metadata, and a TiffAppender the others. */
class TiffWriter : public ImageWriter
{
public:
  TiffWriter(Image header, OutputFile file)
    : m_Header(std::move(header))
    , m_File(std::move(file))
    , m_RowBytes(m_Header.geometry.size[0] * m_Header.VoxelBytes())
    // Strips of about 256 kB compress well and in parallel.
    , m_StripRows(std::clamp<std::size_t>((std::size_t{ 256 } << 10U) / m_RowBytes, 1, m_Header.geometry.size[1]))
    , m_Strip(m_StripRows * m_RowBytes)
  {}

  ~TiffWriter() override
  {
    if (m_Page || m_Appender)
    {
      const LibraryGuard guard(m_File);
      m_Page.reset();
      m_Appender.reset();
    }
  }

  void
  Append(const Image & slab) override
  {
    const LibraryGuard guard(m_File);
    const GdalScope    gdal;
    // A side-car file would not be published.
    const CPLConfigOptionSetter noSideCar("GDAL_PAM_ENABLED", "NO", false);
    const std::size_t           height = m_Header.geometry.size[1];
    const std::size_t           width = m_Header.geometry.size[0];
    const GDALDataType          type = ToGdalType(m_Header.type);
    const auto                  bands = static_cast<int>(m_Header.bands);
    const auto                  bytes = static_cast<int>(SizeOf(m_Header.type));
    for (std::size_t offset = 0; offset < slab.ByteCount(); offset += m_RowBytes, ++m_Rows)
    {
      const std::size_t y = m_Rows % height;
      bool              isWritten = y > 0 || StartPage();
      const bool        endsStrip = (y + 1) % m_StripRows == 0 || y + 1 == height;
      for (int band = 0; isWritten && band < bands; ++band)
      {
        char * const strip = &m_Strip[m_Strip.size() / bands * band];
        GDALCopyWords64(slab.Data<char>() + offset + band * bytes,
                        type,
                        bands * bytes,
                        strip + y % m_StripRows * width * bytes,
                        type,
                        bytes,
                        static_cast<GPtrDiff_t>(width));
        isWritten = !endsStrip || WriteStrip(strip, y, band);
      }
      if (m_Rows + 1 == height)
      {
        CloseWritten(m_Page, m_File); // Many failures show only now.
      }
      if (!isWritten || !gdal.Error().empty())
      {
        throw WriteFailure(m_File.name, gdal.Error());
      }
    }
  }

  void
  Close() override
  {
    const LibraryGuard guard(m_File);
    m_Appender.reset();
  }

private:
  /** `lastRow` is the strip's last row in its page. */
  bool
  WriteStrip(char * strip, std::size_t lastRow, int band)
  {
    const std::size_t index = lastRow / m_StripRows;
    if (!m_Appender)
    {
      return GDALWriteBlock(GDALGetRasterBand(m_Page.get(), band + 1), 0, static_cast<int>(index), strip) == CE_None;
    }
    m_Appender->Add({ strip, (lastRow % m_StripRows + 1) * (m_RowBytes / m_Header.bands) },
                    static_cast<std::uint32_t>(index * m_StripRows),
                    static_cast<std::uint16_t>(band));
    return true;
  }

  bool
  StartPage()
  {
    if (m_Rows > 0)
    {
      if (!m_Appender)
      {
        m_Appender.emplace(m_File);
      }
      return true;
    }
    // GDAL judges the need for BigTIFF by one page.
    const bool isBig = m_Header.ByteCount() > std::size_t{ 3 } << 30U;
    m_Page =
      CreateTiffPage(m_Header,
                     m_File,
                     { m_Header.bands > 1 ? "INTERLEAVE=BAND" : "INTERLEAVE=PIXEL", // ITK-SNAP reads only the latter.
                       "BLOCKYSIZE=" + FormatNumber(m_StripRows),
                       isBig ? "BIGTIFF=YES" : "BIGTIFF=NO" });
    return m_Page != nullptr;
  }

  Image             m_Header;
  OutputFile        m_File;
  std::size_t       m_RowBytes;
  std::size_t       m_StripRows;
  std::vector<char> m_Strip;
  std::size_t       m_Rows = 0; /**< Written so far, over all pages. */
  Dataset           m_Page;

  std::optional<TiffAppender> m_Appender;
};

} // namespace

std::unique_ptr<ImageWriter>
CreateTiff(const Image & header, const OutputFile & file)
{
  return std::make_unique<TiffWriter>(header, file);
}

} // namespace cudaseg::app
