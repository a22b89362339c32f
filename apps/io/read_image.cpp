// SPDX-License-Identifier: Apache-2.0
#include "io/read_image.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/dicom/dicom_plugin.h"
#include "io/folder_reader.h"
#include "io/formats.h"
#include "io/gdal/gdal_plugin.h"
#include "io/itk/itk_reader.h"
#include "io/library_guard.h"
#include "io/mrc/mrc_header.h"
#include "io/nifti/nifti.h"
#include "io/pictures/picture_reader.h"
#include "io/raw/raw_reader.h"
#include "io/selection.h"
#include "io/slides/slide.h"
#include "io/vector_file.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{
using namespace std::string_view_literals;

/** libjpeg carries on after damage, and only prints a complaint. */
void
RequireNoComplaint(const std::string & printed, const fs::path & path)
{
  const std::string text = ToLower(printed);
  for (const auto complaint : { "premature end"sv, "bad huffman"sv, "jpeg error"sv })
  {
    if (text.find(complaint) != std::string::npos)
    {
      throw DamagedFile(path, "its pixels are truncated or corrupt");
    }
  }
}

ImageReader
OpenFile(const fs::path & path, const ReadOptions & options, Notes & notes)
{
  if (AsVectorName(path))
  {
    throw InputError(Quote(path) + " holds polygons, and no image; they can be a mask, zones, markers or references");
  }
  RequireReadableFile(path);
  const std::optional<Format> detected = DetectFormat(path);
  if (!detected)
  {
    throw InputError("cannot read " + Quote(path) + ": its format is unknown; 'cudaseg info' lists the formats");
  }
  const Format format = *detected;
  if (format == Format::Jpeg2000)
  {
    return OpenJpeg2000(path, options, notes);
  }
  RequireAvailable(format, path);
  const auto placed = [&](ImageReader picture) {
    PlaceOnMap(picture, path, options, notes);
#if CUDASEG_WITH_GDAL
    if (!ListSideFiles(path).empty())
    {
      Gdal().requirePlainWorldFile(path, picture.header.geometry);
    }
    if (MayHaveGdalSideData(path))
    {
      Gdal().addSideData(picture, path, options);
    }
#endif
    ApplyExifOrientation(picture, format, path, notes);
    return picture;
  };
  switch (format)
  {
    case Format::Nifti:
      return OpenNifti(path, options, notes);
    case Format::Mrc:
      return OpenMrc(path, options);
    case Format::Mgh:
      return OpenMgh(path, options);
#if CUDASEG_WITH_GDAL
    case Format::Tiff:
    {
      ImageReader reader = Gdal().openTiff(path, options, notes);
      Gdal().requirePlainWorldFile(path, reader.header.geometry);
      return reader;
    }
    case Format::Raster:
    {
      RequireStill(path);
      ImageReader reader = Gdal().openRaster(path, options, notes);
      ApplyExifOrientation(reader, format, path, notes);
      return reader;
    }
#endif
    case Format::Png:
      RequireStill(path);
      return placed(OpenPng(path, options));
    case Format::Dicom:
      return Dicom().openFile(path, options, notes);
    case Format::Bmp:
      return placed(OpenBmp(path, options));
    case Format::Jpeg:
      return placed(OpenJpeg(path, options, notes));
    case Format::Minc:
      if (ReadBytes(path, 0, 3) == "CDF")
      {
        throw InputError(Quote(path) + " is MINC 1, which ITK does not read; convert it with mincconvert -2");
      }
      break;
    case Format::Ge5: // ITK would take packed or compressed bytes for pixels.
      if (ReadBytes(path, 0, 4) == "IMGF" && DecodeUnsigned(ReadBytes(path, 20, 4), true) > 1)
      {
        throw InputError(Quote(path) + " is compressed GE Genesis, which ITK does not read; convert it to DICOM");
      }
      break;
    default:
      break;
  }
  return OpenWithItk(path, format, options.scratch, notes, options.time);
}

template <typename TCall>
auto
Guarded(const fs::path & path, const TCall & call)
{
  LibraryGuard guard(path);
  try
  {
    auto result = call();
    RequireNoComplaint(guard.Printed(), path);
    return result;
  }
  catch (const std::length_error &) // From a codec that believes a length in the file.
  {
    throw TruncatedFile(path);
  }
}

