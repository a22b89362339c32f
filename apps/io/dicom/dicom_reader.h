// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/dicom/dicom_tags.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

/** Reads a DICOM file, with its frames sorted by position. If it is one slice of a series that lies beside it, that
 * whole series is read. */
ImageReader
OpenDicomFile(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Stacks the DICOM files of a folder by position. They must be one series, but for localizers and objects that are not
 * images. A damaged slice is an error: ITK would silently leave it out. */
ImageReader
OpenDicomSeries(const std::filesystem::path &      folder,
                std::vector<std::filesystem::path> files,
                const ReadOptions &                options,
                Notes &                            notes);

} // namespace cudaseg::app
