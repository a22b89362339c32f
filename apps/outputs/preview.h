// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

namespace cudaseg::app
{

/** An RGB picture of the outlines of `labels` over `input`, which is RGB or has one band. A volume is shown as its
 * three central slices, side by side. Voxels have their true aspect. */
Image
RenderPreview(const Image & input, const Image & labels);

} // namespace cudaseg::app
