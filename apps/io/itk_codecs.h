// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "io/formats.h"
#include "io/image_reader.h"
#include "io/image_writer.h"

namespace cudaseg::app
{

/** Opens a file whose header ITK's ImageIO for `format` reads. For DICOM, `seriesUid` receives its series. */
ImageReader
OpenWithItk(const std::filesystem::path & path, Format format, Notes & notes, std::string * seriesUid = nullptr);

/** Opens the raw or gzipped NRRD that arrives on standard input. */
ImageReader
OpenNrrdPipe(const std::filesystem::path & scratch, Notes & notes);

/** Writes ITK's layout, then reads the file back, since ITK does not notice every short write. */
std::unique_ptr<ImageWriter>
CreateHdf5(const Image & header, const OutputFile & file);

} // namespace cudaseg::app
