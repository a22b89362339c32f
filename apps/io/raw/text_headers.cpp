// SPDX-License-Identifier: Apache-2.0
#include "io/raw/raw_writer.h"

#include "common/text.h"
#include "io/bytes/file_bytes.h"

namespace cudaseg::app
{
namespace
{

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
    header += " (" + JoinNumbers(Scaled(geometry.axes[axis], geometry.spacing[axis]), dimension, ",") + ')';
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
  // The name must survive being written on a header line and parsed again. Both formats take a "%" for a
  // numbering pattern, and "LIST" for the start of a list of files.
  std::string name = header.stem().string() + extension;
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == '%' || c == ':'; }, '_');
  const bool needsPrefix = StartsWith(name, "LIST") || name[0] == ' ' || name[0] == '=' || name[0] == '~';
  return header.parent_path() / (needsPrefix ? '_' + name : name);
}

} // namespace cudaseg::app
