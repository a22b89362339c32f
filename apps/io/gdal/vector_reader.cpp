// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/vector_reader.h"

#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/formats.h"
#include "io/gdal/gdal_scope.h"
#include "io/gdal/geojson_text.h"
#include "io/gdal/map_grid.h"
#include "io/gdal/reprojection.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <ogr_api.h>

namespace cudaseg::app
{
namespace
{
constexpr const char * MemoryName = "/vsimem/cudaseg_features.geojson";

/** `text` holds GeoJSON while it is open. */
Dataset
Open(const fs::path & path, bool isGeoJson, std::string & text)
{
  if (!isGeoJson)
  {
    RequireReadableFile(path);
    constexpr std::array<const char *, 4> Drivers{ "GPKG", "ESRI Shapefile", "FlatGeobuf" };
    return Dataset(GDALOpenEx(fs::absolute(path).c_str(), GDAL_OF_VECTOR, Drivers.data(), nullptr, nullptr));
  }
  text = ReadGeoJsonText(path);
  VSIFCloseL(VSIFileFromMemBuffer(MemoryName, reinterpret_cast<GByte *>(text.data()), text.size(), FALSE));
  constexpr std::array<const char *, 2> Drivers{ "GeoJSON" };
  constexpr std::array<const char *, 3> Options{ "NATIVE_DATA=YES", "DATE_AS_STRING=YES" };
  CPLSetConfigOption("OGR_GEOJSON_MAX_OBJ_SIZE", "0");
  return Dataset(GDALOpenEx(MemoryName, GDAL_OF_VECTOR, Drivers.data(), Options.data(), nullptr));
}

bool
MayHavePolygons(OGRLayerH layer)
{
  const OGRwkbGeometryType type = wkbFlatten(OGR_GT_GetLinear(OGR_L_GetGeomType(layer)));
  return type == wkbPolygon || type == wkbMultiPolygon || type == wkbGeometryCollection || type == wkbUnknown;
}

OGRLayerH
ChooseLayer(GDALDatasetH dataset, const VectorName & name)
{
  std::vector<OGRLayerH> fitting;
  std::string            names;
  const int              count = GDALDatasetGetLayerCount(dataset);
  for (int i = 0; i < count; ++i)
  {
    OGRLayerH layer = GDALDatasetGetLayer(dataset, i);
    if (name.layer.empty() ? count == 1 || MayHavePolygons(layer) : name.layer == OGR_L_GetName(layer))
    {
      fitting.push_back(layer);
    }
    names += (i == 0 ? "; it has " : ", ") + std::string(OGR_L_GetName(layer));
  }
  if (fitting.empty())
  {
    throw InputError(Quote(name.file) + " has no layer " + (name.layer.empty() ? "of polygons" : Quote(name.layer)) +
                     names);
  }
  if (fitting.size() > 1)
  {
    throw InputError(Quote(name.file) + " has several layers of polygons" + names + "; name one, as in " +
                     Quote(name.file.string() + ':' + OGR_L_GetName(fitting[0])));
  }
  return fitting[0];
}

/** Appends the rings of every polygon in a geometry, and an empty one after each. Points and lines have none. */
void
AppendRings(OGRGeometryH geometry, std::vector<Ring> & rings)
{
  const bool isPolygon = OGR_GT_IsSubClassOf(OGR_G_GetGeometryType(geometry), wkbPolygon) != FALSE;
  for (int i = 0; i < OGR_G_GetGeometryCount(geometry); ++i)
  {
    OGRGeometryH part = OGR_G_GetGeometryRef(geometry, i);
    if (!isPolygon)
    {
      AppendRings(part, rings);
      continue;
    }
    Ring ring;
    for (int point = 0; point < OGR_G_GetPointCount(part); ++point)
    {
      ring.push_back({ OGR_G_GetX(part, point), OGR_G_GetY(part, point) });
    }
    if (!ring.empty())
    {
      rings.push_back(std::move(ring));
    }
  }
  if (isPolygon && OGR_G_IsEmpty(geometry) == FALSE)
  {
    rings.emplace_back();
  }
}

std::vector<Ring>
RingsOf(OGRFeatureH feature)
{
  std::vector<Ring> rings;
  if (OGRGeometryH geometry = OGR_F_GetGeometryRef(feature))
  {
    const Owned<OGRGeometryH> straight(OGR_G_GetLinearGeometry(geometry, 0, nullptr), OGR_G_DestroyGeometry);
    AppendRings(straight.get(), rings);
  }
  return rings;
}

/** An integer that a double cannot hold becomes text. */
PolygonLayer::Value
ValueOf(GIntBig number)
{
  constexpr GIntBig Exact = GIntBig{ 1 } << 53;
  return number > -Exact && number < Exact ? PolygonLayer::Value(static_cast<double>(number)) : std::to_string(number);
}

PolygonLayer::Value
ValueOf(OGRFeatureH feature, int field)
{
  if (OGR_F_IsFieldSetAndNotNull(feature, field) == FALSE)
  {
    return {};
  }
  const OGRFieldType type = OGR_Fld_GetType(OGR_F_GetFieldDefnRef(feature, field));
  return type == OFTInteger || type == OFTInteger64 ? ValueOf(OGR_F_GetFieldAsInteger64(feature, field))
         : type == OFTReal                          ? PolygonLayer::Value(OGR_F_GetFieldAsDouble(feature, field))
                                                    : std::string(OGR_F_GetFieldAsString(feature, field));
}

/** Text in a Shapefile that does not state its encoding may be in any. */
bool
IsReadable(OGRFeatureH feature, int field)
{
  return CPLIsUTF8(OGR_F_GetFieldAsString(feature, field), -1) != FALSE;
}

/** Adds a feature's values to the attributes that may hold the ids. */
void
AddIds(OGRFeatureH feature, PolygonLayer & layer)
{
  for (int field = 0; field < OGR_F_GetFieldCount(feature); ++field)
  {
    auto & [name, values] = layer.attributes[field];
    if (name == layer.idField && !IsReadable(feature, field))
    {
      throw InputError(
        layer.name +
        " does not say how its text is encoded; put a .cpg file beside it, which holds a name such as 1252");
    }
    if (name == layer.idField || (PolygonLayer::LooksLikeId(name) && IsReadable(feature, field) &&
                                  OGR_Fld_GetSubType(OGR_F_GetFieldDefnRef(feature, field)) != OFSTBoolean))
    {
      values.push_back(ValueOf(feature, field));
    }
  }
}

bool
MayBeDegrees(const std::vector<std::vector<Ring>> & features)
{
  bool fits = true;
  for (const std::vector<Ring> & rings : features)
  {
    for (const Ring & ring : rings)
    {
      fits = fits && std::all_of(ring.begin(), ring.end(), [](const auto & p) {
               return std::abs(p[0]) <= 360 && std::abs(p[1]) <= 90;
             });
    }
  }
  return fits;
}

/** Reads all features, in the file's order. `text` is that of GeoJSON, and the result says whether it declares a CRS.
 * Other formats have a projection, and only the rings near the image are kept, since a layer may cover a country. */
bool
ReadFeatures(OGRLayerH layer, const std::string & text, const MapProjection * projection, VectorFeatures & read)
{
  const bool isGeoJson = projection == nullptr;
  auto &     attributes = read.layer.attributes;
  const int  fields = OGR_FD_GetFieldCount(OGR_L_GetLayerDefn(layer));
  for (int field = 0; field < fields; ++field)
  {
    attributes.push_back({ OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(OGR_L_GetLayerDefn(layer), field)), {} });
  }
  // A GeoPackage has a column for its features' own ids. Other formats count from 0, unless GeoJSON states them.
  const std::string idColumn = isGeoJson ? "" : OGR_L_GetFIDColumn(layer);
  attributes.push_back({ idColumn.empty() ? "fid" : idColumn, {} });

