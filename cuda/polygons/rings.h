// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <vector>

// Joins the horizontal edges of one label into rings.
namespace cudaseg::polygons
{
/** A corner of the pixel grid. Pixel (i, j) lies between corners (i, j) and (i + 1, j + 1). */
struct Corner
{
  uint32_t x;
  uint32_t y;
  bool     isJunction; ///< Three or four borders meet here, or it lies on the image's edge.
};

/** The corners at which a closed outline turns or gets another neighbour, without the first one again. */
using CornerRing = std::vector<Corner>;

/** A horizontal part of an outline. It runs towards rising x if the label is below it. One without length marks a
 * junction on a vertical part. */
struct Edge
{
  uint32_t from;
  uint32_t to;
  uint32_t y;
  uint32_t linked; ///< Another of the label's edges that is known to be in the same part, or else this one.
  bool     startsAtJunction;
  bool     endsAtJunction;
  bool     isOnRightSide = false; ///< For one without length: the label is to its left, so the outline runs down.
};

/** The rings of a label that has one part, with the outer one first. The edges are in the order of their rows. */
std::vector<CornerRing>
JoinEdges(const std::vector<Edge> & edges);

/** The edges of each part of a label. Each edge with the label above it must be linked to the edge with the label below
 * it at the top of one of its columns. */
std::vector<std::vector<Edge>>
SplitIntoParts(const std::vector<Edge> & edges);
} // namespace cudaseg::polygons
