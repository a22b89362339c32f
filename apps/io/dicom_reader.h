// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "image/image.h"

namespace cudaseg::app
{

/** Reads one DICOM file, which may hold several frames. */
Image
ReadDicomFile(const std::filesystem::path & path, Notes & notes);

/** Stacks the DICOM files of a folder by position, on the grid that ITK's series reader gives them. They must be one
 * series. Other files are ignored, but a damaged slice is an error: ITK would silently leave it out. */
Image
ReadDicomFolder(const std::filesystem::path & folder, Notes & notes);

} // namespace cudaseg::app
