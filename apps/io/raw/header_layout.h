// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/raw/header_fields.h"
#include "io/raw/raw_reader.h"

namespace cudaseg::app
{

// Where the header of a MetaImage or NRRD says that its samples are. `header` is the image that it describes.

/** The files that hold the samples: the header's own, or others. All exist. */
std::vector<std::filesystem::path>
DataFilesOf(const TextHeader & text);

/** Says where the samples lie. It is unset for NRRD in hexadecimal, or whose bands are not its first axis. */
std::optional<RawLayout>
LayoutOf(const TextHeader & text, const Image & header);

/** Refuses a data file that is longer than its samples by a row or more, as it is if the header has the wrong type or
 * size. A header that skips part of the file may describe any part of it. */
void
RequireNoExcess(const TextHeader & text, const RawLayout & layout, const Image & header, std::size_t volumes);

/** The bytes that the samples take at least, in NRRD's encoding. */
double
LeastStoredBytes(const TextHeader & text, const Image & header);

} // namespace cudaseg::app
