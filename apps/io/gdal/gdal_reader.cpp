// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/formats.h"
#include "io/gdal/gdal_bands.h"
#include "io/gdal/gdal_text.h"
#include "io/tiff/tiff_geometry.h"

#include <cpl_string.h>

#include <set>

namespace cudaseg::app
{
namespace
{

/** People often name the header, but GDAL must be given the file with the samples. */
fs::path
DataFileOf(const fs::path & path)
{
  if (!HasExtension(path, ".hdr"))
  {
    return path;
  }
  for (const char * extension : { "", ".img", ".dat", ".bil", ".bip", ".bsq", ".raw", ".bin", ".flt" })
  {
    if (fs::path data = SiblingFile(path, extension); fs::is_regular_file(data))
    {
      return data;
    }
  }
  throw InputError("found no data file beside the header " + Quote(path) + "; name the data file itself");
}

Dataset
Open(const fs::path & file, const fs::path & path, const GdalScope & gdal)
{
  Dataset dataset(
    GDALOpenEx(fs::absolute(file).c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, nullptr, nullptr, nullptr));
  if (!dataset)
  {
    if (const std::string magic = ReadBytes(file, 0, 2); magic >= "P1" && magic <= "P4")
    {
      throw InputError(Quote(path) + " is PBM, or PGM or PPM written as text; convert it to binary PGM or to PNG");
    }
    throw DamagedFile(path, "it is truncated, corrupt, or lacks its header (" + gdal.Error() + ")");
  }
  if (GDALGetRasterCount(dataset.get()) < 1)
  {
    throw InputError(Quote(path) + " holds no raster, or several; extract one with gdal_translate");
  }
  if (GDALGetRasterCount(dataset.get()) > 1 && StartsWith(ReadBytes(file, 0, 4), "GIF8")) // Frames become bands.
  {
    throw AnimatedFile(path);
  }
  return dataset;
}

/** Adds the local files that a dataset reads, and those of any VRT among them. */
void
ListFiles(GDALDatasetH dataset, std::set<fs::path> & files)
{
  const CPLStringList names(GDALGetFileList(dataset));
  for (int i = 0; i < names.size(); ++i)
  {
    std::error_code error;
    if (fs::is_regular_file(names[i], error) && files.insert(fs::canonical(names[i])).second &&
        HasExtension(names[i], ".vrt"))
    {
      if (const Dataset inner{ GDALOpen(names[i], GA_ReadOnly) })
      {
        ListFiles(inner.get(), files);
      }
    }
  }
}

/** GDAL takes a short ENVI file for a sparse one. Other drivers tell when a block is missing. */
void
RequireWhole(GDALDatasetH dataset, const Image & header, const ImageReader & reader, const fs::path & data)
{
  const std::string driver = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
  if (driver == "VRT") // A mosaic may be mostly empty.
  {
    return;
  }
  if (driver == "ENVI")
  {
    const bool isGzipped = Item(dataset, "file_compression", "ENVI") == "1";
    RequireRoomFor(NumberAfter(Item(dataset, "header_offset", "ENVI"), "").value_or(0) + header.ClaimedBytes(),
                   data,
                   isGzipped ? BestDeflateRatio : 1);
  }
  if (driver == "AAIGrid") // Each value takes at least a digit and a space.
  {
    RequireRoomFor(2 * static_cast<double>(header.geometry.VoxelCount()), data, 1);
  }
  double stored = 0;
  for (const fs::path & file : reader.files)
  {
    stored += static_cast<double>(fs::file_size(file));
  }
  RequirePlausible(header.ClaimedBytes(), stored, data);

  GDALRasterBandH band = GDALGetRasterBand(dataset, GDALGetRasterCount(dataset));
  int             width = 1;
  int             height = 1;
  GDALGetBlockSize(band, &width, &height);
  const int sampleBytes = GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band));
  RequirePlausible(static_cast<double>(width) * height * sampleBytes, stored, data);
  std::vector<char> block(static_cast<std::size_t>(width) * height * sampleBytes);
  // Rows may run up or down. Some formats are decoded from their start, so their last row is left for later.
  const bool isSequential = driver == "AAIGrid" || driver == "GIF" || driver == "WEBP";
  for (const int y : { 0, isSequential ? 0 : (GDALGetRasterYSize(dataset) - 1) / height })
  {
    if (GDALReadBlock(band, (GDALGetRasterXSize(dataset) - 1) / width, y, block.data()) != CE_None)
    {
      throw TruncatedFile(data);
    }
  }
}

} // namespace

ImageReader
OpenRaster(const fs::path & path, const ReadOptions & options, Notes &)
{
  const GdalScope gdal;
  RegisterGdalDrivers();
  const fs::path   data = DataFileOf(path);
  const GdalSource source(data, { ".hdr", ".prj", ".j2w", ".asc", ".ers", ".rdc", ".sgrd" }, options.scratch);
  std::for_each(source.Texts().begin(), source.Texts().end(), RequirePlainEnviHeader);
  const Dataset dataset = Open(source.Path(), path, gdal);
  Image         header = DescribeBands(dataset.get(), path);
  ReadTiffGeometry(dataset.get(), header.geometry);

  const auto         open = [source, path](const GdalScope & scope) { return Open(source.Path(), path, scope); };
  ImageReader        reader = ReadBands(header, dataset.get(), true, open, path, options);
  std::set<fs::path> files{ fs::canonical(data) };
  ListFiles(dataset.get(), files);
  reader.files.assign(files.begin(), files.end());
  RequireWhole(dataset.get(), header, reader, data);
  RequirePlainText(dataset.get(), data);
  RequirePlainWorldFile(data, header.geometry);
  reader.files.insert(reader.files.end(), source.Texts().begin(), source.Texts().end());
  if (Palette palette = PaletteOf(dataset.get()); !palette.empty() && reader.header.ValueBands() == 1)
  {
    ApplyPalettes(reader, { std::move(palette) }, options);
  }
  return reader;
}

bool
ReadMapPlacement(const fs::path & path, const ReadOptions & options, Geometry & geometry)
{
  const GdalScope gdal;
  RegisterGdalDrivers();
  const GdalSource source(path, {}, options.scratch);
  const Dataset    dataset(GDALOpen(source.Path().c_str(), GA_ReadOnly));
  Geometry         placed;
  placed.size = geometry.size;
  if (dataset)
  {
    ReadTiffGeometry(dataset.get(), placed);
  }
  geometry = placed.geoReference ? placed : geometry;
  return placed.geoReference.has_value();
}

bool
GdalReadsJpeg2000()
{
  const GdalScope gdal;
  RegisterGdalDrivers();
  // A plugin that is not installed still has a placeholder.
  GDALDriverH driver = GDALGetDriverByName("JP2OpenJPEG");
  return driver != nullptr && Item(driver, "MISSING_PLUGIN_FILENAME").empty();
}

} // namespace cudaseg::app