  const int         nameField = OGR_FD_GetFieldIndex(OGR_L_GetLayerDefn(layer), "name");
  const std::string collection = Item(layer, "NATIVE_DATA", "NATIVE_DATA");
  bool              declaresCrs = isGeoJson && DeclaresCrs(collection, read.layer.name);
  std::size_t       coordinates = CountCoordinates(collection);
  std::size_t       number = 0;
  while (const auto feature = Owned<OGRFeatureH>(OGR_L_GetNextFeature(layer), OGR_F_Destroy))
  {
    GeoJsonMembers members;
    if (isGeoJson)
    {
      const char * const native = OGR_F_GetNativeData(feature.get()); // A file that is one geometry has none.
      const std::string  json = native != nullptr ? native : R"({"type":"Feature","geometry":)" + text + '}';
      members = ParseGeoJsonFeature(json, read.layer.name, ++number);
      declaresCrs = declaresCrs || members.declaresCrs || (native == nullptr && DeclaresCrs(text, read.layer.name));
      coordinates += CountCoordinates(json);
    }
    std::vector<Ring> rings = isGeoJson ? std::move(members.rings) : RingsOf(feature.get());
    if (rings.empty())
    {
      continue;
    }
    if (!isGeoJson && nameField >= 0 && IsReadable(feature.get(), nameField))
    {
      members.name = OGR_F_GetFieldAsString(feature.get(), nameField);
    }
    std::vector<std::vector<Ring>> own{ std::move(rings) };
    if (!isGeoJson)
    {
      projection->ToPixels(own, read.layer.name);
    }
    read.names.push_back({ members.name, members.classification });
    read.layer.features.push_back(std::move(own.front()));
    AddIds(feature.get(), read.layer);
    attributes.back().values.push_back(
      ValueOf(OGR_F_GetFID(feature.get()) + (members.hasId || !idColumn.empty() ? 0 : 1)));
  }
  if (coordinates < CountCoordinates(text))
  {
    RefuseLostFeature(text, read.layer.name);
  }
  return declaresCrs;
}
} // namespace

