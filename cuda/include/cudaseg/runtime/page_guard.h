// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace cudaseg
{
/** Host memory that shares no page with anything else, so that a PageGuard can protect it. The pages are not touched.
 * Returns null if there is no room. */
void *
AllocateWholePages(size_t bytes);

/** Frees what AllocateWholePages gave. On Linux, std::free does the same. */
void
FreeWholePages(void * data) noexcept;

/** Makes the host memory of an image inaccessible while its pixels are only on a device. A thread that accesses it
 * waits until the pixels have been fetched, and then carries on.
 *
 * The first use installs a handler for SIGSEGV, or for access violations on Windows, which passes every other fault on.
 * The caller makes one call at a time, under a lock that it never holds while it touches the protected memory. */
class PageGuard
{
public:
  /** After an access, `fetch` is called on a thread of its own. It takes the caller's lock and calls Replace, unless
   * the guard has been lifted meanwhile. If it throws, the reason is printed and the fault is passed on. */
  explicit PageGuard(std::function<void()> fetch)
    : m_Fetch(std::move(fetch))
  {}

  /** Waits for a running `fetch`, so the caller's lock must not be held. */
  ~PageGuard();
  PageGuard(const PageGuard &) = delete;
  PageGuard &
  operator=(const PageGuard &) = delete;

  /** `data` is from AllocateWholePages. If the system refuses, the guard stays inactive. */
  void
  Protect(void * data, size_t bytes);

  /** Makes the memory accessible again, with the contents that it had. */
  void
  Lift() noexcept;

  /** Has `fill` write new contents elsewhere, and then puts them in place and lifts the guard in one step, so that no
   * thread sees a part of them. If it throws, nothing has changed. The guard must be active. */
  void
  Replace(const std::function<void(void *)> & fill);

  bool
  IsActive() const;

  /** An entry in the list that the handler of faults reads. */
  struct Range;

private:
  std::function<void()> m_Fetch;
  Range *               m_Range = nullptr; ///< Kept from the first Protect until the guard is destroyed.
};
} // namespace cudaseg
