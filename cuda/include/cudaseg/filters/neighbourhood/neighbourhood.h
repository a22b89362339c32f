// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/border/border.h"
#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/pixels.h"

#include <array>
#include <vector>

/** Filters that read a box around each voxel. The input has the shape `window.whole`; the output is dense, holds the
 * window's voxels only, and must not overlap the input. */
namespace cudaseg
{
/** How far a box reaches along x, y and z. */
using Radius = std::array<int64_t, 3>;

inline constexpr int64_t MaximumRadius = 1 << 20;
inline constexpr int64_t MaximumMedianVoxels = 1 << 24;

/** The box's sum divided by its size in double precision, with replicated borders. Integer outputs are truncated
 * towards zero and saturate. Integer sums are exact up to 2^53.
 *
 * If the input is a piece of a larger image, `origin` is where it starts there. That fixes the order of floating-point
 * sums, so that pieces give the bytes of the whole. */
void
Mean(Context &      context,
     ConstPixels    input,
     Pixels         output,
     const Window & window,
     const Radius & radius,
     const Voxel &  origin = {});

/** The box's middle value, with replicated borders, in the input's type. -0 is below +0, and NaN above infinity. */
void
Median(Context & context, ConstPixels input, Pixels output, const Window & window, const Radius & radius);

struct ConvolutionOptions
{
  Shape               size;              ///< Of the kernel. Its centre is at size / 2.
  std::vector<double> kernel;            ///< x fastest.
  bool                normalize = false; ///< Divides the kernel by its sum.
  Border              border = Border::Replicate;
  double              constant = 0; ///< For Border::Constant.
};

/** Sums products with the mirrored kernel in double precision, in the raster order of the input. Integer outputs are
 * truncated towards zero and saturate, and NaN gives 0 there. */
void
Convolve(Context &                  context,
         ConstPixels                input,
         Pixels                     output,
         const Window &             window,
         const ConvolutionOptions & options);
} // namespace cudaseg
