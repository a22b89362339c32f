// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/primitives/for_each.cuh"
#include "primitives/atomic.cuh"
#include "primitives/for_each_pixel.cuh"

#include "ray_tracing/tracking/rules.h"

template struct cudaseg::ray_tracing::TrackingSteps<cudaseg::Gpu>;
