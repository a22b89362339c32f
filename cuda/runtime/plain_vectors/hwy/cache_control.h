// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace hwy
{
inline void
Prefetch(const void * address)
{
  __builtin_prefetch(address);
}
} // namespace hwy
