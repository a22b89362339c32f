// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/crs.h"

#include "io/gdal/gdal_scope.h"

#include <cpl_conv.h>
#include <cpl_vsi.h>
#include <ogr_srs_api.h>

namespace cudaseg::app
{

Crs
ParseCrs(const std::string & wkt)
{
  Crs crs(wkt.empty() ? nullptr : OSRNewSpatialReference(wkt.c_str()), OSRRelease);
  if (crs)
  {
    OSRSetAxisMappingStrategy(crs.get(), OAMS_TRADITIONAL_GIS_ORDER);
  }
  return crs;
}

Crs
ParseHorizontalCrs(const std::string & wkt)
{
  Crs crs = ParseCrs(wkt);
  if (crs && OSRGetAxesCount(crs.get()) > 2)
  {
    OSRDemoteTo2D(crs.get(), nullptr);
  }
  return crs;
}

std::optional<CrsNames>
NameCrs(const std::string & wkt)
{
  const Crs crs = ParseCrs(wkt);
  if (!crs)
  {
    return std::nullopt;
  }
  char * unit = nullptr;
  OSRIsGeographic(crs.get()) != 0 ? OSRGetAngularUnits(crs.get(), &unit) : OSRGetLinearUnits(crs.get(), &unit);
  const auto         unitName = unit != nullptr ? std::optional<std::string>(unit) : std::nullopt;
  const char * const name = OSRGetName(crs.get());
  return CrsNames{ name != nullptr ? name : "unknown", unitName };
}

Ground
GroundOf(const Crs & crs)
{
  if (!crs || (OSRIsGeographic(crs.get()) == 0 && OSRIsProjected(crs.get()) == 0))
  {
    return {};
  }
  const double radius = OSRGetSemiMajor(crs.get(), nullptr);
  const double flattening = 1 - OSRGetSemiMinor(crs.get(), nullptr) / radius;
  if (OSRIsGeographic(crs.get()) != 0)
  {
    return { Ground::Kind::Geographic, OSRGetAngularUnits(crs.get(), nullptr), radius, flattening };
  }
  char *                            text = nullptr;
  const std::array<const char *, 2> options{ "FORMAT=WKT2", nullptr };
  OSRExportToWktEx(crs.get(), &text, options.data());
  const std::unique_ptr<char, void (*)(void *)> release(text, VSIFree);
  const bool                                    isWebMercator =
    text != nullptr && std::string_view(text).find("Pseudo Mercator") != std::string_view::npos;
  return { isWebMercator ? Ground::Kind::WebMercator : Ground::Kind::Plane,
           OSRGetLinearUnits(crs.get(), nullptr),
           radius,
           flattening };
}

std::string
DescribeCrsDifference(const std::string & actual, const std::string & expected)
{
  if (actual == expected)
  {
    return {};
  }
  const GdalScope gdal;
  const Crs       first = ParseHorizontalCrs(actual);
  const Crs       second = ParseHorizontalCrs(expected);
  if (!first || !second || OSRIsSame(first.get(), second.get()) != 0)
  {
    return {};
  }
  const auto nameOf = [](const Crs & crs) {
    const char * const name = OSRGetName(crs.get());
    return '\'' + std::string(name != nullptr ? name : "unknown") + '\'';
  };
  return "its coordinate reference system is " + nameOf(first) + ", not " + nameOf(second);
}

bool
ReachesWgs84(const Crs & crs)
{
  const GdalScope                    gdal;
  const Crs                          wgs84 = ParseCrs(SRS_WKT_WGS84_LAT_LONG);
  OGRCoordinateTransformationH const way = OCTNewCoordinateTransformation(crs.get(), wgs84.get());
  OCTDestroyCoordinateTransformation(way);
  return way != nullptr;
}

bool
FitsGeoTiff(const std::string & wkt)
{
  const GdalScope gdal;
  const Crs       crs = ParseHorizontalCrs(wkt);
  if (!crs || OSRGetAuthorityCode(crs.get(), nullptr) != nullptr) // GeoTIFF can hold any code, such as EPSG's.
  {
    return true;
  }
  constexpr const char *      Trial = "/vsimem/crs.tif";
  const CPLConfigOptionSetter noSideCar("GDAL_PAM_ENABLED", "NO", false);
  Dataset                     file(GDALCreate(GDALGetDriverByName("GTiff"), Trial, 1, 1, 1, GDT_Byte, nullptr));
  GDALSetProjection(file.get(), wkt.c_str());
  file.reset();
  file.reset(GDALOpen(Trial, GA_ReadOnly));
  const bool isKept = file && GDALGetSpatialRef(file.get()) != nullptr;
  file.reset();
  VSIUnlink(Trial);
  return isKept;
}

} // namespace cudaseg::app
