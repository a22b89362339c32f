// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/primitives/for_each.h"

#include "segmenter/input/pixel_rules.h"

template struct cudaseg::input::Steps<cudaseg::Cpu>;
