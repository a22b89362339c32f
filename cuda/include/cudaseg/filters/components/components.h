// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <optional>

namespace cudaseg
{
struct ComponentOptions
{
  bool     fullyConnected = false; ///< Whether voxels that share only an edge or a corner are neighbours.
  uint64_t background = 0;         ///< The label of what belongs to no component.
  bool     wideIndices = false;    ///< For tests: takes the path of images with 2^32 voxels or more.
};

/** Labels the connected sets of voxels that are not 0 in the input, nor in the mask, and returns how many there are.
 *
 * Labels count up from 0, leaving out the background's, in raster order of each component's first voxel. The input and
 * the mask may have any pixel or label type. Throws, naming the count, if the label type is too small. */
uint64_t
LabelComponents(Context &                          context,
                ConstPixels                        input,
                const std::optional<ConstPixels> & mask,
                Pixels                             labels,
                const Shape &                      shape,
                const ComponentOptions &           options);
} // namespace cudaseg
