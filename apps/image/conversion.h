// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "image/image.h"

namespace cudaseg::app
{

/** Converts int8 and 64-bit integers, for which the filters are not compiled, to a type that holds every value
 * exactly, and refuses the image if there is none. Other images are returned as they are. */
Image
ToFilterType(const Image & image, const std::filesystem::path & path);

/** One band: the luminance of colour, or the mean of other bands. Alpha is dropped. Equal bands keep their type. */
Image
ToGrey(const Image & image, const std::filesystem::path & path, Notes & notes);

/** A uint8 image that is 1 where any band other than alpha is not zero, and the voxel is not missing. */
Image
ToMask(const Image & image);

/** Clears `mask` wherever `other` is zero. Both are uint8. */
void
Intersect(Image & mask, const Image & other);

} // namespace cudaseg::app
