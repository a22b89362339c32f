// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/gdal/crs.h"
#include "io/gdal/gdal_reader.h"
#include "io/gdal/gdal_side_data.h"
#include "io/gdal/gdal_text.h"
#include "io/gdal/reprojection.h"
#include "io/gdal/vector_reader.h"
#include "io/gdal/vector_writer.h"
#include "io/plugins.h"
#include "io/tiff/tiff.h"

namespace cudaseg::app
{

/** The command's way into the code that calls GDAL. The plugin exists only if CUDASEG_WITH_GDAL is true. */
struct GdalPlugin
{
  decltype(&OpenTiff)              openTiff = OpenTiff;
  decltype(&CreateTiff)            createTiff = CreateTiff;
  decltype(&CreateTiledTiff)       createTiledTiff = CreateTiledTiff;
  decltype(&CreateCloudTiff)       createCloudTiff = CreateCloudTiff;
  decltype(&ProjectionBetween)     projectionBetween = ProjectionBetween;
  decltype(&OpenRaster)            openRaster = OpenRaster;
  decltype(&GdalReadsJpeg2000)     readsJpeg2000 = GdalReadsJpeg2000;
  decltype(&ReadMapPlacement)      readMapPlacement = ReadMapPlacement;
  decltype(&RequirePlainWorldFile) requirePlainWorldFile = RequirePlainWorldFile;
  decltype(&AddGdalSideData)       addSideData = AddGdalSideData;
  decltype(&IsGdalCache)           isCache = IsGdalCache;
  decltype(&ReadVectorFeatures)    readVectorFeatures = ReadVectorFeatures;
  decltype(&ListGeoPackage)        listGeoPackage = ListGeoPackage;
  decltype(&CreateVectorFile)      createVectorFile = CreateVectorFile;
  decltype(&ParseHorizontalCrs)    parseHorizontalCrs = ParseHorizontalCrs;
  decltype(&NameCrs)               nameCrs = NameCrs;
  decltype(&DescribeCrsDifference) describeCrsDifference = DescribeCrsDifference;
  decltype(&ReachesWgs84)          reachesWgs84 = ReachesWgs84;
  decltype(&FitsGeoTiff)           fitsGeoTiff = FitsGeoTiff;
};

inline const GdalPlugin &
Gdal()
{
  static const void * const table = LoadPlugin("gdal", "TIFF files, maps and polygons");
  return *static_cast<const GdalPlugin *>(table);
}

} // namespace cudaseg::app
