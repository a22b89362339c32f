// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/formats.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

/** Opens a file whose header ITK's ImageIO for `format` reads. `time` is as in ReadOptions. */
ImageReader
OpenWithItk(const std::filesystem::path & path,
            Format                        format,
            const std::filesystem::path & scratch,
            Notes &                       notes,
            std::optional<unsigned>       time = {});

/** Whether the format is available and its ImageIO takes the file for one of its own. */
bool
ItkRecognises(const std::filesystem::path & path, Format format);

/** Opens the raw or gzipped NRRD that arrives on standard input. */
ImageReader
OpenNrrdPipe(const std::filesystem::path & scratch, Notes & notes, std::optional<unsigned> time);

} // namespace cudaseg::app
