// SPDX-License-Identifier: Apache-2.0
#include "io/nifti/nifti_placement.h"

#include "common/error.h"
#include "common/text.h"
#include "image/image.h"
#include "io/bytes/byte_source.h"
#include "io/bytes/file_bytes.h"

#include <map>

namespace cudaseg::app
{
namespace
{

/** The columns of a 4 x 4 matrix, one after another. */
using SpmMatrix = std::array<double, 16>;

/** The variables of a file that have at least 16 numbers, by name. A series has one matrix for each volume. */
using Matrices = std::map<std::string, SpmMatrix>;

std::uint64_t
NextWord(ByteSource & source, bool isBigEndian)
{
  std::string bytes(4, '\0');
  source.Read(bytes.data(), bytes.size());
  return DecodeUnsigned(bytes, isBigEndian);
}

SpmMatrix
NextMatrix(ByteSource & source, SampleType type, bool isBigEndian)
{
  SpmMatrix matrix{};
  Geometry  row;
  row.size[0] = matrix.size();
  Image values = MakeImage(row, type);
  source.Read(values.samples.get(), values.ByteCount());
  if (isBigEndian != HostIsBigEndian())
  {
    SwapBytes(values);
  }
  LoadSamples(values, 0, matrix.size(), matrix.data());
  return matrix;
}

/** In version 4, each variable has five words (type, rows, columns, complexity, length of the name), a name and its
 * numbers. The decimal digits of the type give the byte order and the kind of number. */
Matrices
ReadVersion4(const fs::path & path)
{
  constexpr std::array    Types{ SampleType::Float64, SampleType::Float32, SampleType::Int32,
                                 SampleType::Int16,   SampleType::UInt16,  SampleType::UInt8 };
  constexpr std::uint64_t HeadLength = 20;
  constexpr std::uint64_t LongestName = 64;
  const bool              isBigEndian = DecodeUnsigned(ReadBytes(path, 0, 4), false) > 0xFFFF;
  const std::uint64_t     size = fs::file_size(path);
  Matrices                found;
  for (std::uint64_t at = 0; at + HeadLength <= size;)
  {
    ByteSource                   source(path, at, false);
    std::array<std::uint64_t, 5> words{};
    std::generate(words.begin(), words.end(), [&] { return NextWord(source, isBigEndian); });
    const auto [code, rows, columns, isComplex, nameLength] = words;
    const std::uint64_t kind = code % 1000 / 10;
    if (code >= 2000 || kind >= Types.size() || isComplex != 0 || nameLength > LongestName || rows * columns > size)
    {
      break;
    }
    std::string name(nameLength, '\0');
    source.Read(name.data(), name.size());
    if (rows == 4 && columns >= 4)
    {
      found[OneLine(name)] = NextMatrix(source, Types[kind], isBigEndian);
    }
    at += HeadLength + nameLength + rows * columns * SizeOf(Types[kind]);
  }
  return found;
}

/** In version 5, a variable is a series of elements: flags, sizes, a name and its numbers. Each has a type and a
 * length, and is padded to eight bytes. A name of up to four letters shares one word between its type and its length.
 */
void
ReadVariable(ByteSource & source, bool isBigEndian, Matrices & found)
{
  constexpr std::uint64_t FlagBytes = 16;
  source.Skip(FlagBytes + 4);
  source.Skip((NextWord(source, isBigEndian) + 7) / 8 * 8);
  const std::uint64_t nameLength = NextWord(source, isBigEndian) >> 16U;
  std::string         name(4, '\0');
  source.Read(name.data(), name.size());
  name = name.substr(0, nameLength);
  if (name != "mat" && name != "M")
  {
    return;
  }
  // MATLAB stores whole numbers in the smallest type that holds them.
  const std::map<std::uint64_t, SampleType> types{ { 1, SampleType::Int8 },    { 2, SampleType::UInt8 },
                                                   { 3, SampleType::Int16 },   { 4, SampleType::UInt16 },
                                                   { 5, SampleType::Int32 },   { 6, SampleType::UInt32 },
                                                   { 7, SampleType::Float32 }, { 9, SampleType::Float64 } };
  const auto                                type = types.find(NextWord(source, isBigEndian));
  if (type != types.end() && NextWord(source, isBigEndian) >= SpmMatrix{}.size() * SizeOf(type->second))
  {
    found[name] = NextMatrix(source, type->second, isBigEndian);
  }
}

Matrices
ReadVersion5(const fs::path & path)
{
  constexpr std::uint64_t HeadLength = 128;
  constexpr std::uint64_t TagLength = 8;
  constexpr std::uint64_t Plain = 14;
  constexpr std::uint64_t Deflated = 15;
  const bool              isBigEndian = ReadBytes(path, HeadLength - 2, 2) == "MI";
  Matrices                found;
  for (std::uint64_t at = HeadLength; at + TagLength <= fs::file_size(path);)
  {
    if (const std::uint64_t type = DecodeUnsigned(ReadBytes(path, at, 4), isBigEndian);
        type == Plain || type == Deflated)
    {
      ByteSource source(path, at + TagLength, type == Deflated);
      source.Skip(type == Deflated ? TagLength : 0);
      ReadVariable(source, isBigEndian, found);
    }
    at += TagLength + DecodeUnsigned(ReadBytes(path, at + 4, 4), isBigEndian);
  }
  return found;
}

/** The matrix in the MATLAB file that SPM keeps beside an Analyze image. It takes indices that start at 1 to RAS
 * millimetres. Nothing if there is no such file, or if it is another program's. */
std::optional<SpmMatrix>
ReadSpmMatrix(const fs::path & path)
{
  if (std::error_code error; !fs::is_regular_file(path, error))
  {
    return std::nullopt;
  }
  const std::string head = ReadBytes(path, 0, 16);
  if (StartsWith(head, "MATLAB 7.3"))
  {
    throw InputError(Quote(path) + " may place the image beside it, but is in MATLAB's format 7.3; save it with -v6, " +
                     "or move it away");
  }
  Matrices found = StartsWith(head, "MATLAB") ? ReadVersion5(path) : ReadVersion4(path);
  if (found.count("mat") > 0)
  {
    return found["mat"];
  }
  if (found.count("M") == 0)
  {
    return std::nullopt;
  }
  // The older variable leaves out that Analyze's first axis runs to the left.
  SpmMatrix & matrix = found["M"];
  for (std::size_t column = 0; column < 4; ++column)
  {
    matrix[4 * column] *= -1;
  }
  return matrix;
}

} // namespace

bool
PlaceAsSpm(Geometry & geometry, const std::array<int, 3> & origin, const fs::path & matrixFile)
{
  if (const auto matrix = ReadSpmMatrix(matrixFile))
  {
    const auto column = [&](std::size_t c) {
      return Vector3{ -(*matrix)[4 * c], -(*matrix)[4 * c + 1], (*matrix)[4 * c + 2] };
    };
    for (unsigned axis = 0; axis < 3; ++axis)
    {
      geometry.SetStep(axis, column(axis));
    }
    geometry.origin = column(3);
    geometry.origin = geometry.Position({ 1, 1, 1 });
    geometry.isPlaced = geometry.hasSliceSpacing = true;
    return true;
  }
  // Programs disagree on this convention, so isPlaced stays false, and a mask from any of them is accepted.
  geometry.axes = { { { 1, 0, 0 }, { 0, -1, 0 }, { 0, 0, 1 } } };
  bool    isOriginSet = origin != std::array<int, 3>{};
  Vector3 fromOrigin{};
  Vector3 fromCentre{};
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    const auto length = static_cast<double>(geometry.size[axis]);
    isOriginSet = isOriginSet && origin[axis] > -length && origin[axis] < 2 * length;
    fromOrigin[axis] = 1 - origin[axis];
    fromCentre[axis] = (1 - length) / 2;
  }
  geometry.origin = geometry.Position(isOriginSet ? fromOrigin : fromCentre);
  return false;
}

} // namespace cudaseg::app
