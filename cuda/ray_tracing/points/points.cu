// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/primitives/for_each.cuh"

#include "ray_tracing/points/point_rules.h"

template struct cudaseg::ray_tracing::PointSteps<cudaseg::Gpu>;
