// SPDX-License-Identifier: Apache-2.0
#include "io/raw/raw_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/byte_source.h"
#include "io/bytes/file_bytes.h"
#include "io/image_reader.h"

#include <cstring>

namespace cudaseg::app
{
namespace
{

// Where the fields lie in the header, which is big-endian.
constexpr std::size_t SizeAt = 4;
constexpr std::size_t FramesAt = 16;
constexpr std::size_t TypeAt = 20;
constexpr std::size_t IsPlacedAt = 28;
constexpr std::size_t SpacingAt = 30;
constexpr std::size_t AxesAt = 42;
constexpr std::size_t CentreAt = 78;
constexpr std::size_t HeaderLength = 284;

std::uint32_t
WordAt(std::string_view header, std::size_t at)
{
  return static_cast<std::uint32_t>(DecodeUnsigned(header.substr(at, 4), true));
}

Vector3
VectorAt(std::string_view header, std::size_t at)
{
  const std::array     words{ WordAt(header, at), WordAt(header, at + 4), WordAt(header, at + 8) };
  std::array<float, 3> values{};
  std::memcpy(values.data(), words.data(), sizeof values);
  return { values[0], values[1], values[2] };
}

Vector3
RasToLps(const Vector3 & ras)
{
  return { -ras[0], -ras[1], ras[2] };
}

SampleType
TypeOf(std::uint32_t code, const fs::path & path)
{
  switch (code)
  {
    case 0:
      return SampleType::UInt8;
    case 1:
      return SampleType::Int32;
    case 3:
      return SampleType::Float32;
    case 4:
      return SampleType::Int16;
    case 10:
      return SampleType::UInt16;
    default:
      throw InputError(Quote(path) + " holds values of the MGH type " + FormatNumber(code) +
                       "; convert it to uchar, short, ushort, int or float");
  }
}

Geometry
GeometryOf(std::string_view header)
{
  Geometry geometry;
  geometry.dimension = 3;
  geometry.isPlaced = DecodeUnsigned(header.substr(IsPlacedAt, 2), true) == 1;
  // FreeSurfer takes a volume without a placement for coronal slices of 1 mm.
  geometry.axes = { { { 1, 0, 0 }, { 0, 0, -1 }, { 0, -1, 0 } } };
  Vector3 backToFirst{};
  for (std::size_t axis = 0; axis < 3; ++axis)
  {
    geometry.size[axis] = WordAt(header, SizeAt + 4 * axis);
    backToFirst[axis] = -0.5 * static_cast<double>(geometry.size[axis]);
    if (geometry.isPlaced)
    {
      geometry.spacing[axis] = VectorAt(header, SpacingAt)[axis];
      geometry.axes[axis] = RasToLps(VectorAt(header, AxesAt + 12 * axis));
    }
  }
  // The header gives the position of the centre.
  geometry.origin = geometry.isPlaced ? RasToLps(VectorAt(header, CentreAt)) : Vector3{};
  geometry.origin = geometry.Position(backToFirst);
  return geometry;
}

} // namespace

ImageReader
OpenMgh(const fs::path & path, const ReadOptions & options)
{
  RawLayout   layout{ { path }, 0, EncodingOf(path), !HostIsBigEndian(), HeaderLength };
  std::string header(HeaderLength, '\0');
  ByteSource(path, 0, layout.encoding == RawLayout::Encoding::Deflated).Read(header.data(), header.size());
  if (WordAt(header, 0) != 1 || WordAt(header, FramesAt) == 0)
  {
    throw DamagedFile(path, "it has no MGH header");
  }
  const Image image = MakeHeader(GeometryOf(header), TypeOf(WordAt(header, TypeAt), path));
  return OpenTimePoint(image, layout, WordAt(header, FramesAt), options.time, path);
}

} // namespace cudaseg::app
