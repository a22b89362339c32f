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
} // namespace cudaseg
