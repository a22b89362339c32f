// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/neighbourhood/geometry.h"

/** What the public function for convolution hands to a back end. */
namespace cudaseg::neighbourhood
{
/** The rule: a sum starts at 0, and takes weight times value for the neighbours in raster order, rounding both the
 * product and the sum. That is ITK's order, so the results are ITK's to the last bit. */
struct ConvolutionProblem
{
  ConstPixels         input;
  Pixels              output;
  Window              window;
  Shape               extent;
  std::vector<double> weights; ///< One for each neighbour.
  Border              border;
  double              constant;
};

void
Run(Cpu cpu, const ConvolutionProblem & problem);
void
Run(Gpu gpu, const ConvolutionProblem & problem);
} // namespace cudaseg::neighbourhood
