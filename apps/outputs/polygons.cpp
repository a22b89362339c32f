// SPDX-License-Identifier: Apache-2.0
#include "outputs/polygons.h"

#include "common/error.h"
#include "image/rules.h"
#include "io/formats.h"
#include "io/gdal/gdal_plugin.h"

#include "cudaseg/polygons/outlines.h"
#include "cudaseg/runtime/memory.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cudaseg::app
{

PolygonOutput::PolygonOutput(const PolygonOptions & options, OutputFiles & files)
  : m_Path(options.path)
  , m_Smooths(options.smooths)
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
  if (m_IsGeoJson)
  {
    files.Declare(m_Path, "--polygons");
  }
  else
  {
    // SQLite would apply the unfinished changes of an earlier file to the new one. These checks come first, because
    // opening the earlier file may remove them.
    for (const char * ending : { "-wal", "-journal" })
    {
      files.DeclareObsolete(m_Path.string() + ending, "--polygons");
    }
    // A user who names a GeoPackage may expect a layer to be added to it, and would lose the others.
    files.DeclareSideFile(m_Path, "--polygons", [](const std::filesystem::path & file) {
      const auto [hasRaster, layers] = Gdal().listGeoPackage(file);
      return !hasRaster && (layers.empty() || layers == std::vector<std::string>{ "segments" });
    });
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

void
PolygonOutput::Write(const Geometry &   geometry,
                     const Table &      table,
                     const LabelSweep & sweep,
                     bool               hasParts,
                     std::uint64_t      memoryBytes) const
{
  OutputFile file = m_Files.Stage(m_Path, true);
  file.isGzipped = HasExtension(m_Path, ".gz");
  const auto              writer = Gdal().createVectorFile(file, geometry, { m_IsGeoJson, hasParts, table });
  FeatureWriter::Features complete;
  OutlineTracer           tracer(geometry.GetShape(), m_Smooths, [&](std::uint64_t label, const auto & parts) {
    complete.emplace_back(label, parts);
  });
  const auto pixelsOf = [](const Image & slab) { return ConstPixels(slab.samples.get(), ElementTypeOf(slab.type)); };
  if (hasParts)
  {
    sweep([&](const Image & slab) { tracer.Survey(pixelsOf(slab), static_cast<std::int64_t>(slab.Depth())); });
  }
  // GDAL holds a whole feature in several forms while it writes it.
  const std::uint64_t cornerBytes = m_IsGeoJson ? 500 : 100;
  sweep([&](const Image & slab) {
    for (std::size_t row = 0; row < slab.Depth(); ++row)
    {
      tracer.Trace(pixelsOf(slab) + static_cast<std::int64_t>(row * geometry.size[0]), 1);
      if (tracer.HeldCorners() * cornerBytes > memoryBytes)
      {
        throw InputError("the outlines for " + Quote(m_Path) + " need more than " + DescribeBytes(memoryBytes) +
                         " at once; raise --memory, or remove the smallest segments with --min-size");
      }
      if (constexpr std::size_t Batch = 256; complete.size() >= Batch)
      {
        writer->Write(std::exchange(complete, {}));
      }
    }
  });
  writer->Write(complete);
  writer->Close();
}

} // namespace cudaseg::app
