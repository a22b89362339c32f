// SPDX-License-Identifier: Apache-2.0
#include "io/grids/viewer_geometry.h"

#include "common/error.h"
#include "io/formats.h"
#include "io/itk/itk_image_io.h"
#include "io/library_guard.h"
#include "io/mrc/mrc_header.h"
#include "io/tiff/tiff_file.h"

#include <tiffio.h>

namespace cudaseg::app
{
namespace
{

// ITK's readers of TIFF and MRC are not linked, since each slows down the start of every run. Their rules are here.

Geometry
TiffGeometryInItk(const fs::path & path)
{
  const TiffFile file(path);
  std::uint32_t  width = 0;
  std::uint32_t  height = 0;
  std::uint16_t  unit = RESUNIT_NONE;
  float          x = 0;
  float          y = 0;
  TIFFGetField(file.Get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(file.Get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(file.Get(), TIFFTAG_RESOLUTIONUNIT, &unit);
  TIFFGetField(file.Get(), TIFFTAG_XRESOLUTION, &x);
  TIFFGetField(file.Get(), TIFFTAG_YRESOLUTION, &y);
  Geometry geometry;
  geometry.size = { width, height, 0 };
  if ((unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER) && x > 0 && y > 0)
  {
    const double millimetres = unit == RESUNIT_INCH ? 25.4 : 10;
    geometry.spacing = { millimetres / static_cast<double>(x), millimetres / static_cast<double>(y), 1 };
  }
  do
  {
    std::uint32_t kind = 0;
    TIFFGetField(file.Get(), TIFFTAG_SUBFILETYPE, &kind);
    geometry.size[2] += (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 ? 1 : 0;
  } while (TIFFReadDirectory(file.Get()) != 0);
  geometry.size[2] = std::max<std::size_t>(geometry.size[2], 1);
  return geometry;
}

/** ITK heeds neither the start nor the order of the axes. */
Geometry
MrcGeometryInItk(const Geometry & stated)
{
  const MrcHeader header = MrcHeaderFor(stated);
  Geometry        geometry;
  geometry.size = stated.size;
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    if (header.cellLengths[axis] > 0 && header.sampling[axis] > 0)
    {
      geometry.spacing[axis] = static_cast<double>(header.cellLengths[axis]) / header.sampling[axis];
    }
    geometry.origin[axis] = static_cast<double>(header.origin[axis]);
  }
  return geometry;
}

Geometry
JpegGeometryInItk(const fs::path & path)
{
  const LibraryGuard guard(DamagedFile(path, "its decoder crashed").what(), ExitBadInput);
  const auto         io = MakeImageIO(Format::Jpeg);
  io->SetFileName(path.string());
  io->ReadImageInformation();
  Geometry geometry;
  geometry.size = { io->GetDimensions(0), io->GetDimensions(1), 1 };
  geometry.spacing = { io->GetSpacing(0), io->GetSpacing(1), 1 };
  return geometry;
}

} // namespace

Geometry
GeometryInViewers(const fs::path & path, const ImageReader & reader)
{
  const Geometry & stated = reader.statedGeometry ? *reader.statedGeometry : reader.header.geometry;
  std::error_code  ignored;
  const bool       isFolder = fs::is_directory(path, ignored) && !reader.files.empty();
  const fs::path & file = isFolder ? reader.files.front() : path;
  if (path == StandardStream || !fs::is_regular_file(file, ignored))
  {
    return stated;
  }
  const Format format = DetectFormat(file).value_or(Format::Raster);

  Geometry viewed;
  if (format == Format::Jpeg)
  {
    viewed = JpegGeometryInItk(file);
  }
  else if (format == Format::Mrc)
  {
    viewed = MrcGeometryInItk(stated);
  }
  else if (format == Format::Nifti && stated.niftiHeader.empty()) // Of Analyze, ITK takes only the spacing.
  {
    viewed.size = stated.size;
    viewed.spacing = stated.spacing;
  }
  else if (format == Format::Tiff)
  {
    viewed = TiffGeometryInItk(file);
  }
  else if (format == Format::Png || format == Format::Bmp || format == Format::Jpeg2000)
  {
    viewed.size = { stated.size[0], stated.size[1], 1 };
    viewed.spacing = stated.geoReference ? viewed.spacing : Vector3{ stated.spacing[0], stated.spacing[1], 1 };
  }
  else
  {
    return stated;
  }
  if (isFolder && viewed.size[2] == 1)
  {
    viewed.size[2] = stated.size[2];
  }
  viewed.dimension = viewed.size[2] > 1 ? 3 : 2;
  return viewed;
}

} // namespace cudaseg::app
