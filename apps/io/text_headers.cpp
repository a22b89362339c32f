// SPDX-License-Identifier: Apache-2.0
#include "io/text_headers.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_bytes.h"

#include <fstream>
#include <iostream>
#include <utility>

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

/** One of ten names, which are in the order of SampleType. */
const char *
TypeName(SampleType type, const std::array<const char *, 10> & names)
{
  return names.at(static_cast<std::size_t>(type));
}

} // namespace

std::string
MetaImageHeader(const Image & image, const std::filesystem::path & dataFile, std::optional<std::uint64_t> packedBytes)
{
  const Geometry & geometry = image.geometry;
  const unsigned   dimension = geometry.dimension;
  std::string      header = "ObjectType = Image\nNDims = " + FormatNumber(dimension);
  header += "\nBinaryData = True\nBinaryDataByteOrderMSB = ";
  header += HostIsBigEndian() ? "True" : "False";
  header += packedBytes ? "\nCompressedData = True\nCompressedDataSize = " + PadNumber(*packedBytes, 20)
                        : "\nCompressedData = False";
  header += "\nTransformMatrix =";
  for (unsigned axis = 0; axis < dimension; ++axis)
  {
    header += ' ' + JoinNumbers(geometry.axes[axis], dimension, " ");
  }
  header += "\nOffset = " + JoinNumbers(geometry.origin, dimension, " ");
  header += "\nElementSpacing = " + JoinNumbers(geometry.spacing, dimension, " ");
  header += "\nDimSize = " + JoinNumbers(geometry.size, dimension, " ");
  header += "\nElementType = ";
  header += TypeName(image.type,
                     { "MET_CHAR",
                       "MET_UCHAR",
                       "MET_SHORT",
                       "MET_USHORT",
                       "MET_INT",
                       "MET_UINT",
                       "MET_LONG_LONG",
                       "MET_ULONG_LONG",
                       "MET_FLOAT",
                       "MET_DOUBLE" });
  return header + "\nElementDataFile = " + (dataFile.empty() ? "LOCAL" : dataFile.filename().string()) + '\n';
}

std::string
NrrdHeader(const Image & image, const std::filesystem::path & dataFile, bool isGzipped)
{
  const Geometry &  geometry = image.geometry;
  const unsigned    dimension = geometry.dimension;
  const std::string type = image.type == SampleType::Float32   ? "float"
                           : image.type == SampleType::Float64 ? "double"
                                                               : NameOf(image.type);
  std::string       header = "NRRD0004\ntype: " + type + "\ndimension: " + FormatNumber(dimension);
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
  for (unsigned axis = 0; geometry.unit && axis < dimension; ++axis)
  {
    header += (axis == 0 ? "\nspace units: \"" : " \"") + std::string(geometry.unit->symbol) + '"';
  }
  header += dimension == 3 ? "\nkinds: domain domain domain" : "\nkinds: domain domain";
  header += HostIsBigEndian() ? "\nendian: big" : "\nendian: little";
  header += isGzipped ? "\nencoding: gzip" : "\nencoding: raw";
  header += "\nspace origin: (" + JoinNumbers(geometry.origin, dimension, ",") + ")\n";
  return header + (dataFile.empty() ? "" : "data file: " + dataFile.filename().string()) + '\n';
}

std::string
VtkHeader(const Image & image)
{
  const Geometry &   geometry = image.geometry;
  const char * const type = TypeName(image.type,
                                     { "char",
                                       "unsigned_char",
                                       "short",
                                       "unsigned_short",
                                       "int",
                                       "unsigned_int",
                                       "vtktypeint64",
                                       "vtktypeuint64",
                                       "float",
                                       "double" });
  return "# vtk DataFile Version 3.0\ncudaseg\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS " +
         JoinNumbers(geometry.size, 3, " ") + "\nSPACING " + JoinNumbers(geometry.spacing, 3, " ") + "\nORIGIN " +
         JoinNumbers(geometry.origin, 3, " ") + "\nPOINT_DATA " + FormatNumber(geometry.VoxelCount()) +
         "\nSCALARS scalars " + type + " 1\nLOOKUP_TABLE default\n";
}

std::filesystem::path
DataFileFor(const std::filesystem::path & header, const std::string & extension)
{
  // The name must survive being written on a header line and parsed again.
  std::string name = header.stem().string() + extension;
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == '%' || c == ':'; }, '_');
  const bool needsPrefix = NamesSeveralFiles(name) || name[0] == ' ' || name[0] == '=' || name[0] == '~';
  return header.parent_path() / (needsPrefix ? '_' + name : name);
}

