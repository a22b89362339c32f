// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/dicom/dicom_tags.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

/** Has `reader`, which ITK opened, give the values of a grey DICOM image as `type`: the stored ones, times each frame's
 * slope, plus its intercept. Padding becomes NaN, or the no-data value of an integer type. ITK would invert
 * MONOCHROME1 first, and use one slope for all frames. A reader of colours or of single bits is left as it is. */
void
ReadDicomValuesAs(SampleType type, ImageReader & reader, const DicomTags & tags, const std::filesystem::path & path);

} // namespace cudaseg::app
