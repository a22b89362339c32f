// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/border/border.h"
#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>

namespace cudaseg
{
/** The type that Gaussian filters write: double for double, and float for all others. They compute in it too, except
 * that 32-bit integers beyond the range of 16 bits are filtered in double. */
template <typename T>
using GaussianReal = std::conditional_t<std::is_same_v<T, double>, double, float>;

struct GaussianOptions
{
  std::array<double, 3> sigma{ 1, 1, 1 }; ///< For x, y and z, in the units of `spacing`. 0 does not smooth.
  std::array<double, 3> spacing{ 1, 1, 1 };

  /** Slices at the start and the end of the input that are only a margin. The output leaves them out. */
  std::array<int64_t, 2> margins{ 0, 0 };

  /** Replicate, Reflect or Mirror. FilterWithPadding gives the others. */
  Border border = Border::Replicate;

  /** Whether the derivative is scaled so that a ramp gives exactly its slope. If not, it is the sampled derivative of
   * the smoothing kernel, as in SciPy, which gives less, and much less for a sigma below 0.7 voxel. */
  bool exactSlope = true;
};

/** The largest sigma, in voxels. */
inline constexpr double MaximumSigma = 4096;

/** How far a kernel reaches, in voxels: 4 sigma rounded, and at least 1. Throws if sigma or spacing is out of range. */
int64_t
GaussianRadius(double sigma, double spacing);

/** Convolves with a sampled Gaussian whose weights sum to 1. Axes of size 1 are ignored.
 * A voxel's result depends only on the voxels within the radius, so any slab with that margin gives the same bytes. */
void
GaussianSmooth(Context &               context,
               ConstPixels             input,
               Pixels                  output,
               const Shape &           shape,
               const GaussianOptions & options);

/** The length of the gradient, per unit of spacing, by sampled derivatives of a Gaussian. At sigma 0 they are
 * central differences. A constant region gives exactly 0. Otherwise as GaussianSmooth. */
void
GaussianGradientMagnitude(Context &               context,
                          ConstPixels             input,
                          Pixels                  output,
                          const Shape &           shape,
                          const GaussianOptions & options);
} // namespace cudaseg
