// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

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
  Gipl
};

struct FormatInfo
{
  Format                        format;
  std::string_view              name;
  std::vector<std::string_view> writtenExtensions;  /**< Read and written. */
  std::vector<std::string_view> readOnlyExtensions; /**< Read only. */
  SampleType                    widestLabel = SampleType::UInt64;
};

const std::vector<FormatInfo> &
Formats();

/** False for TIFF in a build without GDAL. */
bool
IsAvailable(Format format);

/** Whether the name ends in `extension` (lower case, with its dot), in either case. */
bool
HasExtension(const std::filesystem::path & path, std::string_view extension);

/** The format of an existing file: by its first bytes where they tell, otherwise by its extension. */
const FormatInfo &
InputFormat(const std::filesystem::path & path);

/** The format that an output's extension picks. Standard output is NRRD. Refuses those that cannot hold labels. */
const FormatInfo &
OutputFormat(const std::filesystem::path & path);

} // namespace cudaseg::app
