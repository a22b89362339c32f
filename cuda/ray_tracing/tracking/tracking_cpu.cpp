// SPDX-License-Identifier: Apache-2.0

#include "ray_tracing/tracking/rules.h"

template struct cudaseg::ray_tracing::TrackingSteps<cudaseg::Cpu>;
