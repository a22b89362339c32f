// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include <filesystem>

namespace cudaseg::app
{

// MetaImage and NRRD are both a text header followed by, or naming a file of, raw samples.

/** An empty `dataFile` means that the samples follow the header. `packedBytes` is the length of deflated samples, and
 * does not change the length of the header. */
std::string
MetaImageHeader(const Image & image, const std::filesystem::path & dataFile, std::optional<std::uint64_t> packedBytes);

std::string
NrrdHeader(const Image & image, const std::filesystem::path & dataFile, bool isGzipped);

/** Legacy VTK, whose samples are big-endian. */
std::string
VtkHeader(const Image & image);

/** The data file that goes beside a new .mhd or .nhdr header. */
std::filesystem::path
DataFileFor(const std::filesystem::path & header, const std::string & extension);

} // namespace cudaseg::app
