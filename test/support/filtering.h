// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/backends.h"

namespace cudaseg::test
{
/** Calls `filter(context, input, output)` with an image in a back end's memory, and returns the output. */
template <typename TOutput, typename TInput, typename TFilter>
std::vector<TOutput>
Filtered(const ContextOptions & where, const std::vector<TInput> & image, const TFilter & filter)
{
  Context               context(where);
  const Buffer<TInput>  input(context, image);
  const Buffer<TOutput> output(context, input.Count());
  filter(context, ConstPixels(input.Data()), Pixels(output.Data()));
  return ToVector(context, output);
}
} // namespace cudaseg::test
