// SPDX-License-Identifier: Apache-2.0

#include "io/annotation_file.h"

#include "common/error.h"
#include "io/formats.h"
#include "io/gdal/gdal_plugin.h"

namespace cudaseg::app
{
bool
NamesAnnotations(const std::filesystem::path & path)
{
  return HasAnyExtension(path, { ".geojson", ".geojson.gz", ".json", ".json.gz" });
}

Annotations
ReadAnnotations(const std::filesystem::path & path, const Geometry & image)
{
  if (image.geoReference)
  {
    throw InputError("the input is placed on a map, and polygons are read only in pixels, so " + Quote(path) +
                     " cannot be its mask; draw it onto the input's grid with gdal_rasterize");
  }
#if CUDASEG_WITH_GDAL
  return { Gdal().readGeoJsonRegions(path), image.GetShape(), Quote(path) };
#else
  throw InputError("this build is without GDAL, so it cannot read " + Quote(path) + "; give an image as the mask");
#endif
}
} // namespace cudaseg::app
