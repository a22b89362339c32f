// SPDX-License-Identifier: Apache-2.0
#include "io/itk/itk_decoder.h"

#include "common/error.h"
#include "common/text.h"
#include "io/claims.h"
#include "io/image_reader.h"
#include "io/raw/header_layout.h"

#include <cstring>

namespace cudaseg::app
{
namespace
{

/** Several readers stop silently where the data ends. That shows as a last sample which keeps whatever it held. */
void
ReadAllSamples(itk::ImageIOBase & io, const Image & image, const fs::path & path)
{
  const std::size_t size = SizeOf(image.type);
  char * const      last = image.Data<char>() + image.ByteCount() - size;
  const auto        readOver = [&](char marker) {
    std::memset(last, marker, size);
    io.Read(image.samples.get());
    return std::string(last, size);
  };
  const std::string first = readOver('\xA5');
  if (first.find('\xA5') == std::string::npos)
  {
    return;
  }
  // The marker may be the true value. If so, another marker gives the same sample.
  io.ReadImageInformation();
  if (readOver('\x5A') != first)
  {
    throw TruncatedFile(path);
  }
}

/** HDF5 stores the size twice, and ITK trusts the copy that may be wrong. Reading the last voxel tests it. */
void
RequireLastVoxel(itk::ImageIOBase & io, const Image & header, const fs::path & path)
{
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    region.SetIndex(axis, static_cast<itk::IndexValueType>(io.GetDimensions(axis)) - 1);
    region.SetSize(axis, 1);
  }
  io.SetIORegion(region);
  std::vector<char> voxel(header.VoxelBytes());
  try
  {
    io.Read(voxel.data());
  }
  catch (...) // HDF5's exceptions have no standard base.
  {
    throw TruncatedFile(path);
  }
}

} // namespace

void
RequireRoom(const Image & header, Format format, const std::optional<TextHeader> & text, const fs::path & path)
{
  const auto voxels = static_cast<double>(header.geometry.VoxelCount());
  double     stored = 0;
  for (const fs::path & file : text ? DataFilesOf(*text) : std::vector{ path })
  {
    stored += static_cast<double>(fs::file_size(file));
  }
  if (text && stored < LeastStoredBytes(*text, header))
  {
    throw TruncatedFile(path);
  }
  switch (format)
  {
    case Format::Jpeg: // At least one bit for each block of 64 pixels.
      return RequireRoomFor(voxels, path, 512);
    case Format::Bruker:
      return RequireRoomFor(voxels, path, 1);
    case Format::Ge4:
    case Format::Ge5:
    case Format::GeAdw:
    case Format::Siemens: // The other slices are files beside it.
      return RequireRoomFor(header.ClaimedBytes() / static_cast<double>(header.geometry.size[2]), path, 1);
    default:
      return RequirePlausible(format == Format::Minc ? voxels : header.ClaimedBytes(), stored, path);
  }
}

ImageReader
DecodeWithItk(const itk::ImageIOBase::Pointer & io,
              const Image &                     header,
              Format                            format,
              const fs::path &                  path,
              std::shared_ptr<StandIn>          standIn,
              std::optional<unsigned>           time)
{
  if (format == Format::Hdf5)
  {
    RequireLastVoxel(*io, header, path);
  }
  if (format == Format::Dicom)
  {
    io->GetMetaDataDictionary().Clear(); // This saves memory, since a series keeps thousands of readers.
  }
  const bool  readsRegions = format == Format::Hdf5 || format == Format::Minc;
  const bool  mayStopSilently = format == Format::Dicom || format == Format::Nrrd;
  ImageReader reader;
  reader.header = header;
  reader.timePoints = FourthAxisLength(*io);
  if (reader.timePoints > 1 && !readsRegions)
  {
    throw TooManyDimensions(path, FormatNumber(reader.timePoints) + " time points, which are decoded only together");
  }
  const std::size_t timeIndex = TimeIndex(time, reader.timePoints);
  reader.granule = readsRegions ? 1 : header.geometry.LayerCount();
  reader.spareVoxelBytes = 2 * header.VoxelBytes();
  reader.read = [=, keptAlive = std::move(standIn)](std::size_t first, std::size_t count) {
    Image slab = header.MakeSlab(count);
    Decoding(path, [&] {
      SelectLayers(*io, header.geometry, first, count, timeIndex);
      mayStopSilently ? ReadAllSamples(*io, slab, path) : io->Read(slab.samples.get());
    });
    return slab;
  };
  if (HasTimeInBands(*io, format))
  {
    PickTimeFromBands(reader, time);
  }
  return reader;
}

} // namespace cudaseg::app
