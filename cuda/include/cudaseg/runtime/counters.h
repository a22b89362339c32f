// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

namespace cudaseg
{
/** Totals for the process. Uploads and downloads count images, not the small tables and flags that filters exchange. */
struct Counters
{
  uint64_t kernelLaunches = 0;
  uint64_t uploads = 0;
  uint64_t uploadedBytes = 0;
  uint64_t downloads = 0;
  uint64_t downloadedBytes = 0;
  /** The time that callers spent in loops that several CPU threads shared. The rest of a run is its serial part. */
  double teamSeconds = 0;
};

Counters
GetCounters();

void
ResetCounters();

namespace detail
{
void
CountLaunch();
void
CountUpload(uint64_t bytes);
void
CountDownload(uint64_t bytes);
void
CountTeamTime(uint64_t nanoseconds);
} // namespace detail
} // namespace cudaseg
