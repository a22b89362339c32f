// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

namespace cudaseg::app
{

/** A uint8 image that is 0 where a voxel is fully transparent, has the no-data value in every band, or is NaN (or
 * infinite, if asked) in any band. Nothing if every voxel is present. */
std::optional<Image>
FindPresentVoxels(const Image & image, bool infinityIsMissing);

/** A copy of a one-band image in which each missing voxel has the value of the nearest present one in its row; failing
 * that, in its column; failing that, across slices. Smoothing would otherwise spread NaN, or see an edge around
 * no-data. */
Image
FillMissingVoxels(const Image & image, const Image & present);

} // namespace cudaseg::app
