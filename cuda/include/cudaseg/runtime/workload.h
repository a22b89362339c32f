// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

namespace cudaseg
{
/** What Backend::Auto needs to know about a job to choose where it runs. */
struct Workload
{
  /** The time that one CPU thread would take: the number of pixels times a figure from costs.h. */
  double threadSeconds = 0;

  /** The bytes that would be copied to the GPU and back. */
  size_t transferBytes = 0;

  /** Whether an input is on the GPU and not on the host. */
  bool inputOnDevice = false;
};

/** The note that Auto leaves when IsWorthAGpu has said no. */
inline constexpr const char * SmallJobNote = "the job is too small to gain from a GPU";

/** Auto's rule, which does not start CUDA. The GPU is worth using if
 * - an input is there already; or
 * - the CPU's `threads` would take longer than the copies and the GPU's fixed cost together. That cost is half a second
 *   while this process has not started CUDA, and two milliseconds afterwards.
 *
 * The environment variable CUDASEG_GPU_THRESHOLD, in seconds, replaces that sum. Throws if it is not such a number. */
bool
IsWorthAGpu(const Workload & work, int threads);
} // namespace cudaseg
