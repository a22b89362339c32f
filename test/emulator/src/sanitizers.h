// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the emulator tells the sanitizers. Each function is empty in a build without its sanitizer.

#include <cstddef>

#ifdef __SANITIZE_ADDRESS__
#  include <sanitizer/asan_interface.h>

// Instrumented functions read this on entry.
extern "C" int __asan_option_detect_stack_use_after_return;
#endif
#ifdef __SANITIZE_THREAD__
#  include <sanitizer/tsan_interface.h>

// libtsan exports these, but no header declares them.
extern "C" void
AnnotateIgnoreWritesBegin(const char * file, int line);
extern "C" void
AnnotateIgnoreWritesEnd(const char * file, int line);
extern "C" void
AnnotateIgnoreSyncBegin(const char * file, int line);
extern "C" void
AnnotateIgnoreSyncEnd(const char * file, int line);
#endif

namespace cudaseg::emulator::detail
{

#ifdef __SANITIZE_THREAD__
inline constexpr bool DetectingRaces = true;
#else
inline constexpr bool DetectingRaces = false;
#endif

inline void
Forbid([[maybe_unused]] const void * begin, [[maybe_unused]] std::size_t bytes)
{
#ifdef __SANITIZE_ADDRESS__
  __asan_poison_memory_region(begin, bytes);
#endif
}

inline void
Permit([[maybe_unused]] const void * begin, [[maybe_unused]] std::size_t bytes)
{
#ifdef __SANITIZE_ADDRESS__
  __asan_unpoison_memory_region(begin, bytes);
#endif
}

/** Keeps AddressSanitizer from giving every fibre a second stack for finding uses after return. A thousand of them
 * take hundreds of megabytes and most of the time. */
class RealStacksOnly
{
#ifdef __SANITIZE_ADDRESS__
public:
  RealStacksOnly() { __asan_option_detect_stack_use_after_return = 0; }
  ~RealStacksOnly() { __asan_option_detect_stack_use_after_return = m_Before; }

private:
  int m_Before = __asan_option_detect_stack_use_after_return;
#endif
};

/** Hides the running fibre's reads and writes from ThreadSanitizer. The scheduler's bookkeeping passes from fibre to
 * fibre; declaring that as synchronisation would order all device threads and hide their races. */
inline void
HideAccesses()
{
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
#endif
}

inline void
ShowAccesses()
{
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
#endif
}

class HiddenAccesses
{
public:
  HiddenAccesses() { HideAccesses(); }
  ~HiddenAccesses() { ShowAccesses(); }

  HiddenAccesses(const HiddenAccesses &) = delete;
  HiddenAccesses &
  operator=(const HiddenAccesses &) = delete;
};

/** For ThreadSanitizer, whatever came before a Release happens before whatever follows a later Acquire. */
class alignas(8) Ordering
{
public:
  void
  Release()
  {
#ifdef __SANITIZE_THREAD__
    __tsan_release(this);
#endif
  }

  void
  Acquire()
  {
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(this);
#endif
  }
};

} // namespace cudaseg::emulator::detail
