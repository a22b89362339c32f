// SPDX-License-Identifier: Apache-2.0

#include "common/error.h"
#include "common/text.h"
#include "io/gdal/gdal_scope.h"
#include "io/library_guard.h"
#include "io/tiff/tiff.h"
#include "io/tiff/tiff_geometry.h"

#include <cpl_conv.h>
#include <gdal_frmts.h>

#include <cstring>

namespace cudaseg::app
{
namespace
{

/** Keeps a row of tiles, and writes those that are not all zero. GDAL fills in the others at the end, from one that it
 * compresses once. */
class TiledTiffWriter : public ImageWriter
{
public:
  TiledTiffWriter(Image header, OutputFile file, bool compresses)
    : m_Header(std::move(header))
    , m_File(std::move(file))
    , m_Zeros(TiffTileSize * m_Header.VoxelBytes())
    , m_Tiles((m_Header.geometry.size[0] - 1) / TiffTileSize + 1)
  {
    Call([&] {
      const std::string side = FormatNumber(TiffTileSize);
      m_Dataset = CreateTiffPage(m_Header,
                                 m_File,
                                 { "TILED=YES",
                                   "BIGTIFF=YES",
                                   "BLOCKXSIZE=" + side,
                                   "BLOCKYSIZE=" + side,
                                   compresses ? "ZLEVEL=1" : "COMPRESS=NONE" });
      return m_Dataset != nullptr;
    });
  }

  ~TiledTiffWriter() override
  {
    if (m_Dataset)
    {
      const LibraryGuard guard(m_File);
      m_Dataset.reset();
    }
  }

  void
  Append(const Image & slab) override
  {
    const std::size_t rowBytes = m_Header.geometry.size[0] * m_Header.VoxelBytes();
    const std::size_t tileRowBytes = m_Zeros.size();
    for (const char *row = slab.Data<char>(), *end = row + slab.ByteCount(); row != end; row += rowBytes)
    {
      for (std::size_t i = 0; i < m_Tiles.size(); ++i)
      {
        const char * const part = row + i * tileRowBytes;
        if (const std::size_t bytes = std::min(tileRowBytes, rowBytes - i * tileRowBytes);
            std::memcmp(part, m_Zeros.data(), bytes) != 0)
        {
          m_Tiles[i].resize(TiffTileSize * tileRowBytes);
          std::memcpy(&m_Tiles[i][m_Rows % TiffTileSize * tileRowBytes], part, bytes);
        }
      }
      ++m_Rows;
      if (m_Rows % TiffTileSize == 0 || m_Rows == m_Header.geometry.size[1])
      {
        Call([&] { return WriteTiles(); });
      }
    }
  }

  void
  Close() override
  {
    Call([&] {
      CloseWritten(m_Dataset, m_File);
      return true;
    });
  }

private:
  /** `step` returns whether it succeeded. */
  template <typename TStep>
  void
  Call(const TStep & step)
  {
    const LibraryGuard          guard(m_File);
    const GdalScope             gdal;
    const CPLConfigOptionSetter noSideCar("GDAL_PAM_ENABLED", "NO", false);
    if (!step() || !gdal.Error().empty())
    {
      throw WriteFailure(m_File.name, gdal.Error());
    }
  }

  bool
  WriteTiles()
  {
    GDALRasterBandH band = GDALGetRasterBand(m_Dataset.get(), 1);
    for (std::size_t i = 0; i < m_Tiles.size(); ++i)
    {
      if (!m_Tiles[i].empty() &&
          GDALWriteBlock(band, static_cast<int>(i), static_cast<int>((m_Rows - 1) / TiffTileSize), m_Tiles[i].data()) !=
            CE_None)
      {
        return false;
      }
      m_Tiles[i].clear();
    }
    return true;
  }

  Image                          m_Header;
  OutputFile                     m_File;
  std::vector<char>              m_Zeros; /**< A row of a tile. */
  std::vector<std::vector<char>> m_Tiles;
  std::size_t                    m_Rows = 0;
  Dataset                        m_Dataset;
};

/** GDAL makes a Cloud Optimized GeoTIFF only as a copy, so the tiles first go to a draft. */
class CloudTiffWriter : public ImageWriter
{
public:
  CloudTiffWriter(const Image & header, const OutputFile & file)
    : m_File(file)
    , m_Draft{ file.name, file.staged.string() + ".draft", -1, false, file.software }
    , m_Tiles(std::make_unique<TiledTiffWriter>(header,
                                                m_Draft,
                                                /* compresses */ header.ByteCount() > std::size_t{ 64 } << 20U))
  {}

  void
  Append(const Image & slab) override
  {
    m_Tiles->Append(slab);
  }

  void
  Close() override
  {
    m_Tiles->Close();
    m_Tiles.reset();
    const LibraryGuard          guard(m_File);
    const GdalScope             gdal;
    const CPLConfigOptionSetter noSideCar("GDAL_PAM_ENABLED", "NO", false);
    const CPLConfigOptionSetter plainOverviews("COG_TMP_COMPRESSION", "NONE", false);
    GDALSetCacheMax64(CloudTiffCacheBytes);
    GDALRegister_COG();
    const std::string  size = "BLOCKSIZE=" + FormatNumber(TiffTileSize);
    const char * const options[] = { size.c_str(),       "COMPRESS=DEFLATE",   "LEVEL=1",
                                     "BIGTIFF=IF_SAFER", "RESAMPLING=NEAREST", nullptr };
    const Dataset      draft(GDALOpen(m_Draft.staged.c_str(), GA_ReadOnly));
    Dataset copy(draft
                   ? GDALCreateCopy(
                       GDALGetDriverByName("COG"), m_File.staged.c_str(), draft.get(), FALSE, options, nullptr, nullptr)
                   : nullptr);
    if (!copy || !gdal.Error().empty())
    {
      throw WriteFailure(m_File.name, gdal.Error());
    }
    CloseWritten(copy, m_File);
    std::filesystem::remove(m_Draft.staged);
  }

private:
  OutputFile                       m_File;
  OutputFile                       m_Draft;
  std::unique_ptr<TiledTiffWriter> m_Tiles;
};

} // namespace

std::unique_ptr<ImageWriter>
CreateCloudTiff(const Image & header, const OutputFile & file)
{
  return std::make_unique<CloudTiffWriter>(header, file);
}

std::unique_ptr<ImageWriter>
CreateTiledTiff(const Image & header, const OutputFile & file)
{
  return std::make_unique<TiledTiffWriter>(header, file, /* compresses */ true);
}

} // namespace cudaseg::app
