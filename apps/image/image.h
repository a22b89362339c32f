// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace cudaseg::app
{

enum class SampleType
{
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Float32,
  Float64
};

/** Calls `visitor` with a zero of the C++ type that `type` stands for. */
template <typename TVisitor>
auto
VisitType(SampleType type, TVisitor && visitor)
{
  switch (type)
  {
    case SampleType::Int8:
      return visitor(std::int8_t{});
    case SampleType::UInt8:
      return visitor(std::uint8_t{});
    case SampleType::Int16:
      return visitor(std::int16_t{});
    case SampleType::UInt16:
      return visitor(std::uint16_t{});
    case SampleType::Int32:
      return visitor(std::int32_t{});
    case SampleType::UInt32:
      return visitor(std::uint32_t{});
    case SampleType::Int64:
      return visitor(std::int64_t{});
    case SampleType::UInt64:
      return visitor(std::uint64_t{});
    case SampleType::Float32:
      return visitor(float{});
    case SampleType::Float64:
      return visitor(double{});
  }
  throw std::logic_error("unknown sample type");
}

/** VisitType for the three types that labels can have. */
template <typename TVisitor>
auto
VisitLabelType(SampleType type, TVisitor && visitor)
{
  switch (type)
  {
    case SampleType::UInt16:
      return visitor(std::uint16_t{});
    case SampleType::UInt32:
      return visitor(std::uint32_t{});
    case SampleType::UInt64:
      return visitor(std::uint64_t{});
    default:
      throw std::logic_error("not a label type");
  }
}

std::size_t
SizeOf(SampleType type);

/** The type's name, such as "uint8" or "float32". */
std::string
NameOf(SampleType type);

/** An image whose sample type is known only at run time. Bands are interleaved. Copies share their samples.
 *
 * A header is an Image without samples. A slab is some of a header's layers: it has no place in space, and its layers
 * always lie along its last axis, even if they are rows. */
struct Image : BandLayout
{
  Geometry              geometry;
  SampleType            type = SampleType::UInt8;
  std::shared_ptr<void> samples;

  /** Makes uninitialised room for the samples. Throws std::bad_alloc, also if their size overflows. */
  void
  Allocate();

  /** An uninitialised slab of this header. */
  Image
  MakeSlab(std::size_t layers) const;

  /** Some layers of this slab, on the same samples. */
  Image
  Part(std::size_t first, std::size_t count) const;

  /** The number of layers in this slab. */
  std::size_t
  Depth() const
  {
    return geometry.size[2];
  }

  std::size_t
  VoxelBytes() const
  {
    return bands * SizeOf(type);
  }

  template <typename T>
  T *
  Data() const
  {
    return static_cast<T *>(samples.get());
  }

  std::size_t
  SampleCount() const
  {
    return geometry.VoxelCount() * bands;
  }

  std::size_t
  ByteCount() const
  {
    return SampleCount() * SizeOf(type);
  }

  std::string_view
  Bytes() const
  {
    return { Data<char>(), ByteCount() };
  }

  /** The same as ByteCount, but it cannot overflow, so it suits a header that is not trusted yet. */
  double
  ClaimedBytes() const;
};

/** The header of an image of one band. */
Image
MakeHeader(const Geometry & geometry, SampleType type);

/** An uninitialised image of one band. */
Image
MakeImage(const Geometry & geometry, SampleType type);

/** The samples as doubles, `count` of them from `first` on. It lets code that is not hot serve all types at once. */
void
LoadSamples(const Image & image, std::size_t first, std::size_t count, double * values);

/** Reverses the bytes of each sample. */
void
SwapBytes(Image & image);

/** The image with every sample cast to `type`. Both that type and a double must be able to hold them. */
Image
CastImage(const Image & image, SampleType type);

} // namespace cudaseg::app
