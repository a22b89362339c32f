// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

#include <cstdint>

namespace cudaseg::app
{

/** The 1,024 bytes that start an MRC2014 file. Fields "by stored axis" are in the order column, row and section. The
 * other triples are in the order X, Y and Z, and lengths are in angstroms. */
struct MrcHeader
{
  enum Mode : std::int32_t // NOLINT(performance-enum-size): the file gives it four bytes.
  {
    Bytes = 0,
    Int16 = 1,
    Float32 = 2,
    ComplexInt16 = 3,
    ComplexFloat32 = 4,
    UInt16 = 6,
    Float16 = 12,
    Rgb = 16,
    HalfBytes = 101
  };

  std::array<std::int32_t, 3> size; /**< By stored axis. */
  std::int32_t                mode;
  std::array<std::int32_t, 3> start;    /**< The index of the first voxel, by stored axis. */
  std::array<std::int32_t, 3> sampling; /**< The number of voxels along each edge of the cell. */
  std::array<float, 3>        cellLengths;
  std::array<float, 3>        cellAngles;
  std::array<std::int32_t, 3> axisOrder; /**< 1, 2 or 3 for X, Y or Z, by stored axis. */
  float                       lowest;
  float                       highest;
  float                       mean;
  std::int32_t                spaceGroup;
  std::int32_t                extensionBytes;
  std::array<char, 12>        unusedBeforeVersion;
  std::int32_t                version;
  std::array<char, 40>        unusedBeforeImod;
  std::int32_t                imodStamp;
  std::int32_t                imodFlags;
  std::array<char, 36>        unusedBeforeOrigin;
  std::array<float, 3>        origin;
  std::array<char, 4>         signature;
  std::array<char, 4>         byteOrder;
  float                       deviation;
  std::int32_t                labelCount;
  std::array<char, 800>       labels;
};
static_assert(sizeof(MrcHeader) == 1024);

/** Sets the spacing, direction, origin and unit of a grid from a header, whose axis order must be valid. */
void
PlaceByMrcHeader(Geometry & geometry, const MrcHeader & header);

/** A header with the size and the placement of a grid. If the grid came from MRC, its fields are repeated, since
 * programs differ in whether they heed the start or the origin. */
MrcHeader
MrcHeaderFor(const Geometry & geometry);

/** Whether MrcHeaderFor keeps the directions of the axes. */
bool
MrcHoldsAxes(const Geometry & geometry);

/** Reads MRC or CCP4, gzipped or not. The volumes of a stack of volumes are time points. */
ImageReader
OpenMrc(const std::filesystem::path & path, const ReadOptions & options);

} // namespace cudaseg::app