/** The slices of a folder are all interpreted as its first one is. */
void
RequireSameCoding(const Image & slice, const Image & first, const fs::path & path)
{
  for (unsigned band = 0; band < std::min(slice.ValueBands(), first.ValueBands()); ++band)
  {
    const auto noData = slice.NoDataOf(band);
    if ((noData && !std::isnan(*noData) && noData != first.NoDataOf(band)) ||
        !(slice.ScaleOf(band) == first.ScaleOf(band)))
    {
      throw InputError(Quote(path) + " has another no-data value, scale or offset than the first slice in its " +
                       "folder; give them all the same, for example with gdal_translate -unscale");
    }
  }
}

/** A 2D file can hold only the in-plane part of a placement in space. */
void
Flatten(Geometry & geometry)
{
  const auto [x, y, z] = geometry.axes;
  const bool liesInPlane = x[2] == 0 && y[2] == 0;
  geometry.origin[2] = 0;
  geometry.spacing[2] = 1;
  if (!liesInPlane)
  {
    geometry.axes = Geometry{}.axes;
  }
}

void
RequireUsable(Geometry & geometry, const fs::path & path)
{
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    if (!(geometry.spacing[axis] > 0 && std::isfinite(geometry.spacing[axis])))
    {
      if (geometry.size[axis] > 1)
      {
        throw InputError(Quote(path) + " has the spacing " + JoinNumbers(geometry.spacing, geometry.dimension, " x ") +
                         "; correct its header so that each is positive");
      }
      geometry.spacing[axis] = 1;
    }
  }
  if (!std::isfinite(Length(geometry.origin)) || !std::isnormal(geometry.VoxelVolume()))
  {
    throw InputError(Quote(path) + " has an invalid origin or direction; correct its header");
  }
}

/** The time points of a 2D image as the slices of a volume. Each is opened only when it is read. */
ImageReader
StackTimePoints(const ImageReader & first, const fs::path & path, const ReadOptions & options)
{
  ImageReader slice = first;
  slice.files.clear();
  std::vector<ImageReader> slices(first.timePoints, slice);
  for (unsigned time = 2; time <= slices.size(); ++time)
  {
    slices[time - 1].read = [path, options, time](std::size_t from, std::size_t count) {
      ReadOptions one = options;
      Notes       repeated;
      one.time = time;
      return OpenFile(path, one, repeated).read(from, count);
    };
  }
  Image header = first.header;
  header.geometry.dimension = 3;
  header.geometry.size[2] = slices.size();
  header.geometry.niftiHeader.clear();
  ImageReader video = Stack(header, std::move(slices));
  video.bandNames = first.bandNames;
  video.files = first.files;
  return video;
}

} // namespace

ImageReader
OpenImage(const fs::path & path, const fs::path & scratch, ReadOptions options, Notes & notes)
{
  options.scratch = scratch;
  std::optional<Image> firstSlice;
  const auto           open = [&](const fs::path & file, Notes & its) {
    ImageReader opened = OpenFile(file, options, its);
    firstSlice = firstSlice.value_or(opened.header);
    RequireSameCoding(opened.header, *firstSlice, file);
    return opened;
  };
  const auto  slide = OpenScannedSlide(path); // It guards its own calls.
  ImageReader reader = slide ? *slide : Guarded(path, [&] {
    std::error_code ignored;
    return path == StandardStream            ? OpenNrrdPipe(scratch, notes, options.time)
           : fs::is_directory(path, ignored) ? OpenFolder(path, open, options, notes)
                                             : open(path, notes);
  });
  if (options.stacksTimePoints && !options.time && reader.timePoints > 1 && reader.header.geometry.size[2] == 1 &&
      fs::is_regular_file(path))
  {
    reader = StackTimePoints(reader, path, options);
  }
  RequireWithinLimits(reader.header, path);
  RequireOneTimePoint(reader, options, path);
  ChooseSpacing(reader, options, path, notes);
  if (reader.header.geometry.dimension == 2)
  {
    Flatten(reader.header.geometry);
  }
  RequireUsable(reader.header.geometry, path);
  if (options.ignoresAlpha && reader.header.hasAlpha && reader.storesAlpha)
  {
    reader.Transform([](Image slab) {
      slab.hasAlpha = false;
      return slab;
    });
  }
  if (options.keepsIndices && !reader.header.scales.empty())
  {
    reader.Transform([](Image slab) {
      slab.scales.clear();
      return slab;
    });
  }
  reader.spareVoxelBytes += reader.header.scales.empty() ? 0 : reader.header.bands * sizeof(double);
  ChooseChannels(reader, options, path);
  if (reader.usesLibrary)
  {
    reader.read = [path, read = std::move(reader.read)](std::size_t first, std::size_t count) {
      return Guarded(path, [&] { return read(first, count); });
    };
  }
  return reader;
}

} // namespace cudaseg::app
