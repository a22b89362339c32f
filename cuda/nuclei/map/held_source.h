// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/options.h"
#include "cudaseg/runtime/context.h"

namespace cudaseg::nuclei
{
/** Each read costs a device an upload and a wait, and the survey reads many small patches. So an image that one read
 * covers is read only once, and the source that this returns serves all boxes from that copy. It is valid until the
 * given source is read again. On a CPU, and for any other image, it is the given source. */
NucleusSource
HeldIfSmall(Context & context, const NucleusSource & source);
} // namespace cudaseg::nuclei
