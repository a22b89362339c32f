// SPDX-License-Identifier: Apache-2.0
#pragma once

// Reads the file that includes this once more for each wide target, and then lets it go on as the baseline.
#include "targets.h"

#if CUDASEG_WIDE_VECTORS
#  define CUDASEG_VECTOR_BYTES 64
#  include HWY_TARGET_INCLUDE
#  undef CUDASEG_VECTOR_BYTES
#  define CUDASEG_VECTOR_BYTES 32
#  include HWY_TARGET_INCLUDE
#  undef CUDASEG_VECTOR_BYTES
#endif
#define CUDASEG_VECTOR_BYTES 16
