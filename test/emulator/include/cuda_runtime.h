// SPDX-License-Identifier: Apache-2.0
#pragma once

// Stands in for the CUDA Toolkit's header, so that .cu files compile as C++. See docs/emulator.md.

#include "emulated/atomics.h"
#include "emulated/intrinsics.h"
#include "emulated/language.h"
#include "emulated/launch.h"
#include "emulated/runtime_api.h"
#include "emulated/synchronization.h"
#include "emulated/vector_types.h"
#include "emulator.h"
