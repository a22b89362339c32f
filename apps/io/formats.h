// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include <algorithm>
#include <filesystem>
#include <string_view>

namespace cudaseg::app
{

enum class Format
{
  Nifti,
  MetaImage,
  Nrrd,
  Tiff,
  Png,
  Hdf5,
  Vtk,
  Mrc,
  Dicom,
  Jpeg,
  Bmp,
  Gipl,
  Jpeg2000,
  Mgh,
  Minc,
  BioRad,
  Stimulate,
  Bruker,
  Ge4,
  Ge5,
  GeAdw,
  Siemens,
  Raster /**< Those of GDAL's other formats that need no network. */
};

struct FormatInfo
{
  Format                        format;
  std::string_view              name;
  std::vector<std::string_view> writtenExtensions;  /**< Read and written. */
  std::vector<std::string_view> readOnlyExtensions; /**< Read only. */
  SampleType                    widestLabel = SampleType::UInt64;
  std::string_view              itkModule{}; /**< For LoadItkModule, if it needs one. */
};

const std::vector<FormatInfo> &
Formats();

const FormatInfo &
InfoOf(Format format);

/** What this build lacks for the format, such as "GDAL". Empty if nothing. */
std::string
MissingFor(Format format);

bool
IsAvailable(Format format);

/** Whether the name ends in `extension` (lower case, with its dot), in either case. */
bool
HasExtension(const std::filesystem::path & path, std::string_view extension);

/** Whether the name ends in any of these extensions. */
template <typename TExtensions = std::initializer_list<const char *>>
bool
HasAnyExtension(const std::filesystem::path & path, const TExtensions & extensions)
{
  return std::any_of(extensions.begin(), extensions.end(), [&](const auto & one) { return HasExtension(path, one); });
}

/** Refuses the file `path` unless its format is available. */
void
RequireAvailable(Format format, const std::filesystem::path & path);

/** The format that a name's extension stands for, whether it is written or only read. */
std::optional<Format>
FormatByExtension(const std::filesystem::path & path);

/** The format that an output's extension picks. Standard output is NRRD. Refuses those that cannot hold labels. */
const FormatInfo &
OutputFormat(const std::filesystem::path & path);

/** The format of an existing file: by a header beside it, by its first bytes, by its extension, or by asking the
 * readers of scanners' files, in that order. It may be unavailable. */
std::optional<Format>
DetectFormat(const std::filesystem::path & path);

/** Whether a file in a folder is DICOM, and not its index. */
bool
IsDicomFile(const std::filesystem::path & path);

/** Loads the plugin of an available format, if it has one, so that a missing library is reported before any work. */
void
LoadPluginFor(Format format);

/** Registers the factory of ITK's class `name` + "ImageIO", loading its library if need be. False if this ITK lacks it.
 */
bool
LoadItkModule(std::string_view name);

} // namespace cudaseg::app
