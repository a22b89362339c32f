// SPDX-License-Identifier: Apache-2.0
#include "io/raw/header_fields.h"

#include "common/error.h"
#include "common/text.h"

namespace cudaseg::app
{
namespace
{

/** Whether two words differ in at most two letters next to each other, which may also be added or left out. */
bool
IsNearly(std::string_view a, std::string_view b)
{
  while (!a.empty() && !b.empty() && a.front() == b.front())
  {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  while (!a.empty() && !b.empty() && a.back() == b.back())
  {
    a.remove_suffix(1);
    b.remove_suffix(1);
  }
  return a.size() <= 2 && b.size() <= 2;
}

void
RequireEnoughNumbers(const HeaderFields & fields, const std::string & key, std::size_t needed, const fs::path & path)
{
  const auto field = fields.find(key);
  if (field == fields.end())
  {
    return;
  }
  const std::string numbers = OneLine(field->second.substr(0, field->second.find('#')));
  if (Words(numbers).size() < needed)
  {
    throw InputError(Quote(path) + " has too few numbers in its line '" + std::string(MetaImageSpelling(key)) + " = " +
                     numbers.substr(0, 80) + "'; give " + FormatNumber(needed) + ", or correct NDims");
  }
}

} // namespace

std::string_view
MetaImageSpelling(const std::string & key)
{
  constexpr std::array Keys{ "ObjectType",
                             "NDims",
                             "DimSize",
                             "ElementSpacing",
                             "ElementSize",
                             "Offset",
                             "Origin",
                             "Position",
                             "TransformMatrix",
                             "Orientation",
                             "Rotation",
                             "ElementType",
                             "ElementNumberOfChannels",
                             "ElementDataFile" };
  const auto match = std::find_if(Keys.begin(), Keys.end(), [&](const char * known) { return ToLower(known) == key; });
  return match != Keys.end() ? *match : "";
}

void
RequireNoMetaImageSlip(const HeaderFields & fields, const fs::path & path)
{
  const auto        ndims = fields.find("ndims");
  const std::size_t rank = ndims != fields.end() ? ParseNumber<std::uint8_t>(ndims->second).value_or(0) : 0;
  for (const char * key : { "dimsize", "elementspacing", "elementsize", "offset", "origin", "position" })
  {
    RequireEnoughNumbers(fields, key, rank, path);
  }
  for (const char * key : { "transformmatrix", "orientation", "rotation" })
  {
    RequireEnoughNumbers(fields, key, rank * rank, path);
  }
  for (const std::string meant :
       { "elementspacing", "offset", "transformmatrix", "binarydatabyteordermsb", "elementbyteordermsb" })
  {
    for (const auto & [key, value] : fields)
    {
      const bool resembles = IsNearly(key, meant) || (meant == "elementspacing" && key == "spacing");
      if (resembles && fields.count(meant) == 0 && !StartsWith(key, "#") && !StartsWith(key, "//"))
      {
        std::string message = Quote(path);
        message.append(" has a line for '").append(key).append("', which MetaImage does not know; correct it to '");
        throw InputError(message.append(meant).append("', or remove it"));
      }
    }
  }
}

void
RequireNoNrrdSlip(const HeaderFields & fields, const std::set<std::string> & ownKeys, const fs::path & path)
{
  const bool hasSpacing = fields.count("spacings") + fields.count("spacedirections") > 0;
  for (const std::string key : { "spacings", "spacedirections", "spaceorigin" })
  {
    if (ownKeys.count(key) > 0 && (key == "spaceorigin" ? fields.count(key) == 0 : !hasSpacing))
    {
      throw InputError(Quote(path) + " has ':=' in its line for " + key + ", which makes it a mere remark; write ': '");
    }
  }
}

} // namespace cudaseg::app
