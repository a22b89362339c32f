// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/geojson_text.h"

#include "common/error.h"
#include "common/text.h"
#include "io/formats.h"

#include <cpl_error.h>
#include <cpl_json.h>
#include <cpl_vsi.h>

namespace cudaseg::app
{
namespace
{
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

} // namespace

std::string
ReadGeoJsonText(const std::filesystem::path & path)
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

GeoJsonMembers
ParseGeoJsonMembers(const char * json)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  CPLJSONDocument             document;
  if (json == nullptr || !StartsWith(json, "{") || !document.LoadMemory(std::string(json)))
  {
    return {};
  }
  const CPLJSONObject object = document.GetRoot();
  const CPLJSONObject properties = object.GetObj("properties");
  return { object["crs"].GetType() == CPLJSONObject::Type::Object,
           object["id"].GetType() == CPLJSONObject::Type::Integer ||
             object["id"].GetType() == CPLJSONObject::Type::Long,
           IsRegionType(FirstText({ properties["objectType"], properties["object_type"], object["id"] })),
           FirstText({ properties["name"] }),
           ClassOf(properties) };
}
} // namespace cudaseg::app
