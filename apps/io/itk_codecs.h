// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "common/output_files.h"
#include "io/formats.h"

namespace cudaseg::app
{

/** Reads a file with ITK's ImageIO for `format`. For DICOM, `seriesUid` receives the series that it belongs to. */
Image
ReadWithItk(const std::filesystem::path & path, Format format, Notes & notes, std::string * seriesUid = nullptr);

/** Writes with ITK's ImageIO, then reads the file back, since not all of them notice a short write. */
void
WriteWithItk(const Image & labels, const OutputFile & file, Format format);

} // namespace cudaseg::app
