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

Image
Decode(const fs::path & path, Notes & notes)
{
  if (std::error_code ignored; fs::is_directory(path, ignored))
  {
    return ReadDicomFolder(path, notes);
  }
  RequireReadableFile(path);
  const Format format = InputFormat(path).format;
  switch (format)
  {
    case Format::Nifti:
      return ReadNifti(path, notes);
#if CUDASEG_WITH_GDAL
    case Format::Tiff:
      return ReadTiff(path, notes);
#endif
    case Format::Png:
      return ReadPng(path);
    case Format::Dicom:
      return ReadDicomFile(path, notes);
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
  return ReadWithItk(path, format, notes);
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

Image
ReadImage(const fs::path & path, Notes & notes)
{
  LibraryGuard guard(DamagedFile(path, "it is truncated or corrupt, and its decoder gave up").what(), ExitBadInput);
  Image        image;
  try
  {
    image = Decode(path, notes);
  }
  catch (const std::bad_alloc &)
  {
    throw std::runtime_error("the image that " + Quote(path) +
                             " describes does not fit in memory; crop it, or check that its header is right");
  }
  RequireNoComplaint(guard.Printed(), path);
  if (image.geometry.dimension == 2)
  {
    Flatten(image.geometry);
  }
  RequireUsable(image.geometry, path);
  return image;
}

} // namespace cudaseg::app
