// SPDX-License-Identifier: Apache-2.0
#include "io/mrc/mrc_header.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/byte_source.h"
#include "io/bytes/file_bytes.h"
#include "io/image_reader.h"
#include "io/raw/raw_reader.h"

#include <cstring>
#include <limits>

namespace cudaseg::app
{
namespace
{
using Bytes = std::array<char, sizeof(MrcHeader)>;

/** Older files have no stamp of their byte order. Their mode and axis order are small numbers, which shows it too. */
bool
IsBigEndian(const Bytes & bytes)
{
  const auto isLarge = [&](std::size_t at) { return DecodeUnsigned({ &bytes[at], 4 }, false) > 0xFFFF; };
  return bytes[offsetof(MrcHeader, byteOrder)] == 0x11 || isLarge(offsetof(MrcHeader, mode)) ||
         isLarge(offsetof(MrcHeader, axisOrder));
}

/** Every number in the header has four bytes, and its text is not used. */
MrcHeader
DecodeHeader(Bytes bytes, bool isSwapped, const fs::path & path)
{
  for (std::size_t at = 0; isSwapped && at < bytes.size(); at += 4)
  {
    std::reverse(bytes.data() + at, bytes.data() + at + 4);
  }
  MrcHeader header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  constexpr std::array<std::int32_t, 3> Xyz{ 1, 2, 3 };
  if (header.axisOrder == std::array<std::int32_t, 3>{})
  {
    header.axisOrder = Xyz;
  }
  if (!std::is_permutation(Xyz.begin(), Xyz.end(), header.axisOrder.begin()) || header.extensionBytes < 0 ||
      *std::min_element(header.size.begin(), header.size.end()) < 1)
  {
    throw DamagedFile(path, "its header gives an invalid size or order of axes");
  }
  return header;
}

bool
IsFromImod(const MrcHeader & header)
{
  constexpr std::int32_t ImodStamp = 1146047817;
  return header.imodStamp == ImodStamp;
}

bool
HasNoNegatives(const MrcHeader & header)
{
  return header.lowest >= 0 && header.highest >= header.lowest;
}

/** MRC2014 has signed bytes. IMOD has a flag for them, and other programs store unsigned ones all the same, which the
 * range in their header shows. */
bool
HasSignedBytes(const MrcHeader & header)
{
  if (IsFromImod(header))
  {
    return (header.imodFlags & 1) != 0;
  }
  const bool isMrc2014 = header.version / 10 == 2014;
  return !HasNoNegatives(header) || (isMrc2014 && header.highest <= std::numeric_limits<std::int8_t>::max());
}

SampleType
StoredType(const MrcHeader & header, const fs::path & path)
{
  switch (header.mode)
  {
    case MrcHeader::Bytes:
      return HasSignedBytes(header) ? SampleType::Int8 : SampleType::UInt8;
    case MrcHeader::Rgb:
      return SampleType::UInt8;
    case MrcHeader::Int16:
      return SampleType::Int16;
    case MrcHeader::UInt16:
    case MrcHeader::Float16:
      return SampleType::UInt16;
    case MrcHeader::Float32:
      return SampleType::Float32;
    case MrcHeader::ComplexInt16:
    case MrcHeader::ComplexFloat32:
      throw InputError(Quote(path) + " holds complex values, as a Fourier transform does; convert it to real numbers");
    case MrcHeader::HalfBytes:
      throw InputError(Quote(path) + " holds 4-bit values (MRC mode 101); convert it to mode 0, 1 or 2");
    default:
      throw DamagedFile(path, "its header gives the unknown MRC mode " + FormatNumber(header.mode));
  }
}

Image
WidenHalves(const Image & halves)
{
  Image floats = MakeImage(halves.geometry, SampleType::Float32);
  std::transform(halves.Data<std::uint16_t>(),
                 halves.Data<std::uint16_t>() + halves.SampleCount(),
                 floats.Data<float>(),
                 DecodeHalf);
  return floats;
}

/** IMOD stores 0 to 255 as -128 to 127, so the background of its masks and labels is -128. */
Image
UndoImodShift(const Image & stored)
{
  Image shown = MakeImage(stored.geometry, SampleType::UInt8);
  std::transform(stored.Data<std::int8_t>(),
                 stored.Data<std::int8_t>() + stored.SampleCount(),
                 shown.Data<std::uint8_t>(),
                 [](std::int8_t value) { return static_cast<std::uint8_t>(value + 128); });
  return shown;
}

/** The space groups 401 to 630 mark a stack of volumes, each as deep as the cell. */
std::size_t
VolumeCount(const MrcHeader & header)
{
  const std::int32_t depth = header.sampling[2];
  const bool isStack = header.spaceGroup >= 401 && header.spaceGroup <= 630 && depth > 0 && header.size[2] % depth == 0;
  return isStack ? static_cast<std::size_t>(header.size[2] / depth) : 1;
}

} // namespace

ImageReader
OpenMrc(const fs::path & path, const ReadOptions & options)
{
  RawLayout layout{ { path }, 0, EncodingOf(path) };
  Bytes     bytes{};
  ByteSource(path, 0, layout.encoding == RawLayout::Encoding::Deflated).Read(bytes.data(), bytes.size());
  layout.isSwapped = IsBigEndian(bytes) != HostIsBigEndian();
  const MrcHeader header = DecodeHeader(bytes, layout.isSwapped, path);
  layout.skip = sizeof header + static_cast<std::uint64_t>(header.extensionBytes);

  Geometry geometry;
  geometry.dimension = 3;
  std::copy(header.size.begin(), header.size.end(), geometry.size.begin());
  geometry.size[2] /= VolumeCount(header);
  PlaceByMrcHeader(geometry, header);
  geometry.mrcHeader.resize(sizeof header);
  std::memcpy(geometry.mrcHeader.data(), &header, sizeof header);

  Image image = MakeHeader(geometry, StoredType(header, path));
  image.isRgb = header.mode == MrcHeader::Rgb;
  image.bands = image.isRgb ? 3 : 1;
  ImageReader reader = OpenTimePoint(image, layout, VolumeCount(header), options.time, path);
  if (header.mode == MrcHeader::Float16)
  {
    reader.Transform(WidenHalves);
  }
  if (options.keepsIndices && image.type == SampleType::Int8 && IsFromImod(header) && !HasNoNegatives(header))
  {
    reader.Transform(UndoImodShift);
  }
  return reader;
}

} // namespace cudaseg::app
