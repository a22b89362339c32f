// SPDX-License-Identifier: Apache-2.0

#include "crash_note.h"

#include <unistd.h>

#include <csignal>
#include <string_view>

namespace cudaseg::emulator::detail
{
namespace
{

const AddressSpace * watched = nullptr;
struct sigaction     previousAction;

std::string_view
Cause(const Allocation & allocation, const void * address)
{
  if (allocation.m_Freed)
  {
    return "CUDA emulator: use of freed device or pinned memory\n";
  }
  return allocation.Holds(address, 1) ? "CUDA emulator: host code touched device memory\n"
                                      : "CUDA emulator: access outside an allocation\n";
}

void
OnSegmentationFault(int signal, siginfo_t * info, void *)
{
  // On return the instruction faults again, now into the handler of a sanitizer or into the default action.
  sigaction(signal, &previousAction, nullptr);
  if (info->si_code <= 0)
  {
    raise(signal); // It was sent, so no instruction will repeat it.
  }
  // No lock: this thread may hold it, and the process is about to end anyway.
  else if (const Allocation * allocation = watched->Find(info->si_addr))
  {
    const std::string_view         cause = Cause(*allocation, info->si_addr);
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, cause.data(), cause.size());
  }
}

} // namespace

void
ExplainCrashesIn(const AddressSpace & memory)
{
  watched = &memory;
  struct sigaction action = {};
  action.sa_sigaction = &OnSegmentationFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previousAction);
}

} // namespace cudaseg::emulator::detail
