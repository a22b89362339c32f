// SPDX-License-Identifier: Apache-2.0
#include "io/read_image.h"

#include "common/error.h"
#include "common/text.h"
#include "io/dicom_reader.h"
#include "io/file_bytes.h"
#include "io/formats.h"
#include "io/itk_codecs.h"
#include "io/library_guard.h"
#include "io/nifti.h"
#include "io/png_reader.h"
#include "io/tiff.h"
#include "io/tiff_directories.h"

#include <cmath>
#include <map>
#include <set>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;
using namespace std::string_view_literals;

bool
HasExifRotation(const fs::path & jpeg)
{
  constexpr auto Marker = "Exif\0\0"sv;
  const auto     at = ReadBytes(jpeg, 0, 1 << 16).find(Marker);
  const auto     directories = at != std::string::npos ? ListTiffDirectories(jpeg, at + Marker.size()) : std::nullopt;
  return directories && directories->front().isRotated;
}

/** ITK's reader repeats the last row that it got. */
void
RequireWholeBmp(const fs::path & path)
{
  const std::string header = ReadBytes(path, 0, 6);
  if (header.size() < 6 || DecodeUnsigned(header.substr(2), false) > fs::file_size(path))
  {
    throw TruncatedFile(path);
  }
}

/** libjpeg and MetaIO carry on after damage, and only print a complaint. */
void
RequireNoComplaint(const std::string & printed, const fs::path & path)
{
  const std::string text = ToLower(printed);
  for (const auto complaint :
       { "premature end"sv, "bad huffman"sv, "jpeg error"sv, "uncompress failed"sv, "not read completely"sv })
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
  RequireReadableFile(path);
  const Format format = InputFormat(path).format;
  switch (format)
  {
    case Format::Nifti:
      return OpenNifti(path, notes);
#if CUDASEG_WITH_GDAL
    case Format::Tiff:
      return OpenTiff(path, options, notes);
#endif
    case Format::Png:
      return OpenPng(path, options);
    case Format::Dicom:
      return OpenDicomFile(path, notes);
    case Format::Bmp:
      RequireWholeBmp(path);
      break;
    case Format::Jpeg:
      if (HasExifRotation(path))
      {
        notes.push_back(Quote(path) +
                        " has an EXIF orientation, which is not applied; labels follow the stored pixels");
      }
      break;
    default:
      break;
  }
  return OpenWithItk(path, format, notes);
}

/** Runs of digits compare by value, so that z9 comes before z10, and letters without regard to case. */
std::string
NaturalKey(const fs::path & path)
{
  constexpr auto    Digits = "0123456789";
  constexpr auto    LongestNumber = std::size_t{ 255 };
  const std::string name = ToLower(path.filename().string());
  std::string       key;
  for (std::size_t at = 0; at < name.size();)
  {
    const std::size_t digits = std::min(name.find_first_not_of(Digits, at), name.size()) - at;
    const std::size_t length = std::max<std::size_t>(digits, 1);
    key.append(digits > 0 && digits < LongestNumber ? LongestNumber - digits : 0, '0').append(name, at, length);
    at += length;
  }
  return key;
}

ImageReader
OpenPictures(const fs::path & folder, const std::vector<fs::path> & files, const ReadOptions & options, Notes & notes)
{
  std::multimap<std::string, fs::path> ordered;
  for (const fs::path & file : files)
  {
    ordered.emplace(NaturalKey(file), file);
  }
  std::vector<ImageReader> slices;
  Notes                    repeated;
  for (const auto & [key, file] : ordered)
  {
    slices.push_back(OpenFile(file, options, slices.empty() ? notes : repeated));
    slices.back().files = { file };
    const Image & slice = slices.back().header;
    if (files.size() > 1 && (slice.geometry.size[2] > 1 || !HaveSameLayout(slice, slices.front().header)))
    {
      throw InputError("the files in " + Quote(folder) + " are not single slices of one size and type (see " +
                       Quote(file.filename()) + "); keep only those of one volume in the folder");
    }
  }
  if (slices.size() == 1)
  {
    return slices.front();
  }
  Image volume = slices.front().header;
  volume.geometry.dimension = 3;
  volume.geometry.size[2] = slices.size();
  notes.push_back(Quote(folder) + " gives no slice spacing; taking its " + FormatNumber(slices.size()) +
                  " slices, from " + Quote(slices.front().files[0].filename()) + " to " +
                  Quote(slices.back().files[0].filename()) + ", to be 1 unit apart");
  return Stack(volume, std::move(slices));
}

/** A DICOM series if there is one; otherwise pictures in natural order. Other files are ignored. */
ImageReader
OpenFolder(const fs::path & folder, const ReadOptions & options, Notes & notes)
{
  constexpr std::array  Extensions{ ".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp" };
  std::vector<fs::path> dicom;
  std::vector<fs::path> pictures;
  std::error_code       error;
  for (const fs::path & path : std::set<fs::path>(fs::directory_iterator(folder, error), {}))
  {
    if (path.filename().string()[0] == '.' || fs::is_directory(path))
    {
      continue;
    }
    if (std::any_of(Extensions.begin(), Extensions.end(), [&](auto e) { return HasExtension(path, e); }))
    {
      pictures.push_back(path);
    }
    else if (fs::is_regular_file(path) && IsDicomSlice(path))
    {
      dicom.push_back(path);
    }
  }
  if (dicom.empty() && pictures.empty())
  {
    throw InputError(Quote(folder) + " is a folder with no " + (error ? "readable " : "") +
                     "DICOM files or pictures; name an image file, or the folder that directly holds the slices");
  }
  return dicom.empty() ? OpenPictures(folder, pictures, options, notes) : OpenDicomSeries(folder, dicom, notes);
}

template <typename TCall>
auto
Guarded(const fs::path & path, const TCall & call)
{
  LibraryGuard guard(DamagedFile(path, "it is truncated or corrupt, and its decoder gave up").what(), ExitBadInput);
  auto         result = call();
  RequireNoComplaint(guard.Printed(), path);
  return result;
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
  if (!std::isfinite(Length(geometry.origin)) || !(geometry.VoxelVolume() > 0))
  {
    throw InputError(Quote(path) + " has an invalid origin or direction; correct its header");
  }
}

} // namespace

ImageReader
OpenImage(const fs::path & path, const fs::path & scratch, const ReadOptions & options, Notes & notes)
{
  ImageReader reader = Guarded(path, [&] {
    std::error_code ignored;
    return path == StandardStream            ? OpenNrrdPipe(scratch, notes)
           : fs::is_directory(path, ignored) ? OpenFolder(path, options, notes)
                                             : OpenFile(path, options, notes);
  });
  if (constexpr double Exabyte = 1e18; reader.header.ClaimedBytes() > Exabyte)
  {
    throw DamagedFile(path, "its header gives an invalid size");
  }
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
  if (reader.usesLibrary)
  {
    reader.read = [path, read = std::move(reader.read)](std::size_t first, std::size_t count) {
      return Guarded(path, [&] { return read(first, count); });
    };
  }
  return reader;
}

} // namespace cudaseg::app
