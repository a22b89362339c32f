// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/components/components.h"
#include "cudaseg/runtime/executor.h"

/** What the public function for connected components hands to a back end. */
namespace cudaseg::components
{
struct Problem
{
  ConstPixels                input;
  std::optional<ConstPixels> mask;
  Pixels                     labels;
  Shape                      shape;
  ComponentOptions           options;
};

/** The label of the component with a rank from 1, or of the background for rank 0. */
template <typename TLabel>
CUDASEG_HD TLabel
LabelOf(uint64_t rank, TLabel background)
{
  return rank == 0 ? background : static_cast<TLabel>(rank <= background ? rank - 1 : rank);
}

uint64_t
Run(Cpu cpu, const Problem & problem);
uint64_t
Run(Gpu gpu, const Problem & problem);
} // namespace cudaseg::components
