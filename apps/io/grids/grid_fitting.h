// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Says how a further image differs from the grid or coordinate reference system that it must have, if it does. */
std::string
DescribeMisfit(const Geometry & actual, const Geometry & expected);

// Each of these tries to put a further image, such as a mask, on the grid of the image that it goes with. It returns
// false, and leaves the reader as it was, if the image does not have that relation to the grid.

/** For an image on the same lattice that is a part of the grid, or of which the grid is a part. What it does not cover
 * becomes 0. A Slicer segmentation need only overlap the grid. */
bool
FitCropped(ImageReader & reader, const Geometry & grid, bool isSegmentation);

/** For two images of labels that are related as for FitCropped. Both are extended with 0 to the box that holds both,
 * so that neither loses a voxel. */
bool
FitToEachOther(ImageReader & first, ImageReader & second, bool isEitherSegmentation);

/** For a picture of the whole of a 2D grid at a lower resolution. Each pixel takes the value that covers its centre. */
bool
FitReduced(ImageReader & reader, const Geometry & grid);

} // namespace cudaseg::app
