// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"
#include "io/image_writer.h"

namespace cudaseg::app
{

// TIFF goes through GDAL and libtiff: ITK's reader drops bands and its writer refuses 32-bit labels. These functions
// exist only if CUDASEG_WITH_GDAL is true.

/** Reads a TIFF or GeoTIFF, with any alpha band and mask as its last band. Pages of one size are slices or,
 * if the metadata says so, channels and time points. */
ImageReader
OpenTiff(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Writes a page for each slice. */
std::unique_ptr<ImageWriter>
CreateTiff(const Image & header, const OutputFile & file);

constexpr std::size_t TiffTileSize = 256;

/** What GDAL may cache while it makes a Cloud Optimized GeoTIFF. */
constexpr std::size_t CloudTiffCacheBytes = 8 << 20;

/** Writes one band of one slice as a tiled BigTIFF. It holds a row of tiles. */
std::unique_ptr<ImageWriter>
CreateTiledTiff(const Image & header, const OutputFile & file);

/** Writes one band of labels on a map as a Cloud Optimized GeoTIFF, which has tiles and overviews. It goes through a
 * second file beside the first, so that must be staged with a name. */
std::unique_ptr<ImageWriter>
CreateCloudTiff(const Image & header, const OutputFile & file);

} // namespace cudaseg::app
