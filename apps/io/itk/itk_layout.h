// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"
#include "io/itk/itk_image_io.h"
#include "io/raw/header_fields.h"

namespace cudaseg::app
{

// Samples that lie in order after a header are streamed without ITK, which has only read that header into `io`.

/** Reads the samples of a MetaImage or NRRD. Nothing if ITK has to decode them. */
std::optional<ImageReader>
OpenSamples(const TextHeader &            text,
            const itk::ImageIOBase &      io,
            Image                         header,
            std::optional<unsigned>       time,
            const std::filesystem::path & path);

/** Reads the samples of a VTK, GIPL, Bio-Rad or Stimulate file. Nothing for the other formats. */
std::optional<ImageReader>
OpenSamples(Format                        format,
            const itk::ImageIOBase &      io,
            const Image &                 header,
            std::optional<unsigned>       time,
            const std::filesystem::path & path);

} // namespace cudaseg::app