VectorFeatures
ReadVectorFeatures(const VectorName & name, const Geometry & image, const std::string & idField, Notes & notes)
{
  const GdalScope scope;
  RegisterGdalDrivers();
  const bool isGeoJson = HasAnyExtension(name.file, GeoJsonText.endings);
  const auto requireSound = [&](bool isOpen) {
    // The features of GeoJSON are checked as they are read, with messages that name them.
    if (!isOpen || (!isGeoJson && !scope.Error().empty()))
    {
      const char * const unstated = isGeoJson ? ": it is no collection, feature or geometry" : "";
      throw InputError(Quote(name.file) +
                       (isGeoJson ? " is not valid GeoJSON" : " is damaged, or lacks one of its files") +
                       (scope.Error().empty() ? unstated : " (" + OneLine(scope.Error()) + ')') + "; export it again");
    }
  };
  std::string                 text;
  const std::shared_ptr<void> unlink(nullptr, [](void *) { VSIUnlink(MemoryName); });
  const Dataset               dataset = Open(name.file, isGeoJson, text);
  requireSound(dataset != nullptr);
  OGRLayerH      layer = ChooseLayer(dataset.get(), name);
  VectorFeatures read{ { Quote(name.file), {}, {}, idField }, {} };

  OGRSpatialReferenceH crs = OGR_L_GetSpatialRef(layer);
  if (!isGeoJson)
  {
    const MapProjection projection = ProjectionOnto(image, crs, read.layer.name, notes);
    ReadFeatures(layer, text, &projection, read);
    requireSound(true);
    return read;
  }
  const bool declaresCrs = ReadFeatures(layer, text, nullptr, read);
  // GeoJSON is in pixels, as QuPath's is, unless it is on a map or --polygons wrote it.
  if (declaresCrs || image.geoReference || std::string_view(OGR_L_GetName(layer)) == "segments")
  {
    const Crs usual = ParseCrs(CrsOf(image) && MayBeDegrees(read.layer.features) ? SRS_WKT_WGS84_LAT_LONG : "");
    ProjectionOnto(image, declaresCrs ? crs : usual.get(), read.layer.name, notes)
      .ToPixels(read.layer.features, read.layer.name);
  }
  return read;
}

GeoPackageContents
ListGeoPackage(const fs::path & path)
{
  const GdalScope scope;
  RegisterGdalDrivers();
  constexpr std::array<const char *, 2> Drivers{ "GPKG" };
  const Dataset                         dataset(
    GDALOpenEx(fs::absolute(path).c_str(), GDAL_OF_VECTOR | GDAL_OF_RASTER, Drivers.data(), nullptr, nullptr));
  GeoPackageContents contents;
  contents.hasRaster = dataset && (GDALGetRasterCount(dataset.get()) > 0 ||
                                   !Item(dataset.get(), "SUBDATASET_1_NAME", "SUBDATASETS").empty());
  for (int i = 0; dataset && i < GDALDatasetGetLayerCount(dataset.get()); ++i)
  {
    contents.layers.emplace_back(OGR_L_GetName(GDALDatasetGetLayer(dataset.get(), i)));
  }
  return contents;
}
} // namespace cudaseg::app