TextHeader::TextHeader(std::filesystem::path path)
  : m_Path(std::move(path))
{
  const bool     isPipe = m_Path == StandardStream;
  std::ifstream  file(isPipe ? "" : m_Path, std::ios::binary);
  std::istream & lines = isPipe ? std::cin : file; // std::cin takes from stdin byte by byte.
  m_Text.resize(4);
  lines.read(m_Text.data(), 4);
  const bool isNrrd = m_Text == "NRRD";
  if (isPipe && !isNrrd)
  {
    throw InputError(std::string("standard input ") + (lines.gcount() == 0 ? "is empty" : "is not NRRD") +
                     "; pipe NRRD into it, or name a file");
  }
  std::string start = std::exchange(m_Text, {});
  for (std::string line; m_Fields.count("elementdatafile") == 0 && std::getline(lines, line);)
  {
    line.insert(0, std::exchange(start, {}));
    m_Length += line.size() + 1;
    const auto  separator = line.find_first_of(isNrrd ? ":" : "=:");
    std::string key = ToLower(OneLine(line.substr(0, separator)));
    key.erase(std::remove(key.begin(), key.end(), ' '), key.end());
    // In NRRD, ":=" marks the user's own fields.
    if (separator != std::string::npos && !(isNrrd && line[separator + 1] == '='))
    {
      std::string value = line.substr(separator + 1);
      value.erase(0, value.find_first_not_of(" \t"));
      value.erase(value.find_last_not_of(" \t\r") + 1);
      m_Fields[key] = value;
    }
    m_Text += key == "byteskip" || key == "lineskip" ? "" : line + '\n';
    if (isNrrd && (line.empty() || line == "\r"))
    {
      break;
    }
  }
  if (isPipe && !Field("datafile").empty())
  {
    throw InputError(
      "the NRRD on standard input names a data file; pipe one that holds its own data, or name the header");
  }
}

void
TextHeader::Complete(Geometry & geometry) const
{
  constexpr std::array Placing{ "spacedirections", "spaceorigin", "spacings", "elementspacing",
                                "elementsize",     "offset",      "origin",   "position",
                                "transformmatrix", "orientation", "rotation" };
  geometry.isPlaced =
    std::any_of(Placing.begin(), Placing.end(), [&](const char * key) { return !Field(key).empty(); });
  geometry.unit = ParseLengthUnit(TextAfter(Field("spaceunits") + Field("units"), "\"", '"'));
}

std::string
TextHeader::Field(const std::string & key) const
{
  const auto field = m_Fields.find(key);
  return field != m_Fields.end() ? field->second : "";
}

std::optional<std::filesystem::path>
TextHeader::DataFile() const
{
  const std::string name = Field("datafile") + Field("elementdatafile");
  if (NamesSeveralFiles(name))
  {
    return std::nullopt;
  }
  return name.empty() || ToLower(Field("elementdatafile")) == "local" ? m_Path : m_Path.parent_path() / name;
}

std::uint64_t
TextHeader::DataOffset() const
{
  return DataFile() == m_Path ? m_Length : 0;
}

std::optional<RawLayout>
TextHeader::NrrdLayout(const Image & header) const
{
  const auto        file = DataFile();
  const std::string encoding = ToLower(Field("encoding"));
  const std::string firstKind = ToLower(Field("kinds").substr(0, Field("kinds").find(' ')));
  const bool        isGzipped = encoding == "gzip" || encoding == "gz";
  const bool        areBandsInterleaved =
    header.bands == 1 || (NumberAfter(Field("sizes"), "") == header.bands && firstKind != "domain" &&
                          firstKind != "space" && firstKind != "time" && firstKind != "???" && firstKind != "none");
  const double skip = NumberAfter(Field("byteskip"), "").value_or(0);
  if (!file || !(isGzipped || encoding == "raw") || !areBandsInterleaved ||
      NumberAfter(Field("lineskip"), "").value_or(0) != 0 || !(skip < 1e18) ||
      (skip < 0 && (isGzipped || *file == StandardStream)))
  {
    return std::nullopt;
  }
  const bool isSwapped = ToLower(Field("endian")) == (HostIsBigEndian() ? "little" : "big");
  return skip < 0 ? RawLayout{ *file, OffsetOfTrailingSamples(header, *file, DataOffset()), false, 0, isSwapped }
                  : RawLayout{ *file, DataOffset(), isGzipped, static_cast<std::uint64_t>(skip), isSwapped };
}

} // namespace cudaseg::app
