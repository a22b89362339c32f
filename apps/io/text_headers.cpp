// SPDX-License-Identifier: Apache-2.0
#include "io/text_headers.h"

#include "common/text.h"
#include "io/file_bytes.h"

#include <sstream>

namespace cudaseg::app
{
namespace
{

/** Both formats read such a name as a list of files or a numbering pattern. */
bool
NamesSeveralFiles(const std::string & name)
{
  return StartsWith(name, "LIST") || name.find('%') != std::string::npos;
}

} // namespace

std::string
MetaImageHeader(const Image & labels, const std::filesystem::path & dataFile)
{
  const Geometry & geometry = labels.geometry;
  const unsigned   dimension = geometry.dimension;
  std::string      header = "ObjectType = Image\nNDims = " + FormatNumber(dimension);
  header += "\nBinaryData = True\nBinaryDataByteOrderMSB = ";
  header += HostIsBigEndian() ? "True" : "False";
  header += "\nCompressedData = False\nTransformMatrix =";
  for (unsigned axis = 0; axis < dimension; ++axis)
  {
    header += ' ' + JoinNumbers(geometry.axes[axis], dimension, " ");
  }
  header += "\nOffset = " + JoinNumbers(geometry.origin, dimension, " ");
  header += "\nElementSpacing = " + JoinNumbers(geometry.spacing, dimension, " ");
  header += "\nDimSize = " + JoinNumbers(geometry.size, dimension, " ");
  header += "\nElementType = ";
  header += labels.type == SampleType::UInt16   ? "MET_USHORT"
            : labels.type == SampleType::UInt32 ? "MET_UINT"
                                                : "MET_ULONG_LONG";
  return header + "\nElementDataFile = " + (dataFile.empty() ? "LOCAL" : dataFile.filename().string()) + '\n';
}

std::string
NrrdHeader(const Image & labels, const std::filesystem::path & dataFile)
{
  const Geometry & geometry = labels.geometry;
  const unsigned   dimension = geometry.dimension;
  std::string      header = "NRRD0004\ntype: " + NameOf(labels.type) + "\ndimension: " + FormatNumber(dimension);
  header += dimension == 3 ? "\nspace: left-posterior-superior" : "\nspace dimension: 2";
  header += "\nsizes: " + JoinNumbers(geometry.size, dimension, " ") + "\nspace directions:";
  for (unsigned axis = 0; axis < dimension; ++axis)
  {
    Vector3 step = geometry.axes[axis];
    for (double & component : step)
    {
      component *= geometry.spacing[axis];
    }
    header += " (" + JoinNumbers(step, dimension, ",") + ')';
  }
  header += dimension == 3 ? "\nkinds: domain domain domain" : "\nkinds: domain domain";
  header += HostIsBigEndian() ? "\nendian: big" : "\nendian: little";
  header += "\nencoding: raw\nspace origin: (" + JoinNumbers(geometry.origin, dimension, ",") + ")\n";
  return header + (dataFile.empty() ? "" : "data file: " + dataFile.filename().string()) + '\n';
}

std::filesystem::path
DataFileFor(const std::filesystem::path & header)
{
  // The name must survive being written on a header line and parsed again.
  std::string name = header.stem().string() + ".raw";
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == '%' || c == ':'; }, '_');
  const bool needsPrefix = NamesSeveralFiles(name) || name[0] == ' ' || name[0] == '=' || name[0] == '~';
  return header.parent_path() / (needsPrefix ? '_' + name : name);
}

std::optional<std::filesystem::path>
FindDataFile(const std::filesystem::path & header)
{
  constexpr std::size_t LongestHeader = 1 << 16;
  std::istringstream    lines(ReadBytes(header, 0, LongestHeader));
  const bool            isNrrd = StartsWith(lines.str(), "NRRD");
  for (std::string line; std::getline(lines, line) && !(isNrrd && OneLine(line).empty());)
  {
    const auto separator = line.find(isNrrd ? ':' : '=');
    const auto key = ToLower(OneLine(line.substr(0, separator)));
    if (separator == std::string::npos || (key != "elementdatafile" && key != "data file" && key != "datafile"))
    {
      continue;
    }
    std::string name = line.substr(separator + 1);
    name.erase(0, name.find_first_not_of(" \t"));
    name.erase(name.find_last_not_of(" \t\r") + 1);
    if (NamesSeveralFiles(name))
    {
      return std::nullopt;
    }
    return ToLower(name) == "local" ? header : header.parent_path() / name;
  }
  // Past the part that was searched, a header may still name another file.
  return lines.eof() ? std::nullopt : std::optional(header);
}

} // namespace cudaseg::app
