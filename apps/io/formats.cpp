// SPDX-License-Identifier: Apache-2.0
#include "io/formats.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/dicom/dicom_plugin.h"
#include "io/gdal/gdal_plugin.h"
#include "io/itk/hdf5_plugin.h"
#include "io/itk/itk_reader.h"

namespace cudaseg::app
{
namespace
{

using namespace std::string_view_literals;

/** DICOM files often have no extension, and pictures often have the wrong one. */
std::optional<Format>
FormatBySignature(const fs::path & path)
{
  struct Signature
  {
    std::size_t      at;
    std::string_view bytes;
    Format           format;
  };
  constexpr Signature Signatures[] = { { 128, "DICM"sv, Format::Dicom },
                                       { 0, "\x89PNG\r\n"sv, Format::Png },
                                       { 0, "\xFF\xD8\xFF"sv, Format::Jpeg },
                                       { 0, "II*\0"sv, Format::Tiff },
                                       { 0, "MM\0*"sv, Format::Tiff },
                                       { 0, "II+\0"sv, Format::Tiff },
                                       { 0, "MM\0+"sv, Format::Tiff },
                                       { 0, "NRRD000"sv, Format::Nrrd },
                                       { 0, "\0\0\0\x0CjP  "sv, Format::Jpeg2000 },
                                       { 0, "\xFF\x4F\xFF\x51"sv, Format::Jpeg2000 },
                                       { 0, "EHFA_HEADER_TAG"sv, Format::Raster },
                                       { 0, "GIF8"sv, Format::Raster },
                                       { 8, "WEBPVP8"sv, Format::Raster } };
  const std::string   head = ReadBytes(path, 0, 132);
  for (const auto & [at, bytes, format] : Signatures)
  {
    if (head.size() > at && StartsWith(head.substr(at), bytes))
    {
      return format;
    }
  }
  return std::nullopt;
}

/** NIfTI and Analyze have a binary .hdr; ENVI and ESRI have text. */
Format
FormatOfHeader(const fs::path & header)
{
  const std::string head = ReadBytes(header, 0, 4);
  return head.size() < 4 || head.find('\0') != std::string::npos || head[0] == '\x1F' ? Format::Nifti : Format::Raster;
}

/** Old DICOM has no preamble, and starts with one of the first elements of group 8. */
bool
IsBareDicom(const fs::path & path)
{
  const std::string head = ReadBytes(path, 0, 8);
  return head.size() == 8 && StartsWith(head, "\x08\0"sv) && DecodeUnsigned(head.substr(2, 2), false) <= 0x16 &&
         head[7] == 0 && ItkRecognises(path, Format::Dicom);
}

/** The header of a file of bare samples: x.hdr or x.bil.hdr for x.bil. */
std::optional<fs::path>
HeaderBeside(const fs::path & path)
{
  for (const fs::path & header : { SiblingFile(path, ".hdr"), SiblingFile(path.string() + ".x", ".hdr") })
  {
    if (std::error_code error; fs::is_regular_file(header, error))
    {
      return header;
    }
  }
  return std::nullopt;
}

} // namespace

const std::vector<FormatInfo> &
Formats()
{
  static const std::vector<FormatInfo> formats{
    { Format::Nifti, "NIfTI", { ".nii", ".nii.gz" }, { ".hdr", ".img", ".hdr.gz", ".img.gz" } },
    { Format::MetaImage, "MetaImage", { ".mha", ".mhd" }, {} },
    { Format::Nrrd, "NRRD", { ".nrrd", ".nhdr" }, {} },
    { Format::Tiff, "TIFF", { ".tif", ".tiff" }, { ".btf", ".lsm", ".stk", ".qptiff" } },
    { Format::Png, "PNG", { ".png" }, {}, SampleType::UInt16 },
    { Format::Hdf5, "HDF5", { ".h5", ".hdf5" }, { ".hdf", ".hd5", ".he5" } },
    { Format::Vtk, "VTK", { ".vtk" }, {}, SampleType::UInt32 },
    { Format::Mrc, "MRC", { ".mrc" }, { ".rec", ".map", ".mrc.gz", ".map.gz" }, SampleType::UInt16 },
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
LoadPluginFor(Format format)
{
  if (format == Format::Tiff || format == Format::Raster)
  {
    Gdal();
  }
  else if (format == Format::Dicom)
  {
    Dicom();
  }
  else if (format == Format::Hdf5)
  {
    Hdf5();
  }
}

void
RequireAvailable(Format format, const fs::path & path)
{
  if (const std::string missing = MissingFor(format); !missing.empty())
  {
    throw InputError(Quote(path) + " is " + std::string(format == Format::Raster ? "a raster" : InfoOf(format).name) +
                     ", which needs " + missing + ", and this build has none; use another format or rebuild with " +
                     missing);
  }
  LoadPluginFor(format);
}

bool
HasExtension(const fs::path & path, std::string_view extension)
{
  return EndsWith(ToLower(path.filename().string()), extension);
}

std::optional<Format>
FormatByExtension(const fs::path & path)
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
OutputFormat(const fs::path & path)
{
  const fs::path name = path == StandardStream ? ".nrrd" : path;
  std::string    cause = "its extension names no known format";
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

std::optional<Format>
DetectFormat(const fs::path & path)
{
  const auto byExtension = FormatByExtension(path);
  const auto bySignature = FormatBySignature(path);
  if (HasExtension(path, ".hdr"))
  {
    return FormatOfHeader(path);
  }
  // Bare samples may look like any signature.
  const bool mayBeBare = HasExtension(path, ".img") || (!byExtension && !bySignature) || HasExtension(path, ".dat") ||
                         byExtension == Format::Raster;
  if (const auto header = mayBeBare ? HeaderBeside(path) : std::nullopt)
  {
    if (const Format format = FormatOfHeader(*header); format == Format::Raster || byExtension == Format::Nifti)
    {
      return format;
    }
  }
  if (bySignature || byExtension)
  {
    return bySignature ? bySignature : byExtension;
  }
  if (ReadBytes(path, 208, 4) == "MAP ")
  {
    return Format::Mrc;
  }
  if (path.filename() == "2dseq")
  {
    return Format::Bruker;
  }
  if (IsBareDicom(path))
  {
    return Format::Dicom;
  }
  for (const Format format : { Format::Ge5, Format::Ge4, Format::GeAdw, Format::Siemens })
  {
    if (ItkRecognises(path, format))
    {
      return format;
    }
  }
  return std::nullopt;
}

bool
IsDicomFile(const fs::path & path)
{
  return ToLower(path.filename().string()) != "dicomdir" &&
         (HasExtension(path, ".dcm") || FormatBySignature(path) == Format::Dicom || IsBareDicom(path));
}

} // namespace cudaseg::app
