// SPDX-License-Identifier: Apache-2.0
#include "image/image.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace cudaseg::app
{

std::size_t
SizeOf(SampleType type)
{
  return VisitType(type, [](auto zero) { return sizeof zero; });
}

std::string
NameOf(SampleType type)
{
  const char * const kind = VisitType(type, [](auto zero) {
    using T = decltype(zero);
    return std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
  });
  return kind + std::to_string(8 * SizeOf(type));
}

double
Image::ClaimedBytes() const
{
  double bytes = static_cast<double>(SizeOf(type)) * bands;
  for (const std::size_t length : geometry.size)
  {
    bytes *= static_cast<double>(length);
  }
  return bytes;
}

void
Image::Allocate()
{
  constexpr std::size_t HugePage = std::size_t{ 2 } << 20;
  constexpr std::size_t CacheLine = 64;
  void *                memory = nullptr;
  if (ClaimedBytes() >= static_cast<double>(std::numeric_limits<std::ptrdiff_t>::max()) ||
      posix_memalign(&memory, ByteCount() >= HugePage ? HugePage : CacheLine, ByteCount()) != 0)
  {
    throw std::bad_alloc();
  }
  samples.reset(memory, std::free);
#ifdef MADV_HUGEPAGE
  // Faulting in small pages costs about as much as reading an uncompressed file.
  if (ByteCount() >= HugePage)
  {
    madvise(memory, ByteCount(), MADV_HUGEPAGE);
  }
#endif
}

Image
Image::MakeSlab(std::size_t layers) const
{
  Image slab = *this;
  slab.geometry = {};
  slab.geometry.size = { geometry.size[0], geometry.LayerVoxels() / geometry.size[0], layers };
  slab.Allocate();
  return slab;
}

Image
Image::Part(std::size_t first, std::size_t count) const
{
  Image part = *this;
  part.geometry.size[2] = count;
  part.samples = { samples, Data<char>() + first * geometry.size[0] * geometry.size[1] * VoxelBytes() };
  return part;
}

Image
MakeHeader(const Geometry & geometry, SampleType type)
{
  Image header;
  header.geometry = geometry;
  header.type = type;
  return header;
}

Image
MakeImage(const Geometry & geometry, SampleType type)
{
  Image image = MakeHeader(geometry, type);
  image.Allocate();
  return image;
}

void
SwapBytes(Image & image)
{
  VisitType(image.type, [&](auto zero) {
    char * const end = image.Data<char>() + image.ByteCount();
    for (char * sample = image.Data<char>(); sample != end; sample += sizeof zero)
    {
      std::reverse(sample, sample + sizeof zero);
    }
  });
}

void
LoadSamples(const Image & image, std::size_t first, std::size_t count, double * values)
{
  VisitType(image.type, [&](auto zero) { std::copy_n(image.Data<decltype(zero)>() + first, count, values); });
}

Image
CastImage(const Image & image, SampleType type)
{
  if (type == image.type)
  {
    return image;
  }
  Image result = image;
  result.type = type;
  result.Allocate();
  std::array<double, 1024> block;
  for (std::size_t first = 0; first < image.SampleCount(); first += block.size())
  {
    const std::size_t count = std::min(block.size(), image.SampleCount() - first);
    LoadSamples(image, first, count, block.data());
    VisitType(type, [&](auto zero) { std::copy_n(block.data(), count, result.Data<decltype(zero)>() + first); });
  }
  return result;
}

} // namespace cudaseg::app
