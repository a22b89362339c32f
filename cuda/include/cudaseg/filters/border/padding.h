// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/border/border.h"
#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"

#include <functional>

namespace cudaseg
{
struct Padding
{
  Voxel  margin; ///< The voxels to add at both ends of each axis.
  Border border = Border::Replicate;
  double constant = 0; ///< For Border::Constant. The pixel type must hold it.
};

/** A filter whose input and output have one shape. */
using WholeImageFilter = std::function<void(ConstPixels input, Pixels output, const Shape & shape)>;

/** Gives any filter any border: it runs the filter on a copy of the input with a margin, and leaves that margin out of
 * the output. The margin must be as wide as the filter reaches. It needs memory for both images with their margins. */
void
FilterWithPadding(Context &                context,
                  ConstPixels              input,
                  Pixels                   output,
                  const Shape &            shape,
                  const Padding &          padding,
                  const WholeImageFilter & filter);
} // namespace cudaseg
