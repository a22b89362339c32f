// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "watershed/streaming/slabs.h"

namespace cudaseg::watershed
{
/** Turns into objects the parts of the background from which no path of face neighbours leads to the image's border.
 * `load(slab)` gives a slab of MaskValues in the context's memory, and is called twice for each. The second time the
 * slab is changed in place, and `store(slab)` follows. */
void
FillHolesInSlabs(Context &                                 context,
                 const Slabs &                             slabs,
                 const std::function<uint8_t *(int64_t)> & load,
                 const std::function<void(int64_t)> &      store,
                 const std::string &                       scratchDirectory);
} // namespace cudaseg::watershed
