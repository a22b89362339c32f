// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/counters.h"

#include <atomic>

namespace cudaseg
{
namespace
{
std::atomic<uint64_t> g_Launches, g_Uploads, g_UploadedBytes, g_Downloads, g_DownloadedBytes, g_TeamNanoseconds;
}

Counters
GetCounters()
{
  return { g_Launches,  g_Uploads,         g_UploadedBytes,
           g_Downloads, g_DownloadedBytes, 1e-9 * static_cast<double>(g_TeamNanoseconds) };
}

void
ResetCounters()
{
  g_Launches = g_Uploads = g_UploadedBytes = g_Downloads = g_DownloadedBytes = g_TeamNanoseconds = 0;
}

void
detail::CountLaunch()
{
  ++g_Launches;
}

void
detail::CountUpload(uint64_t bytes)
{
  ++g_Uploads;
  g_UploadedBytes += bytes;
}

void
detail::CountDownload(uint64_t bytes)
{
  ++g_Downloads;
  g_DownloadedBytes += bytes;
}

void
detail::CountTeamTime(uint64_t nanoseconds)
{
  g_TeamNanoseconds += nanoseconds;
}
} // namespace cudaseg
