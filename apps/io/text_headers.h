// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

namespace cudaseg::app
{

// MetaImage and NRRD are both a text header followed by, or naming a file of, raw samples.

/** The header for `labels`. An empty `dataFile` means that the samples follow it. */
std::string
MetaImageHeader(const Image & labels, const std::filesystem::path & dataFile);

std::string
NrrdHeader(const Image & labels, const std::filesystem::path & dataFile);

/** The data file that goes beside a new .mhd or .nhdr header. */
std::filesystem::path
DataFileFor(const std::filesystem::path & header);

/** The file that holds the samples of an existing MetaImage or NRRD: itself or another. Nothing if there are several.
 */
std::optional<std::filesystem::path>
FindDataFile(const std::filesystem::path & header);

} // namespace cudaseg::app
