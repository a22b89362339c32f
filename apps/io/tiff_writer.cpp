// SPDX-License-Identifier: Apache-2.0
#include "io/tiff.h"

#include "common/error.h"
#include "common/text.h"
#include "io/gdal_scope.h"
#include "io/library_guard.h"
#include "io/tiff_geometry.h"

#include <cpl_conv.h>

namespace cudaseg::app
{
namespace
{

/** Writes whole strips past GDAL's cache, so that their order in the file does not depend on how the layers arrive. */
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
    if (m_Page)
    {
      const LibraryGuard guard(m_File);
      m_Page.reset();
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
        isWritten =
          !endsStrip ||
          GDALWriteBlock(GDALGetRasterBand(m_Page.get(), band + 1), 0, static_cast<int>(y / m_StripRows), strip) ==
            CE_None;
      }
      if (y + 1 == height)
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
  {}

private:
  bool
  StartPage()
  {
    // GDAL judges the need for BigTIFF by one page.
    const Geometry &            geometry = m_Header.geometry;
    const bool                  isBig = m_Header.ByteCount() > std::size_t{ 3 } << 30U;
    const std::string           strips = "BLOCKYSIZE=" + FormatNumber(m_StripRows);
    std::array<const char *, 7> options{ "COMPRESS=DEFLATE",
                                         "INTERLEAVE=BAND",
                                         "ZLEVEL=1",
                                         strips.c_str(),
                                         isBig ? "BIGTIFF=YES" : "BIGTIFF=NO",
                                         m_Rows > 0 ? "APPEND_SUBDATASET=YES" : nullptr,
                                         nullptr };
    m_Page.reset(GDALCreate(GDALGetDriverByName("GTiff"),
                            m_File.staged.c_str(),
                            static_cast<int>(geometry.size[0]),
                            static_cast<int>(geometry.size[1]),
                            static_cast<int>(m_Header.bands),
                            ToGdalType(m_Header.type),
                            const_cast<char **>(options.data())));
    if (m_Page && m_Rows == 0)
    {
      WriteTiffGeometry(m_Page.get(), geometry);
      if (m_Header.noData && geometry.geoReference)
      {
        GDALSetRasterNoDataValue(GDALGetRasterBand(m_Page.get(), 1), *m_Header.noData);
      }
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
};

} // namespace

std::unique_ptr<ImageWriter>
CreateTiff(const Image & header, const OutputFile & file)
{
  return std::make_unique<TiffWriter>(header, file);
}

} // namespace cudaseg::app
