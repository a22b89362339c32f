// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>

#include <cstddef>

namespace cudaseg::emulator::detail
{

/** A stack and a place to resume, known to the sanitizers.
 *
 * It uses Boost.Context's bare switch. boost::context::fiber annotates only its ucontext variant, which makes a
 * system call at each switch, and cannot drop a fibre without unwinding the kernel that is stuck in it. */
class Fibre
{
public:
  /** Stands for the calling host thread. */
  Fibre();

  /** `entry` starts at the first switch to this fibre, with its accesses hidden, and never returns. */
  explicit Fibre(void (*entry)());

  /** Runs no destructor on the fibre's stack. The fibre must have been left with its accesses hidden. */
  ~Fibre();

  Fibre(const Fibre &) = delete;
  Fibre &
  operator=(const Fibre &) = delete;

  /** Suspends this fibre, which must be the running one. The switch orders nothing for ThreadSanitizer. */
  void
  SwitchTo(Fibre & next);

private:
  static void
  Start(boost::context::detail::transfer_t transfer);

  void
  Arrive(boost::context::detail::transfer_t transfer);

  void (*m_Entry)() = nullptr;
  boost::context::stack_context      m_Stack;
  boost::context::detail::fcontext_t m_Context = nullptr;
  Fibre *                            m_Next = nullptr;

  [[maybe_unused]] const void * m_StackBottom = nullptr;
  [[maybe_unused]] std::size_t  m_StackSize = 0;
  [[maybe_unused]] void *       m_SanitizerState = nullptr;
};

} // namespace cudaseg::emulator::detail
