// SPDX-License-Identifier: Apache-2.0
#include "io/image_reader.h"

#include "cudaseg/runtime/scratch_file.h"

#include <algorithm>
#include <utility>

namespace cudaseg::app
{

void
ImageReader::Transform(const std::function<Image(Image)> & change)
{
  const Geometry geometry = header.geometry;
  spareVoxelBytes += header.VoxelBytes();
  header = change(header.MakeSlab(0));
  header.geometry = geometry;
  header.samples.reset();
  read = [change, source = std::move(read)](std::size_t first, std::size_t count) {
    return change(source(first, count));
  };
}

void
ImageReader::Spool(const std::filesystem::path & scratch)
{
  const auto        file = std::make_shared<ScratchFile>(scratch.string());
  const std::size_t layerBytes = header.geometry.LayerVoxels() * header.VoxelBytes();
  read = [file, layerBytes, header = header, source = std::move(read), kept = std::size_t{}](
           std::size_t first, std::size_t count) mutable {
    if (const std::size_t end = first + count; end > kept)
    {
      const std::size_t from = std::exchange(kept, end);
      Image             fresh = source(from, end - from);
      file->Write(from * layerBytes, fresh.samples.get(), fresh.ByteCount());
      if (from == first)
      {
        return fresh;
      }
    }
    Image slab = header.MakeSlab(count);
    file->Read(first * layerBytes, slab.samples.get(), slab.ByteCount());
    return slab;
  };
  isPipe = false;
}

ImageReader
Stack(const Image & header, std::vector<ImageReader> slices)
{
  ImageReader volume;
  volume.header = header;
  for (const ImageReader & slice : slices)
  {
    volume.files.insert(volume.files.end(), slice.files.begin(), slice.files.end());
    volume.spareVoxelBytes =
      std::max(volume.spareVoxelBytes, slice.spareVoxelBytes + slice.header.VoxelBytes() + header.VoxelBytes());
  }
  const auto shared = std::make_shared<std::vector<ImageReader>>(std::move(slices));
  volume.read = [header, shared](std::size_t first, std::size_t count) {
    Image slab = header.MakeSlab(count);
    for (std::size_t i = 0; i < count; ++i)
    {
      const ImageReader & reader = (*shared)[first + i];
      const Image         slice = CastImage(reader.read(0, reader.header.geometry.LayerCount()), header.type);
      std::copy_n(slice.Data<char>(), slice.ByteCount(), slab.Part(i, 1).Data<char>());
    }
    return slab;
  };
  return volume;
}

ImageReader
Interleave(std::vector<ImageReader> bands)
{
  ImageReader image = bands.front();
  if (bands.size() == 1)
  {
    return image;
  }
  image.spareVoxelBytes = (image.spareVoxelBytes + image.header.VoxelBytes()) * bands.size();
  image.header.bands = static_cast<unsigned>(bands.size());
  const auto shared = std::make_shared<std::vector<ImageReader>>(std::move(bands));
  image.read = [header = image.header, shared](std::size_t first, std::size_t count) {
    Image slab = header.MakeSlab(count);
    for (unsigned band = 0; band < header.bands; ++band)
    {
      const Image plane = (*shared)[band].read(first, count);
      VisitType(header.type, [&](auto zero) {
        using T = decltype(zero);
        for (std::size_t i = 0, voxels = plane.SampleCount(); i < voxels; ++i)
        {
          slab.Data<T>()[i * header.bands + band] = plane.Data<T>()[i];
        }
      });
    }
    return slab;
  };
  return image;
}

bool
HaveSameLayout(const Image & a, const Image & b)
{
  return a.geometry.size == b.geometry.size && a.type == b.type && a.bands == b.bands && a.hasAlpha == b.hasAlpha;
}

std::size_t
TimeIndex(std::optional<unsigned> time, std::size_t count)
{
  return time && *time >= 1 && *time <= count ? *time - 1 : 0;
}

void
PickTimeFromBands(ImageReader & reader, std::optional<unsigned> time)
{
  reader.timePoints = reader.header.bands;
  reader.Transform([index = TimeIndex(time, reader.timePoints)](const Image & all) {
    Image one = MakeImage(all.geometry, all.type);
    VisitType(all.type, [&](auto zero) {
      using T = decltype(zero);
      for (std::size_t i = 0, voxels = one.SampleCount(); i < voxels; ++i)
      {
        one.Data<T>()[i] = all.Data<T>()[i * all.bands + index];
      }
    });
    return one;
  });
}

} // namespace cudaseg::app
