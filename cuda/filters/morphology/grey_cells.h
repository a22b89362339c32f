// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/morphology/grey.h"

/** On the CPU, an element of a few cells is applied straight to the image, since copying tiles would take longer. */
namespace cudaseg::morphology
{
bool
SuitsSingleCells(const Shape & shape, const Bounds & bounds);

void
RunSingleCells(Cpu cpu, const GreyStage & stage, const Chords & chords);
} // namespace cudaseg::morphology
