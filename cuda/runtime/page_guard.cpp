// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/page_guard.h"

#include "cudaseg/runtime/error.h"
#include "runtime/platform/platform.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <thread>

namespace cudaseg
{
/** Entries are used again and never freed, so that the handler can walk the list without a lock. */
struct PageGuard::Range
{
  std::atomic<bool>   taken{ true };
  std::atomic<void *> data{ nullptr };
  std::atomic<size_t> bytes{ 0 }; ///< 0 while the guard is lifted.
  Range *             next = nullptr;

  std::mutex                    fetchMutex; ///< Held during a call of `fetch`, which keeps its guard alive.
  const std::function<void()> * fetch = nullptr;

  bool
  Contains(const void * address) const
  {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data.load()) < bytes;
  }
};

namespace
{
using Range = PageGuard::Range;

std::atomic<uint32_t> g_Lifts{ 0 };
std::atomic<Range *>  g_Ranges{ nullptr };

size_t
RoundUpToPages(size_t bytes)
{
  const size_t page = platform::PageSize();
  return (bytes + page - 1) / page * page;
}

Range *
TakeRange()
{
  for (Range * range = g_Ranges; range != nullptr; range = range->next)
  {
    if (!range->taken.exchange(true))
    {
      return range;
    }
  }
  auto * range = new Range;
  range->next = g_Ranges;
  while (!g_Ranges.compare_exchange_weak(range->next, range))
  {
  }
  return range;
}

/** Takes a range whose memory has become accessible out of the handler's sight. MayHaveBeenLifted needs this order. */
void
Withdraw(Range & range)
{
  ++g_Lifts;
  range.bytes = 0;
}

Range *
FindRange(const void * address)
{
  Range * range = g_Ranges;
  while (range != nullptr && !range->Contains(address))
  {
    range = range->next;
  }
  return range;
}

/** Another thread may lift a guard between a fault and its handler. So a fault outside every range is somebody else's
 * only if the same thread has faulted before, and no guard has been lifted since. */
bool
MayHaveBeenLifted()
{
  // A signal handler cannot use thread_local storage, whose first use may allocate.
  static std::array<std::atomic<uint64_t>, 256> lastFaults{};
  const uint64_t                                thread = platform::ThreadNumber();
  const uint64_t                                fault = thread << 32U | g_Lifts;
  return lastFaults[thread % lastFaults.size()].exchange(fault) != fault;
}

void
ExplainFailure(std::string_view cause)
{
  constexpr std::string_view Start =
    "cudaseg: error: an image that is only on the GPU was accessed, and its pixels cannot be downloaded: ";
  for (const std::string_view part : { Start, cause, std::string_view("\n") })
  {
    platform::WriteToStandardError(part);
  }
}

/** Returns whether the access may be repeated. */
bool
Fetch(Range & range, const void * address)
{
  try
  {
    const std::lock_guard lock(range.fetchMutex);
    if (range.fetch != nullptr && range.Contains(address))
    {
      (*range.fetch)();
    }
    return true;
  }
  catch (const std::exception & error)
  {
    ExplainFailure(error.what());
    return false;
  }
}

/** The handler may be on a small stack, so a new thread does the work. Starting one is not safe in every handler, but
 * it is in this one: the interrupted code was accessing pixels, so it holds no lock of the allocator or of the threads.
 */
platform::Fault
Resolve(const void * address)
{
  Range * const range = FindRange(address);
  if (range == nullptr)
  {
    return MayHaveBeenLifted() ? platform::Fault::Resolved : platform::Fault::Foreign;
  }
  bool mayBeRepeated = false;
  try
  {
    std::thread([&] { mayBeRepeated = Fetch(*range, address); }).join();
  }
  catch (const std::exception &)
  {
    ExplainFailure("no thread could be started");
  }
  return mayBeRepeated ? platform::Fault::Resolved : platform::Fault::Fatal;
}
} // namespace

void *
AllocateWholePages(size_t bytes)
{
  const size_t rounded = RoundUpToPages(std::max<size_t>(bytes, 1));
  return rounded >= bytes ? platform::AllocateProtectable(rounded) : nullptr;
}

void
FreeWholePages(void * data) noexcept
{
  platform::FreeProtectable(data);
}

PageGuard::~PageGuard()
{
  if (m_Range != nullptr)
  {
    const std::lock_guard lock(m_Range->fetchMutex);
    Lift();
    m_Range->fetch = nullptr;
    m_Range->taken = false;
  }
}

bool
PageGuard::IsActive() const
{
  return m_Range != nullptr && m_Range->bytes > 0;
}

void
PageGuard::Protect(void * data, size_t bytes)
{
  platform::HandleFaults(Resolve);
  if (m_Range == nullptr)
  {
    m_Range = TakeRange();
    const std::lock_guard lock(m_Range->fetchMutex);
    m_Range->fetch = &m_Fetch;
  }
  bytes = RoundUpToPages(bytes);
  if (m_Range->data == data && m_Range->bytes == bytes)
  {
    return;
  }
  Lift();
  m_Range->data = data;
  m_Range->bytes = bytes;
  if (!platform::SetAccessible(data, bytes, false))
  {
    Lift();
  }
}

void
PageGuard::Lift() noexcept
{
  if (IsActive())
  {
    platform::SetAccessible(m_Range->data, m_Range->bytes, true);
    Withdraw(*m_Range);
  }
}

void
PageGuard::Replace(const std::function<void(void *)> & fill)
{
  const size_t bytes = m_Range->bytes;
  if (!platform::ReplacePages(m_Range->data, bytes, fill))
  {
    throw Error(ErrorKind::OutOfHostMemory, "out of host memory: " + std::to_string(bytes) + " bytes are needed");
  }
  Withdraw(*m_Range);
}
} // namespace cudaseg
