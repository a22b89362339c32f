// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/border/padding.h"
#include "cudaseg/runtime/executor.h"

/** What padding hands to a back end. */
namespace cudaseg::padding
{
struct Geometry
{
  Shape  shape;
  Shape  padded;
  Voxel  margin;
  Border border;

  /** Where the input's row starts that stands at (y, z) of the padded image, or -1 for a row of the constant. */
  CUDASEG_HD int64_t
  SourceRow(int64_t y, int64_t z) const
  {
    const Voxel from{ 0, SourceIndex(y - margin.y, shape.ny, border), SourceIndex(z - margin.z, shape.nz, border) };
    return from.y < 0 || from.z < 0 ? -1 : IndexOf(shape, from);
  }

  template <typename TBits>
  CUDASEG_HD TBits
  ValueAt(const TBits * input, int64_t sourceRow, int64_t x, TBits constant) const
  {
    const int64_t column = SourceIndex(x - margin.x, shape.nx, border);
    return sourceRow < 0 || column < 0 ? constant : input[sourceRow + column];
  }
};

/** Writes the padded image. The constant is a bit pattern. */
void
Run(Cpu cpu, ConstPixels input, void * output, const Geometry & geometry, uint64_t constant);
void
Run(Gpu gpu, ConstPixels input, void * output, const Geometry & geometry, uint64_t constant);
} // namespace cudaseg::padding
