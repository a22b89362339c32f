// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/tiles/store.h"
#include "cudaseg/nuclei/options.h"
#include "cudaseg/runtime/context.h"

/** A cell is a nucleus with the pixels around it. A pixel that is present takes the label of the nearest pixel of a
 * nucleus, if that is within the expansion. Of several that are as near, it takes the lowest label. */
namespace cudaseg::nuclei
{
/** Cells are painted and measured in pieces of this side, which is a read that every budget allows. */
inline constexpr int64_t CellPiece = 512;

/** How far nuclei grow. A cost is a squared distance as an integer, so that both back ends compare it alike. */
struct Expansion
{
  /** The greatest distance, in pixels. */
  static constexpr int64_t Farthest = 512;

  /** The distance is in the unit of the pixel's size, or in pixels if that is 0. It must not exceed Farthest. */
  Expansion(double distance, const std::array<double, 2> & pixelSize);

  /** How many pixels a nucleus grows along an axis. */
  int64_t
  Reach(int axis) const
  {
    return static_cast<int64_t>(costs[axis].size()) - 1;
  }

  /** The box that holds every pixel of a nucleus that can grow into `box`. */
  Box
  Around(const Box & box) const
  {
    return { box.x - Reach(0), box.y - Reach(1), box.width + 2 * Reach(0), box.height + 2 * Reach(1) };
  }

  /** The memory that painting takes, beside the pixels that it reads. */
  uint64_t
  WorkBytes(const Box & image) const;

  std::array<std::vector<uint32_t>, 2> costs; ///< Those of 0, 1, 2 and more steps along x and along y.
  uint32_t                             limit; ///< The greatest cost within the distance.
};

/** The records whose cells may reach into some rows of the image. */
struct RecordsOfRows
{
  RecordsOfRows(const Store & store, const Expansion & expansion, int64_t top, int64_t bottom);

  std::vector<Record> records;
  uint64_t            firstLabel;
};

/** Whether the bounding box of any of these records, which are in order, meets a box of the image. */
bool
AnyNucleusIn(const Box & box, const Grid & grid, const std::vector<Record> & records);

/** As Paint in painting.h, but with each nucleus grown. The records must include all that can grow into the box. */
void
PaintCells(Context &                   context,
           const NucleusSource &       source,
           const Grid &                grid,
           const Expansion &           expansion,
           const Box &                 box,
           const std::vector<Record> & records,
           uint64_t                    firstLabel,
           Pixels                      labels);

/** The same for all the nuclei of a search. */
void
PaintCells(Context &             context,
           const NucleusSource & source,
           const Store &         store,
           const Expansion &     expansion,
           const Box &           box,
           Pixels                labels);
} // namespace cudaseg::nuclei
