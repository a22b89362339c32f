// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/morphology/chords.h"
#include "filters/packing/packing.h"

/** What the public function for binary morphology hands to a back end. binary_sequence.h has the method. */
namespace cudaseg::morphology
{
/** Both operations spread set bits: those of the foreground to dilate, and all the others to erode. */
struct BinaryProblem
{
  ConstPixels         input;
  void *              output;
  Shape               shape;
  Chords              chords;
  packing::Repainting repainting;
  bool                boundaryBit;
  ConstPixels         canvas; ///< The image that the result is painted over, which is usually the input.
};

void
Run(Cpu cpu, const BinaryProblem & problem);
void
Run(Gpu gpu, const BinaryProblem & problem);
} // namespace cudaseg::morphology
