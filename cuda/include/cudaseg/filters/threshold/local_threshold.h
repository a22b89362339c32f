// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>

namespace cudaseg
{
struct LocalThresholdOptions
{
  /** The size of the neighbourhood along x, y and z, in voxels. It is odd, and should be well above an object's. */
  std::array<int64_t, 3> blockSize{ 51, 51, 51 };

  /** It is subtracted from the threshold, as in scikit-image. A negative offset keeps noise out of the mask. */
  double offset = 0;

  /** Slices at the start and the end of the input that are only a margin. The output leaves them out. */
  std::array<int64_t, 2> margins{ 0, 0 };
};

/** How far the threshold reads along an axis. Any slab with that margin gives the bytes of the whole image. Throws if
 * the block's size is even or out of range. */
int64_t
LocalThresholdReach(int64_t blockSize);

/** Writes 1 where a voxel is above the weighted mean around it less the offset, and 0 elsewhere.
 *
 * The mean is that of scikit-image's threshold_local: a Gaussian with a sigma of (blockSize - 1) / 6, and reflected
 * borders. A voxel must exceed it by more than the mean's rounding error, about two millionths of it, so that flat
 * regions give 0. So do the voxels within reach of a NaN. It needs memory for the means, which are floats, or doubles
 * for a double input. */
void
MarkAboveLocalMean(Context &                     context,
                   ConstPixels                   input,
                   uint8_t *                     output,
                   const Shape &                 shape,
                   const LocalThresholdOptions & options);
} // namespace cudaseg
