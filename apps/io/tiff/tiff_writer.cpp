// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff.h"

#include "common/error.h"
#include "common/text.h"
#include "io/gdal/gdal_scope.h"
#include "io/library_guard.h"
#include "io/tiff/tiff_appender.h"
#include "io/tiff/tiff_geometry.h"

#include <cpl_conv.h>

namespace cudaseg::app
{
namespace
{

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
    m_Page = CreateTiffPage(
      m_Header,
      m_File,
      { "INTERLEAVE=BAND", "BLOCKYSIZE=" + FormatNumber(m_StripRows), isBig ? "BIGTIFF=YES" : "BIGTIFF=NO" });
    if (m_Page && m_Header.noData && m_Header.geometry.geoReference)
    {
      GDALSetRasterNoDataValue(GDALGetRasterBand(m_Page.get(), 1), *m_Header.noData);
    }
    if (m_Page && !m_File.software.empty())
    {
      GDALSetMetadataItem(m_Page.get(), "TIFFTAG_SOFTWARE", m_File.software.c_str(), nullptr);
    }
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
