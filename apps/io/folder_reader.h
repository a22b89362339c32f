// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

using FileOpener = std::function<ImageReader(const std::filesystem::path &, Notes &)>;

/** A DICOM series if there is one; otherwise pictures in natural order, or a scanner's own files. Other files are
 * ignored. */
ImageReader
OpenFolder(const std::filesystem::path & folder, const FileOpener & open, const ReadOptions & options, Notes & notes);

} // namespace cudaseg::app
