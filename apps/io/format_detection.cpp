// SPDX-License-Identifier: Apache-2.0
#include "io/format_detection.h"

#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/itk/itk_reader.h"

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;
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
