// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/primitives/for_each.cuh"
#include "primitives/atomic.cuh"

#include "segmenter/input/pixel_rules.h"

template struct cudaseg::input::Steps<cudaseg::Gpu>;
