// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/counters.h"

#include <iostream>

/** Prints where a filter ran, and what the program has copied so far. Without a GPU the counts are 0. */
template <typename TFilter>
void
PrintTransfers(const TFilter & filter)
{
  const cudaseg::Counters counters = cudaseg::GetCounters();
  std::cout << "back end: " << filter.GetLastBackend() << '\n';
  if (!filter.GetBackendNote().empty())
  {
    std::cout << "reason: " << filter.GetBackendNote() << '\n';
  }
  std::cout << "uploads: " << counters.uploads << " (" << counters.uploadedBytes << " bytes)\n"
            << "downloads: " << counters.downloads << " (" << counters.downloadedBytes << " bytes)\n";
}
