// SPDX-License-Identifier: Apache-2.0
#include "outputs/polygons.h"

#include "common/error.h"
#include "io/formats.h"
#include "io/gdal/gdal_plugin.h"

#include <algorithm>
#include <cmath>

namespace cudaseg::app
{

PolygonOutput::PolygonOutput(std::filesystem::path path, OutputFiles & files)
  : m_Path(std::move(path))
  , m_IsGeoJson(HasAnyExtension(m_Path, GeoJsonText.endings))
  , m_Files(files)
{
  if (!m_IsGeoJson && !HasExtension(m_Path, ".gpkg"))
  {
    throw InputError("--polygons writes GeoPackage or GeoJSON, but was given " + Quote(m_Path) +
                     "; end the name in .gpkg, .geojson or .geojson.gz");
  }
  if (!IsAvailable(Format::Tiff))
  {
    throw InputError("--polygons needs GDAL, which this build lacks; install it and build again");
  }
  LoadPluginFor(Format::Tiff);
  files.Declare(m_Path, "--polygons");
  if (!m_IsGeoJson)
  {
    // SQLite would apply the unfinished changes of an earlier file to the new one.
    for (const char * ending : { "-wal", "-journal" })
    {
      files.DeclareObsolete(m_Path.string() + ending, "--polygons");
    }
  }
}

void
PolygonOutput::CheckGeometry(const Geometry & geometry, Notes & notes) const
{
  if (geometry.size[2] > 1)
  {
    throw InputError("--polygons needs a 2D image, and this one has " + geometry.SizeText() + " voxels; leave it out");
  }
  if (geometry.geoReference && !geometry.geoReference->transform)
  {
    notes.push_back("the input has control points or RPCs and no transform, so " + Quote(m_Path) +
                    " is in its pixels; for map coordinates, rectify the input with gdalwarp first");
  }
#if CUDASEG_WITH_GDAL
  else if (m_IsGeoJson && geometry.geoReference)
  {
    if (const Crs crs = Gdal().parseHorizontalCrs(geometry.geoReference->crs); !crs)
    {
      const Vector3 first = geometry.origin;
      const Vector3 last =
        geometry.Position({ static_cast<double>(geometry.size[0] - 1), static_cast<double>(geometry.size[1] - 1), 0 });
      if (std::max(std::abs(first[0]), std::abs(last[0])) > 180 || std::max(std::abs(first[1]), std::abs(last[1])) > 90)
      {
        throw InputError("GeoJSON is in degrees, and the input has other map coordinates but no coordinate reference "
                         "system; assign one with gdal_edit -a_srs, or give --polygons a .gpkg");
      }
      notes.push_back("the input has no coordinate reference system, so " + Quote(m_Path) +
                      " has its map coordinates unchanged, as longitude and latitude");
    }
    else if (!Gdal().reachesWgs84(crs))
    {
      throw InputError("GeoJSON is in WGS 84, to which the input's coordinate reference system cannot be converted; "
                       "give --polygons a .gpkg");
    }
  }
#endif
}

std::unique_ptr<ImageWriter>
PolygonOutput::Create([[maybe_unused]] const Geometry & geometry,
                      [[maybe_unused]] const Table &    table,
                      [[maybe_unused]] std::uint64_t    memoryBytes) const
{
#if CUDASEG_WITH_GDAL
  OutputFile file = m_Files.Stage(m_Path, true);
  file.isGzipped = HasExtension(m_Path, ".gz");
  return Gdal().createVectorFile(file, m_IsGeoJson, geometry, table, memoryBytes);
#else
  throw std::logic_error("polygons need GDAL");
#endif
}

} // namespace cudaseg::app
