// SPDX-License-Identifier: Apache-2.0

#include "io/gdal/vector_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/formats.h"
#include "io/gdal/gdal_scope.h"

#include <cpl_json.h>
#include <cpl_vsi.h>
#include <ogr_api.h>

namespace cudaseg::app
{
namespace
{
constexpr const char * MemoryName = "/vsimem/cudaseg_annotations.geojson";

/** The file's text. GDAL reads no bare array of features, so one is wrapped in a collection. */
std::string
TextOf(const std::filesystem::path & path)
{
  const std::string name = (HasExtension(path, ".gz") ? "/vsigzip/" : "") + std::filesystem::absolute(path).string();
  GByte *           bytes = nullptr;
  vsi_l_offset      size = 0;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored) ||
                               VSIIngestFile(nullptr, name.c_str(), &bytes, &size, -1) == FALSE)
  {
    throw InputError("cannot read " + Quote(path) + "; check that the file exists and may be read");
  }
  const std::unique_ptr<GByte, void (*)(void *)> owner(bytes, VSIFree);
  std::string_view                               text(reinterpret_cast<const char *>(bytes), size);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), text.size())); // Or a byte order mark.
  return StartsWith(text, "[") ? R"({"type":"FeatureCollection","features":)" + std::string(text) + '}'
                               : std::string(text);
}

/** Nothing unless the text is JSON. */
std::optional<CPLJSONObject>
ParseJson(const std::string & text)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  CPLJSONDocument             document;
  return StartsWith(text, "{") && document.LoadMemory(text) ? std::optional(document.GetRoot()) : std::nullopt;
}

bool
DeclaresCrs(const char * json)
{
  const std::optional<CPLJSONObject> root = ParseJson(json != nullptr ? json : "");
  return root && root->GetObj("crs").GetType() == CPLJSONObject::Type::Object;
}

/** The first of some members that is text, or else nothing. */
std::string
FirstText(std::initializer_list<CPLJSONObject> members)
{
  const auto * found = std::find_if(members.begin(), members.end(), [](const CPLJSONObject & member) {
    return member.GetType() == CPLJSONObject::Type::String;
  });
  return found != members.end() ? found->ToString() : "";
}

/** A class is a name, or an object with a name, or with the names of its parts. */
std::string
ClassOf(const CPLJSONObject & properties)
{
  std::string parts;
  if (const CPLJSONArray names = properties.GetArray("classification/names"); names.IsValid())
  {
    for (const CPLJSONObject & name : names)
    {
      parts += (parts.empty() ? "" : ": ") + name.ToString();
    }
  }
  const std::string whole = FirstText({ properties["classification"], properties["classification/name"] });
  return whole.empty() ? parts : whole;
}

/** Appends the rings of every polygon in a geometry. Points and lines have none. */
void
AppendRings(OGRGeometryH geometry, std::vector<Annotation::Ring> & rings)
{
  const bool isPolygon = wkbFlatten(OGR_G_GetGeometryType(geometry)) == wkbPolygon;
  for (int i = 0; i < OGR_G_GetGeometryCount(geometry); ++i)
  {
    OGRGeometryH part = OGR_G_GetGeometryRef(geometry, i);
    if (!isPolygon)
    {
      AppendRings(part, rings);
      continue;
    }
    Annotation::Ring & ring = rings.emplace_back();
    for (int point = 0; point < OGR_G_GetPointCount(part); ++point)
    {
      ring.push_back({ OGR_G_GetX(part, point), OGR_G_GetY(part, point) });
    }
  }
}
} // namespace

std::vector<Annotation>
ReadGeoJsonRegions(const std::filesystem::path & path)
{
  const GdalScope scope;
  RegisterGdalDrivers();
  std::string text = TextOf(path);
  VSIFCloseL(VSIFileFromMemBuffer(MemoryName, reinterpret_cast<GByte *>(text.data()), text.size(), FALSE));
  const std::shared_ptr<void> unlink(nullptr, [](void *) { VSIUnlink(MemoryName); });

  // The properties are taken from each feature's own text, because GDAL's fields would make a date of a name.
  constexpr std::array<const char *, 2> Drivers{ "GeoJSON" };
  constexpr std::array<const char *, 2> Options{ "NATIVE_DATA=YES" };
  CPLSetConfigOption("OGR_GEOJSON_MAX_OBJ_SIZE", "0");
  const Dataset dataset(GDALOpenEx(MemoryName, GDAL_OF_VECTOR, Drivers.data(), Options.data(), nullptr));
  OGRLayerH     layer = dataset ? GDALDatasetGetLayer(dataset.get(), 0) : nullptr;
  bool          hasCrs = layer != nullptr && DeclaresCrs(GDALGetMetadataItem(layer, "NATIVE_DATA", "NATIVE_DATA"));

  std::vector<Annotation> regions;
  while (const auto feature = std::unique_ptr<void, void (*)(OGRFeatureH)>(
           layer != nullptr ? OGR_L_GetNextFeature(layer) : nullptr, OGR_F_Destroy))
  {
    const char * const  native = OGR_F_GetNativeData(feature.get());
    const CPLJSONObject object = ParseJson(native != nullptr ? native : "").value_or(CPLJSONObject());
    const CPLJSONObject properties = object.GetObj("properties");
    hasCrs = hasCrs || object.GetObj("crs").GetType() == CPLJSONObject::Type::Object;
    Annotation   region{ FirstText({ properties["name"] }), ClassOf(properties), {} };
    OGRGeometryH geometry = OGR_F_GetGeometryRef(feature.get());
    if (geometry != nullptr &&
        IsRegionType(FirstText({ properties["objectType"], properties["object_type"], object["id"] })))
    {
      AppendRings(geometry, region.rings);
    }
    if (!region.rings.empty())
    {
      regions.push_back(std::move(region));
    }
  }
  if (hasCrs)
  {
    throw InputError(Quote(path) + " has a coordinate reference system, and polygons are read only in pixels; export "
                                   "them from QuPath, or give an image as the mask");
  }
  if (layer == nullptr || !scope.Error().empty())
  {
    throw InputError(Quote(path) + " is not valid GeoJSON" +
                     (scope.Error().empty() ? "" : " (" + OneLine(scope.Error()) + ')') + "; export it again");
  }
  return regions;
}
} // namespace cudaseg::app
