// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_text.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/gdal/gdal_scope.h"
#include "io/formats.h"

#include <cpl_minixml.h>

#include <fstream>

namespace cudaseg::app
{
namespace
{

void
RequireWholeGrid(std::uint64_t cells, const fs::path & data)
{
  constexpr std::string_view Keys = " ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value ";
  std::ifstream              file(data, std::ios::binary);
  std::uint64_t              count = 0;
  for (std::string word; file >> word;)
  {
    word.erase(0, StartsWith(word, ByteOrderMark) ? ByteOrderMark.size() : 0);
    std::replace(word.begin(), word.end(), ',', '.'); // As GDAL does.
    if (count == 0 && Keys.find(' ' + ToLower(word) + ' ') != std::string_view::npos)
    {
      file >> word;
    }
    else if (ParseNumber<double>(word) || word == "null")
    {
      ++count;
    }
    else if (count < cells)
    {
      throw InputError(Quote(data) + " has '" + OneLine(word.substr(0, 40)) +
                       "' among its values; write numbers, and give missing ones the NODATA_value");
    }
  }
  if (count != cells)
  {
    throw count < cells ? TruncatedFile(data) : DamagedFile(data, "it holds more values than its header describes");
  }
}

/** A text file by lines, without a byte-order mark and with single spaces between words. */
std::vector<std::string>
ReadLines(const fs::path & path)
{
  std::ifstream            file(path, std::ios::binary);
  std::vector<std::string> lines;
  for (std::string text; std::getline(file, text);)
  {
    text.erase(0, lines.empty() && StartsWith(text, ByteOrderMark) ? ByteOrderMark.size() : 0);
    std::istringstream parts(text + (EndsWith(text, "\r") ? "" : "\r")); // Old Macs end lines with CR alone.
    for (std::string line; std::getline(parts, line, '\r');)
    {
      lines.push_back(OneLine(line));
    }
  }
  return lines;
}

InputError
BadLine(const fs::path & path, const std::vector<std::string> & lines, std::size_t index, const std::string & remedy)
{
  return InputError("line " + FormatNumber(index + 1) + " of " + Quote(path) + " is '" + lines[index].substr(0, 80) +
                    "'; " + remedy);
}

/** The items of a list such as "{1, 2}". */
std::vector<std::string>
ListItems(std::string list)
{
  std::replace_if(list.begin(), list.end(), [](char c) { return c == '{' || c == '}'; }, ' ');
  std::istringstream       stream(OneLine(list));
  std::vector<std::string> items;
  for (std::string item; std::getline(stream, item, ',');)
  {
    items.push_back(OneLine(item));
  }
  return items;
}

bool
IsNumber(const std::string & text)
{
  return ParseNumber<double>(text).has_value();
}

/** GDAL takes a decimal comma where a line has only one number. */
bool
IsNumberOfAnyLocale(std::string text)
{
  std::replace(text.begin(), text.end(), ',', '.');
  return IsNumber(text);
}

std::string
LettersOf(std::string text)
{
  text.erase(std::remove_if(text.begin(), text.end(), [](char c) { return c < 'a' || c > 'z'; }), text.end());
  return text;
}

/** What to do about the value of an ENVI key, or nothing if it is plain. Both are in lower case. */
std::string
CheckEnviValue(const std::string & key, const std::string & value, std::size_t bands)
{
  const std::vector<std::string> items = ListItems(value);
  if (items.empty() || key == "coordinate system string")
  {
    return {};
  }
  if (key == "map info")
  {
    // After the projection's name come six numbers, and for some a zone.
    const bool hasZone = items[0].find("utm") != std::string::npos || items[0].find("state plane") != std::string::npos;
    const auto numbers = std::find_if_not(items.begin() + 1, items.end(), IsNumber) - items.begin() - 1;
    return numbers > (hasZone ? 7 : 6) ? "its map info has too many numbers, so write them with a decimal point"
           : numbers < 6 || value[0] != '{'
             ? "write the projection's name and then six numbers, in braces and between commas"
             : "";
  }
  if (key == "interleave")
  {
    return value == "bsq" || value == "bil" || value == "bip" ? "" : "write bsq, bil or bip";
  }
  if (EndsWith(key, " values"))
  {
    return items.size() == bands && value[0] == '{' && std::all_of(items.begin(), items.end(), IsNumber)
             ? ""
             : "write a number with a decimal point for each band, in braces and between commas";
  }
  return IsNumber(value) ? "" : "write one number, with a decimal point if it needs one";
}

void
RequireSixNumbers(const fs::path & vrt)
{
  const CPLXMLTreeCloser tree(CPLParseXMLFile(vrt.c_str()));
  const char * const     text = CPLGetXMLValue(tree.get(), "=VRTDataset.GeoTransform", nullptr);
  if (const auto items = ListItems(text != nullptr ? text : "");
      text != nullptr && (items.size() != 6 || !std::all_of(items.begin(), items.end(), IsNumber)))
  {
    throw InputError("the GeoTransform of " + Quote(vrt) + " is '" + OneLine(text).substr(0, 160) +
                     "'; write six numbers with decimal points, between commas");
  }
}

} // namespace

void
RequirePlainText(GDALDatasetH dataset, const fs::path & data)
{
  const std::string_view driver = GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
  if (driver == "AAIGrid")
  {
    RequireWholeGrid(static_cast<std::uint64_t>(GDALGetRasterXSize(dataset)) * GDALGetRasterYSize(dataset), data);
  }
  if (driver == "VRT")
  {
    RequireSixNumbers(data);
  }
}

void
RequirePlainEnviHeader(const fs::path & header)
{
  // GDAL does without any of these, so a slip in one would change the result and raise no error.
  constexpr std::array Keys{
    "map info",          "byte order",       "header offset",      "interleave",
    "data ignore value", "data gain values", "data offset values", "coordinate system string"
  };
  if (!HasExtension(header, ".hdr") || ReadBytes(header, 0, 8).find("ENVI") == std::string::npos)
  {
    return;
  }
  const std::vector<std::string> lines = ReadLines(header);
  std::size_t                    bands = 0;
  for (const std::string & line : lines)
  {
    if (LettersOf(ToLower(line)) == "bands")
    {
      bands = ParseNumber<std::size_t>(OneLine(line.substr(line.find('=') + 1))).value_or(bands);
    }
  }
  for (std::size_t next = 0; next < lines.size();)
  {
    const std::size_t index = next++;
    std::string       entry = ToLower(lines[index]);
    if (StartsWith(entry, ";"))
    {
      continue;
    }
    for (bool isOpen = entry.find('{') != std::string::npos && entry.find('}') == std::string::npos;
         isOpen && next < lines.size();
         ++next)
    {
      entry += ToLower(lines[next]);
      isOpen = lines[next].find('}') == std::string::npos;
    }
    const std::size_t equals = entry.find('=');
    std::string       typed = OneLine(entry.substr(0, std::min(equals, entry.find_first_of(":{"))));
    std::replace(typed.begin(), typed.end(), '_', ' ');
    const auto key = std::find_if(Keys.begin(), Keys.end(), [letters = LettersOf(typed)](const char * known) {
      return LettersOf(known) == letters;
    });
    if (key == Keys.end())
    {
      continue;
    }
    const std::string remedy = typed != *key || equals > entry.find_first_of(":{") || equals == std::string::npos
                                 ? "begin it with '" + std::string(*key) + " =', typed with ordinary spaces"
                                 : CheckEnviValue(typed, OneLine(entry.substr(equals + 1)), bands);
    if (!remedy.empty())
    {
      throw BadLine(header, lines, index, remedy);
    }
  }
}

void
RequirePlainWorldFile(const fs::path & image, const Geometry & geometry)
{
  const std::vector<fs::path> files = ListSideFiles(image);
  if (files.empty() || HasExtension(files[0], ".prj") || HasExtension(files[0], ".xml"))
  {
    return;
  }
  const fs::path &      world = files[0];
  const GdalScope       gdal;
  std::array<double, 6> transform{};
  const bool            isLoaded = GDALLoadWorldFile(world.c_str(), transform.data()) != 0;
  // GDAL cannot load a file with a byte-order mark here, and was given a copy without it.
  if (geometry.geoReference && !HasByteOrderMark(world) && (!isLoaded || geometry.geoReference->transform != transform))
  {
    return;
  }
  const std::vector<std::string> lines = ReadLines(world);
  std::size_t                    numbers = 0;
  for (std::size_t index = 0; index < lines.size() && numbers < 6; ++index)
  {
    // A remark may follow the number, but more digits would be a part of it that GDAL drops.
    const std::string & line = lines[index];
    const std::size_t   space = line.find(' ');
    if (!line.empty() && (!IsNumberOfAnyLocale(line.substr(0, space)) ||
                          (space != std::string::npos && line.find_first_of("0123456789.,-", space) == space + 1)))
    {
      throw BadLine(world, lines, index, "a world file has six lines, each with one number such as -0.5");
    }
    numbers += line.empty() ? 0 : 1;
  }
  if (numbers < 6)
  {
    throw InputError("the world file " + Quote(world) + " has only " + FormatNumber(numbers) +
                     " of its six numbers; complete it, or remove it");
  }
  if (!geometry.geoReference && !isLoaded)
  {
    throw InputError("the world file " + Quote(world) + " gives the pixel no size; correct its first four lines");
  }
}

} // namespace cudaseg::app
