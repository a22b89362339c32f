// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/geojson_text.h"

#include "common/error.h"
#include "common/text.h"
#include "io/formats.h"
#include "io/gdal/gdal_scope.h"

#include <cpl_conv.h>
#include <cpl_error.h>
#include <cpl_json.h>
#include <cpl_string.h>
#include <cpl_vsi.h>

#include <cmath>

namespace cudaseg::app
{
namespace
{
using Type = CPLJSONObject::Type;

CPLJSONObject
Parse(const std::string & json, const std::string & name)
{
  CPLJSONDocument document;
  if (!document.LoadMemory(json))
  {
    throw InputError(name + " is not valid GeoJSON (" + OneLine(CPLGetLastErrorMsg()) + "); export it again");
  }
  return document.GetRoot();
}

/** The first of some members that is text, or else nothing. */
std::string
FirstText(std::initializer_list<CPLJSONObject> members)
{
  const auto * found = std::find_if(
    members.begin(), members.end(), [](const CPLJSONObject & member) { return member.GetType() == Type::String; });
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

/** Here and below, `feature` begins any message. */
[[noreturn]] void
RefuseType(const std::string & type, const char * wanted, const std::string & feature)
{
  throw InputError(feature + (type.empty() ? " lacks a type" : " has the type " + Quote(type)) + ", where " + wanted +
                   " belongs");
}

/** Returns how messages about the feature begin. */
std::string
RequireFeature(const CPLJSONObject & object, const std::string & name, std::size_t number)
{
  std::string feature = name + " is not valid GeoJSON: feature " + FormatNumber(number);
  if (const std::string type = FirstText({ object["type"] }); type != "Feature")
  {
    RefuseType(type, "'Feature'", feature);
  }
  return feature;
}

CPLJSONArray
ListOf(const CPLJSONObject & list, const char * items, const std::string & feature)
{
  if (list.GetType() != Type::Array)
  {
    throw InputError(feature + " lacks a list of " + items);
  }
  return list.ToArray();
}

std::array<double, 2>
PointOf(const CPLJSONObject & position, const std::string & feature)
{
  const auto isNumber = [](const CPLJSONObject & value) {
    const Type type = value.GetType();
    return (type == Type::Integer || type == Type::Long || type == Type::Double) && std::isfinite(value.ToDouble());
  };
  const CPLJSONArray numbers = position.ToArray();
  if (position.GetType() != Type::Array || numbers.Size() < 2 || !isNumber(numbers[0]) || !isNumber(numbers[1]))
  {
    throw InputError(feature + " has a point that is not a pair of numbers");
  }
  return { numbers[0].ToDouble(), numbers[1].ToDouble() };
}

void
AppendPolygon(const CPLJSONObject & polygon, const std::string & feature, std::vector<Ring> & rings)
{
  const std::size_t before = rings.size();
  for (const CPLJSONObject & points : ListOf(polygon, "rings", feature))
  {
    Ring ring;
    for (const CPLJSONObject & position : ListOf(points, "points", feature))
    {
      ring.push_back(PointOf(position, feature));
    }
    if (!ring.empty())
    {
      rings.push_back(std::move(ring));
    }
  }
  if (rings.size() > before)
  {
    rings.emplace_back();
  }
}

void
AppendRings(const CPLJSONObject & geometry, const std::string & feature, std::vector<Ring> & rings)
{
  constexpr std::array WithoutArea{ "Point", "MultiPoint", "LineString", "MultiLineString", "LinearRing" };
  const std::string    type = FirstText({ geometry["type"] });
  if (type == "Polygon")
  {
    AppendPolygon(geometry["coordinates"], feature, rings);
  }
  else if (type == "MultiPolygon")
  {
    for (const CPLJSONObject & polygon : ListOf(geometry["coordinates"], "polygons", feature))
    {
      AppendPolygon(polygon, feature, rings);
    }
  }
  else if (type == "GeometryCollection")
  {
    for (const CPLJSONObject & part : ListOf(geometry["geometries"], "geometries", feature))
    {
      AppendRings(part, feature, rings);
    }
  }
  else if (geometry.GetType() != Type::Null && std::count(WithoutArea.begin(), WithoutArea.end(), type) == 0)
  {
    RefuseType(type, "one such as 'Polygon'", feature);
  }
}
} // namespace

std::string
ReadGeoJsonText(const std::filesystem::path & path)
{
  const GdalScope scope;
  CPLSetConfigOption("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"); // It would leave a file beside the input.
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
  if (!scope.Error().empty())
  {
    throw InputError(Quote(path) + " is damaged (" + OneLine(scope.Error()) + "); export it again");
  }
  if (text.find('\0') != std::string_view::npos || CPLIsUTF8(reinterpret_cast<const char *>(bytes), -1) == FALSE)
  {
    throw InputError(Quote(path) + " is not valid GeoJSON: its text is not UTF-8; save it in that encoding");
  }
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), text.size())); // Or a byte order mark.
  return StartsWith(text, "[") ? R"({"type":"FeatureCollection","features":)" + std::string(text) + '}'
                               : std::string(text);
}

GeoJsonMembers
ParseGeoJsonFeature(const std::string & json, const std::string & name, std::size_t number)
{
  const CPLJSONObject object = Parse(json, name);
  const std::string   feature = RequireFeature(object, name, number);
  const CPLJSONObject properties = object.GetObj("properties");
  GeoJsonMembers      members{ object["crs"].GetType() == Type::Object,
                               object["id"].GetType() == Type::Integer || object["id"].GetType() == Type::Long,
                               FirstText({ properties["name"] }),
                               ClassOf(properties),
                               {} };
  if (!IsRegionType(FirstText({ properties["objectType"], properties["object_type"], object["id"] })))
  {
    return members;
  }
  const CPLJSONObject geometry = object["geometry"];
  if (!geometry.IsValid())
  {
    throw InputError(feature + " has no member 'geometry'");
  }
  AppendRings(geometry, feature, members.rings);
  return members;
}

bool
DeclaresCrs(const std::string & json, const std::string & name)
{
  return !json.empty() && Parse(json, name)["crs"].GetType() == Type::Object;
}

std::size_t
CountCoordinates(std::string_view json)
{
  constexpr std::string_view Word = "coordinates";
  std::size_t                count = 0;
  for (std::size_t at = json.find(Word); at != std::string_view::npos; at = json.find(Word, at + Word.size()))
  {
    ++count;
  }
  return count;
}

void
RefuseLostFeature(const std::string & text, const std::string & name)
{
  std::size_t number = 0;
  if (const CPLJSONArray members = Parse(text, name).GetArray("features"); members.IsValid())
  {
    for (const CPLJSONObject & member : members)
    {
      if (member.GetType() != Type::Null)
      {
        RequireFeature(member, name, ++number);
      }
    }
  }
  throw InputError(name +
                   " is not valid GeoJSON: it has coordinates outside its features; make one collection of them");
}
} // namespace cudaseg::app
