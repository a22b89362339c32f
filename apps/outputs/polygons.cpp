// SPDX-License-Identifier: Apache-2.0
#include "outputs/polygons.h"

#include "common/error.h"
#include "io/crs.h"
#include "io/formats.h"
#include "io/vector_writer.h"

namespace cudaseg::app
{

PolygonOutput::PolygonOutput(std::filesystem::path path, OutputFiles & files)
  : m_Path(std::move(path))
  , m_IsGeoJson(HasExtension(m_Path, ".geojson") || HasExtension(m_Path, ".json"))
  , m_Files(files)
{
  if (!m_IsGeoJson && !HasExtension(m_Path, ".gpkg"))
  {
    throw InputError("--polygons writes GeoPackage or GeoJSON, but was given " + Quote(m_Path) +
                     "; end the name in .gpkg or .geojson");
  }
  if (!IsAvailable(Format::Tiff))
  {
    throw InputError("--polygons needs GDAL, which this build lacks; install it and build again");
  }
  files.Declare(m_Path, "--polygons");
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
                    " is in pixels; warp it first");
  }
#if CUDASEG_WITH_GDAL
  else if (const Crs crs = ParseHorizontalCrs(geometry.geoReference ? geometry.geoReference->crs : "");
           m_IsGeoJson && crs && !HasCode(crs))
  {
    if (!ReachesWgs84(crs))
    {
      throw InputError("GeoJSON cannot hold the input's coordinate reference system; give --polygons a .gpkg");
    }
    notes.push_back("the input's coordinate reference system has no code, so " + Quote(m_Path) +
                    " is in WGS 84, though its areas are not; a .gpkg keeps it");
  }
#endif
}

std::unique_ptr<ImageWriter>
PolygonOutput::Create([[maybe_unused]] const Geometry &       geometry,
                      [[maybe_unused]] const SegmentColumns & columns,
                      [[maybe_unused]] std::uint64_t          memoryBytes) const
{
#if CUDASEG_WITH_GDAL
  return CreateVectorFile(m_Files.Stage(m_Path, true), m_IsGeoJson, geometry, columns, memoryBytes);
#else
  throw std::logic_error("polygons need GDAL");
#endif
}

} // namespace cudaseg::app
