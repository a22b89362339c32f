// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/morphology/grey.h"

/** The CPU's faster method of grey morphology for an element that is a line along y or z. */
namespace cudaseg::morphology
{
/** Whether an element is an unbroken line on the y or the z axis, and long enough for RunLine to pay. */
bool
IsLineAcrossRows(const Bounds & bounds);

/** Applies such a line, at a cost that hardly depends on its length. */
void
RunLine(Cpu cpu, const GreyStage & stage, const Bounds & line);
} // namespace cudaseg::morphology
