// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>

namespace cudaseg::app
{

/** Sets ITK's global thread limit, which the filters and the file encoders share. */
void
SetThreadCount(unsigned count);

unsigned
ThreadCount();

/** Calls `body` for 0 .. count - 1 on ITK's threads, and rethrows what it throws. */
void
ParallelFor(std::size_t count, const std::function<void(std::size_t)> & body);

} // namespace cudaseg::app
