// SPDX-License-Identifier: Apache-2.0

#include "common/error.h"
#include "common/text.h"
#include "io/gdal/gdal_scope.h"
#include "io/library_guard.h"
#include "io/tiff/tiff.h"
#include "io/tiff/tiff_geometry.h"

#include <cpl_conv.h>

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
  TiledTiffWriter(Image header, OutputFile file)
    : m_Header(std::move(header))
    , m_File(std::move(file))
    , m_Zeros(TiffTileSize * m_Header.VoxelBytes())
    , m_Tiles((m_Header.geometry.size[0] - 1) / TiffTileSize + 1)
  {
    Call([&] {
      const std::string side = FormatNumber(TiffTileSize);
      m_Dataset =
        CreateTiffPage(m_Header, m_File, { "TILED=YES", "BIGTIFF=YES", "BLOCKXSIZE=" + side, "BLOCKYSIZE=" + side });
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

} // namespace

std::unique_ptr<ImageWriter>
CreateTiledTiff(const Image & header, const OutputFile & file)
{
  return std::make_unique<TiledTiffWriter>(header, file);
}

} // namespace cudaseg::app
