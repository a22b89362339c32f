// SPDX-License-Identifier: Apache-2.0

#include "fibre.h"

#include "sanitizers.h"

#include <boost/context/protected_fixedsize_stack.hpp>

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer takes idle fibres for running threads. It would give them a second to finish in every test program,
// and forbid a forked child to start threads.
extern "C" __attribute__((weak, no_sanitize("thread"), visibility("default"))) const char *
__tsan_default_options()
{
  return "atexit_sleep_ms=0:die_after_fork=0";
}
#endif

namespace cudaseg::emulator::detail
{
namespace
{

// Kernels need far less, but a sanitizer writes its report on this stack. Untouched pages cost nothing.
constexpr std::size_t StackBytes = 262144;

/** Stacks whose tops all lay at one page offset would compete for the same few cache sets. */
std::size_t
NextStagger()
{
  static std::size_t count = 0;
  return (count++ * 5 % 64) * 64;
}

} // namespace

Fibre::Fibre()
{
#ifdef __SANITIZE_THREAD__
  m_SanitizerState = __tsan_get_current_fiber();
#endif
}

Fibre::Fibre(void (*entry)())
  : m_Entry(entry)
  , m_Stack(boost::context::protected_fixedsize_stack(StackBytes).allocate())
{
  auto *            top = static_cast<std::byte *>(m_Stack.sp);
  const std::size_t stagger = NextStagger();
  m_StackBottom = top - StackBytes;
  m_StackSize = StackBytes;
  m_Context = boost::context::detail::make_fcontext(top - stagger, StackBytes - stagger, &Start);
#ifdef __SANITIZE_THREAD__
  // Creation orders the new fibre after its creator, which is an unrelated device thread, unless told not to.
  AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
  m_SanitizerState = __tsan_create_fiber(0);
  AnnotateIgnoreSyncEnd(__FILE__, __LINE__);

  // ThreadSanitizer has no way to hide another fibre's accesses, so take on its identity for a moment.
  void * self = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(m_SanitizerState, __tsan_switch_to_fiber_no_sync);
  HideAccesses();
  __tsan_switch_to_fiber(self, __tsan_switch_to_fiber_no_sync);
#endif
}

Fibre::~Fibre()
{
  if (m_Entry == nullptr)
  {
    return;
  }
#ifdef __SANITIZE_THREAD__
  // It is fatal for a fibre to end while hidden.
  void * self = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(m_SanitizerState, __tsan_switch_to_fiber_no_sync);
  ShowAccesses();
  __tsan_switch_to_fiber(self, __tsan_switch_to_fiber_no_sync);
  __tsan_destroy_fiber(m_SanitizerState);
#endif
  Permit(m_StackBottom, m_StackSize); // The red zones of abandoned frames would outlive the mapping.
  boost::context::protected_fixedsize_stack(StackBytes).deallocate(m_Stack);
}

void
Fibre::SwitchTo(Fibre & next)
{
  m_Next = &next;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(&m_SanitizerState, next.m_StackBottom, next.m_StackSize);
#endif
#ifdef __SANITIZE_THREAD__
  __tsan_switch_to_fiber(next.m_SanitizerState, __tsan_switch_to_fiber_no_sync);
#endif
  Arrive(boost::context::detail::jump_fcontext(next.m_Context, this));
}

void
Fibre::Start(boost::context::detail::transfer_t transfer)
{
  Fibre & self = *static_cast<Fibre *>(transfer.data)->m_Next;
  self.Arrive(transfer);
  self.m_Entry();
}

void
Fibre::Arrive(boost::context::detail::transfer_t transfer)
{
  Fibre & previous = *static_cast<Fibre *>(transfer.data);
  previous.m_Context = transfer.fctx;
#ifdef __SANITIZE_ADDRESS__
  // This is also how the bounds of a host thread's stack become known.
  __sanitizer_finish_switch_fiber(m_SanitizerState, &previous.m_StackBottom, &previous.m_StackSize);
#endif
}

} // namespace cudaseg::emulator::detail
