// SPDX-License-Identifier: Apache-2.0
#include "io/formats.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_bytes.h"

namespace cudaseg::app
{
namespace
{
using namespace std::string_view_literals;

bool
HasAnyExtension(const std::filesystem::path & path, const std::vector<std::string_view> & extensions)
{
  return std::any_of(extensions.begin(), extensions.end(), [&](auto e) { return HasExtension(path, e); });
}

/** DICOM files often have no extension, and pictures often have the wrong one. */
std::optional<Format>
FormatBySignature(const std::filesystem::path & path)
{
  constexpr std::size_t DicomPreamble = 128;
  const std::string     head = ReadBytes(path, 0, DicomPreamble + 4);
  if (head.size() > DicomPreamble && head.substr(DicomPreamble) == "DICM")
  {
    return Format::Dicom;
  }
  constexpr std::array<std::pair<std::string_view, Format>, 7> Signatures{ { { "\x89PNG\r\n"sv, Format::Png },
                                                                             { "\xFF\xD8\xFF"sv, Format::Jpeg },
                                                                             { "II*\0"sv, Format::Tiff },
                                                                             { "MM\0*"sv, Format::Tiff },
                                                                             { "II+\0"sv, Format::Tiff },
                                                                             { "MM\0+"sv, Format::Tiff },
                                                                             { "NRRD000"sv, Format::Nrrd } } };
  for (const auto & [signature, format] : Signatures)
  {
    if (StartsWith(head, signature))
    {
      return format;
    }
  }
  return std::nullopt;
}

void
RequireAvailable(const FormatInfo & info, const std::filesystem::path & path)
{
  if (!IsAvailable(info.format))
  {
    throw InputError(Quote(path) + " is " + std::string(info.name) +
                     ", which needs GDAL, and this build has none; use another format or rebuild with GDAL");
  }
}

} // namespace

const std::vector<FormatInfo> &
Formats()
{
  static const std::vector<FormatInfo> formats{
    { Format::Nifti, "NIfTI", { ".nii", ".nii.gz" }, { ".hdr", ".img", ".hdr.gz", ".img.gz" } },
    { Format::MetaImage, "MetaImage", { ".mha", ".mhd" }, {} },
    { Format::Nrrd, "NRRD", { ".nrrd", ".nhdr" }, {} },
    { Format::Tiff, "TIFF", { ".tif", ".tiff" }, {} },
    { Format::Png, "PNG", { ".png" }, {}, SampleType::UInt16 },
    { Format::Hdf5, "HDF5", { ".h5", ".hdf5" }, {} },
    { Format::Vtk, "VTK", { ".vtk" }, {}, SampleType::UInt32 },
    { Format::Mrc, "MRC", { ".mrc" }, { ".rec" }, SampleType::UInt16 },
    { Format::Dicom, "DICOM", {}, { ".dcm" } },
    { Format::Jpeg, "JPEG", {}, { ".jpg", ".jpeg" } },
    { Format::Bmp, "BMP", {}, { ".bmp" } },
    { Format::Gipl, "GIPL", {}, { ".gipl" } },
  };
  return formats;
}

bool
IsAvailable(Format format)
{
  return format != Format::Tiff || CUDASEG_WITH_GDAL;
}

bool
HasExtension(const std::filesystem::path & path, std::string_view extension)
{
  return EndsWith(ToLower(path.filename().string()), extension);
}

const FormatInfo &
InputFormat(const std::filesystem::path & path)
{
  // The data half of a NIfTI pair starts with voxels, which may look like any signature.
  const bool isBareData = HasExtension(path, ".img") && std::filesystem::exists(SiblingFile(path, ".hdr"));
  const auto signature = isBareData ? std::nullopt : FormatBySignature(path);
  for (const FormatInfo & info : Formats())
  {
    if (signature ? info.format == *signature
                  : HasAnyExtension(path, info.writtenExtensions) || HasAnyExtension(path, info.readOnlyExtensions))
    {
      RequireAvailable(info, path);
      return info;
    }
  }
  throw InputError("cannot read " + Quote(path) + ": its format is unknown; 'cudaseg info' lists the formats");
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
      RequireAvailable(info, path);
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
