// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/tiff/tiff_stack.h"

namespace cudaseg::app
{

/** Decodes the planes of a stack with libtiff, in a time that is proportional to their number. `header` has the type
 * that GDAL gives a page, and the bands of all the channels. `alpha` is the sample of a page that becomes its last
 * band.
 */
ImageReader
DecodeTiffStack(const Image & header, std::vector<std::vector<TiffPlane>> channels, std::optional<unsigned> alpha);

} // namespace cudaseg::app
