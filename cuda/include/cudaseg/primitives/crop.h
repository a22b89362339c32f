// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/shape.h"

namespace cudaseg
{
/** A box of `size` at `corner`, inside an image of `whole`. */
struct Window
{
  Shape whole;
  Voxel corner;
  Shape size;

  /** Where in the whole image a row of the box starts. */
  CUDASEG_HD int64_t
  RowStart(int64_t row) const
  {
    return IndexOf(whole, { corner.x, corner.y + row % size.ny, corner.z + row / size.ny });
  }
};

/** Copies a window of an image, with pixels of any size, to a dense array. */
void
Crop(Context & context, const void * input, void * output, size_t pixelBytes, const Window & window);

void
Crop(Cpu cpu, const char * input, char * output, int64_t pixelBytes, const Window & window);
void
Crop(Gpu gpu, const char * input, char * output, int64_t pixelBytes, const Window & window);
} // namespace cudaseg
