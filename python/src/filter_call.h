// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "array.h"

#include <functional>
#include <string>

namespace cudaseg::python
{
/** One call of an everyday filter: its arrays, and how it runs. */
struct FilterCall
{
  /** The arrays in a context's memory. `mask` is null if there is none. */
  struct Images
  {
    ConstPixels     input;
    Pixels          output;
    const uint8_t * mask;
    Shape           shape;
  };
  using Work = std::function<void(Context &, const Images &)>;

  /** Runs `work` where the arrays are, or on the back end that suits a job of this cost, and without the GIL. Under
   * Auto, a job on host arrays that fails on the GPU is done again on the CPU. */
  void
  Run(double secondsPerPixel, const Work & work);

  Array                input;
  Array                output;
  std::optional<Array> mask;
  Backend              backend;
  int                  threads;

  /** Called now and then with the fraction done. An exception from it stops the filter. */
  std::function<void(double)> report;

  std::string gpuFailure = {}; ///< Why the job ran on the CPU although there is a GPU that it would have gained from.
};
} // namespace cudaseg::python
