// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <vector>

namespace cudaseg
{
/** A flat structuring element of any form. */
struct StructuringElement
{
  Shape                size;  ///< Odd along each axis. The middle cell is the origin.
  std::vector<uint8_t> cells; ///< x fastest. Those that are not 0 belong to the element.
};

/** The element turned about its origin, so that each offset k becomes -k. */
inline StructuringElement
Reflected(const StructuringElement & element)
{
  return { element.size, { element.cells.rbegin(), element.cells.rend() } };
}

enum class Morphology
{
  Erode,
  Dilate
};

/** The least or the greatest input at p + k, over the element's offsets k. As in ITK, neither operation reflects the
 * element. Beyond the image the input is `boundary`.
 *
 * -0 is below 0. NaN is passed over, and a window of nothing else gives NaN. The output has the input's type and must
 * not overlap it. An empty element is refused. */
void
GreyMorphology(Context &                  context,
               Morphology                 operation,
               ConstPixels                input,
               Pixels                     output,
               const Shape &              shape,
               const StructuringElement & element,
               double                     boundary);

struct BinaryMorphologyOptions
{
  double foreground = 1;
  double background = 0;
  bool   boundaryIsForeground = false;
};

/** A voxel p becomes foreground if the input at p - k is foreground for any (Dilate) or for all (Erode) of the
 * element's offsets k. As in ITK, both operations reflect the element. Other voxels become background if they were
 * foreground, and otherwise keep their value. The output has the input's type. */
void
BinaryMorphology(Context &                       context,
                 Morphology                      operation,
                 ConstPixels                     input,
                 Pixels                          output,
                 const Shape &                   shape,
                 const StructuringElement &      element,
                 const BinaryMorphologyOptions & options);

/** What lies beyond the image for an opening or a closing. */
enum class Surround
{
  Ignored, ///< Neither step looks beyond the image. This is ITK's SafeBorder off.
  Extended ///< The first step's result goes on beyond the image, and the second sees it. This is ITK's SafeBorder on.
};

/** The value beyond the image that has no effect on an operation: the type's highest or lowest, or an infinity. */
double
NeutralBoundary(Morphology operation, ElementType type);

/** An opening if the `first` operation is Erode, and a closing if it is Dilate. The other operation follows with the
 * reflected element, so that doing it all again changes nothing. Otherwise as GreyMorphology. */
void
GreyOpenOrClose(Context &                  context,
                Morphology                 first,
                ConstPixels                input,
                Pixels                     output,
                const Shape &              shape,
                const StructuringElement & element,
                Surround                   surround = Surround::Ignored);

/** The same for BinaryMorphology. Voxels that are foreground neither in the input nor in the result keep their values.
 * `surround` takes the place of the options' `boundaryIsForeground`. */
void
BinaryOpenOrClose(Context &                       context,
                  Morphology                      first,
                  ConstPixels                     input,
                  Pixels                          output,
                  const Shape &                   shape,
                  const StructuringElement &      element,
                  const BinaryMorphologyOptions & options,
                  Surround                        surround = Surround::Ignored);
} // namespace cudaseg
