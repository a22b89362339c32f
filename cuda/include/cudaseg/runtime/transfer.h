// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

namespace cudaseg
{
/** Copy an image between pageable host memory and a CUDA context's device, and count it. Two pinned blocks take turns,
 * so that the bus moves one while the context's threads fill or empty the other. Both return when the copy is whole. */
void
Upload(Context & context, void * device, const void * host, size_t bytes);
void
Download(Context & context, void * host, const void * device, size_t bytes);
} // namespace cudaseg
