// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/objects/objects.h"
#include "cudaseg/runtime/executor.h"

/** What the public functions for whole objects hand to a back end. sequence.h has the method. */
namespace cudaseg::objects
{
struct Images
{
  ConstPixels input;
  Pixels      output;
  Shape       shape;
};

uint64_t
Run(Cpu cpu, const Images & images, Connectivity connectivity);
uint64_t
Run(Gpu gpu, const Images & images, Connectivity connectivity);

void
Run(Cpu cpu, const Images & images, const FillHolesOptions & options);
void
Run(Gpu gpu, const Images & images, const FillHolesOptions & options);

void
Run(Cpu cpu, const Images & images, const RemoveSmallOptions & options);
void
Run(Gpu gpu, const Images & images, const RemoveSmallOptions & options);

void
Run(Cpu cpu, const Images & images, const ClearBorderOptions & options);
void
Run(Gpu gpu, const Images & images, const ClearBorderOptions & options);
} // namespace cudaseg::objects
