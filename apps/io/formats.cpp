// SPDX-License-Identifier: Apache-2.0
#include "io/formats.h"

#include "common/error.h"
#include "common/text.h"
#include "io/format_detection.h"
#include "io/itk/itk_modules.h"

namespace cudaseg::app
{

const std::vector<FormatInfo> &
Formats()
{
  static const std::vector<FormatInfo> formats{
    { Format::Nifti, "NIfTI", { ".nii", ".nii.gz" }, { ".hdr", ".img", ".hdr.gz", ".img.gz" } },
    { Format::MetaImage, "MetaImage", { ".mha", ".mhd" }, {} },
    { Format::Nrrd, "NRRD", { ".nrrd", ".nhdr" }, {} },
    { Format::Tiff, "TIFF", { ".tif", ".tiff" }, { ".btf", ".lsm" } },
    { Format::Png, "PNG", { ".png" }, {}, SampleType::UInt16 },
    { Format::Hdf5, "HDF5", { ".h5", ".hdf5" }, { ".hdf", ".hd5", ".he5" } },
    { Format::Vtk, "VTK", { ".vtk" }, {}, SampleType::UInt32 },
    { Format::Mrc, "MRC", { ".mrc" }, { ".rec", ".mrc.gz", ".map.gz" }, SampleType::UInt16 },
    { Format::Dicom, "DICOM", {}, { ".dcm" } },
    { Format::Jpeg, "JPEG", {}, { ".jpg", ".jpeg" } },
    { Format::Bmp, "BMP", {}, { ".bmp" } },
    { Format::Gipl, "GIPL", {}, { ".gipl", ".gipl.gz" } },
    { Format::Jpeg2000, "JPEG 2000", {}, { ".jp2", ".j2k" }, {}, "JPEG2000" },
    { Format::Mgh, "MGH", {}, { ".mgh", ".mgz", ".mgh.gz" } },
    { Format::Minc, "MINC", {}, { ".mnc", ".mnc2" }, {}, "MINC" },
    { Format::BioRad, "Bio-Rad", {}, { ".pic" }, {}, "BioRad" },
    { Format::Stimulate, "Stimulate", {}, { ".spr" }, {}, "Stimulate" },
    { Format::Bruker, "Bruker", {}, {}, {}, "Bruker2dseq" },
    { Format::Ge4, "GE 4", {}, {}, {}, "GE4" },
    { Format::Ge5, "GE 5", {}, {}, {}, "GE5" },
    { Format::GeAdw, "GE Adw", {}, {}, {}, "GEAdw" },
    { Format::Siemens, "Siemens", {}, {}, {}, "SiemensVision" },
    { Format::Raster, "Rasters", {}, { ".vrt",  ".bil", ".bip",  ".bsq", ".asc",  ".ers", ".gpkg",
                                       ".hgt",  ".dt1", ".dt2",  ".ntf", ".nitf", ".pix", ".rst",
                                       ".sdat", ".gif", ".webp", ".pgm", ".ppm",  ".pnm" } },
  };
  return formats;
}

const FormatInfo &
InfoOf(Format format)
{
  return *std::find_if(Formats().begin(), Formats().end(), [&](const auto & info) { return info.format == format; });
}

std::string
MissingFor(Format format)
{
  if (format == Format::Tiff || format == Format::Raster)
  {
    return CUDASEG_WITH_GDAL ? "" : "GDAL";
  }
  const std::string_view module = InfoOf(format).itkModule;
  return module.empty() || LoadItkModule(module) ? "" : "ITK's " + std::string(module) + " module";
}

bool
IsAvailable(Format format)
{
  return MissingFor(format).empty();
}

void
RequireAvailable(Format format, const std::filesystem::path & path)
{
  if (const std::string missing = MissingFor(format); !missing.empty())
  {
    throw InputError(Quote(path) + " is " + std::string(format == Format::Raster ? "a raster" : InfoOf(format).name) +
                     ", which needs " + missing + ", and this build has none; use another format or rebuild with " +
                     missing);
  }
}

bool
HasExtension(const std::filesystem::path & path, std::string_view extension)
{
  return EndsWith(ToLower(path.filename().string()), extension);
}

std::optional<Format>
FormatByExtension(const std::filesystem::path & path)
{
  for (const FormatInfo & info : Formats())
  {
    if (HasAnyExtension(path, info.writtenExtensions) || HasAnyExtension(path, info.readOnlyExtensions))
    {
      return info.format;
    }
  }
  return std::nullopt;
}

const FormatInfo &
OutputFormat(const std::filesystem::path & path)
{
  const std::filesystem::path name = path == StandardStream ? ".nrrd" : path;
  std::string                 cause = "its extension names no known format";
  for (const FormatInfo & info : Formats())
  {
    if (HasAnyExtension(name, info.writtenExtensions))
    {
      RequireAvailable(info.format, path);
      return info;
    }
    if (HasAnyExtension(path, info.readOnlyExtensions))
    {
      cause = info.format == Format::Jpeg ? "JPEG is lossy and would change the values" : "that format is only read";
    }
  }
  throw InputError("cannot write " + Quote(path) + ": " + cause +
                   "; use .nii.gz, .mha, .nrrd or another that 'cudaseg info' lists");
}

} // namespace cudaseg::app
