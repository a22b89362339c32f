// SPDX-License-Identifier: Apache-2.0
#include "common/scratch_folder.h"

#include "common/console.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <set>
#include <thread>

namespace cudaseg::app
{
namespace
{

struct Registry
{
  std::mutex                      mutex;
  std::set<std::filesystem::path> folders;
};

Registry &
TheRegistry()
{
  // It is never destroyed, because a signal may arrive while the program exits.
  static auto * const registry = new Registry;
  return *registry;
}

// A handler may do next to nothing safely, so it only passes the signal's number to an ordinary thread. A
// negative number asks for an exit with that status.
std::array<int, 2> signalPipe;

void
ForwardSignal(int number)
{
  const int                   savedErrno = errno;
  [[maybe_unused]] const auto written = write(signalPipe[1], &number, sizeof number);
  errno = savedErrno;
}

void
Remove(const std::filesystem::path & folder)
{
  // After a signal the main thread is still running, and may add a file between the listing and the removal.
  constexpr int Attempts = 8;
  for (int attempt = 0; attempt < Attempts; ++attempt)
  {
    std::error_code error;
    std::filesystem::remove_all(folder, error);
    if (!error)
    {
      return;
    }
  }
}

void
AwaitSignal()
{
  int number = 0;
  if (read(signalPipe[0], &number, sizeof number) != sizeof number)
  {
    return;
  }
  // The lock is never released, so the main thread can neither publish an output nor report the vanished folder.
  const auto lock = DeferSignals();
  for (const auto & folder : TheRegistry().folders)
  {
    Remove(folder);
  }
  if (number < 0)
  {
    _exit(-number);
  }
  PrintMessage("error", "interrupted");
  // Dying of the signal, rather than exiting, is what tells a shell to stop its loop.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

} // namespace

ScratchFolder::ScratchFolder(const std::filesystem::path & parent)
{
  const auto  lock = DeferSignals();
  std::string name = (parent / ".cudaseg-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
  {
    throw std::system_error(errno, std::generic_category());
  }
  m_Path = name;
  TheRegistry().folders.insert(m_Path);
}

ScratchFolder::~ScratchFolder()
{
  const auto lock = DeferSignals();
  Remove(m_Path);
  TheRegistry().folders.erase(m_Path);
}

void
CleanUpOnSignals()
{
  // A file size limit or a closed pipe then fails the write, which is reported like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);

  if (pipe(signalPipe.data()) != 0)
  {
    throw std::system_error(errno, std::generic_category(), "cannot watch for signals");
  }
  std::thread(AwaitSignal).detach();
  for (const int number : { SIGINT, SIGTERM, SIGHUP })
  {
    // A signal that the parent ignored (nohup) stays ignored.
    if (std::signal(number, ForwardSignal) == SIG_IGN)
    {
      std::signal(number, SIG_IGN);
    }
  }
}

void
CleanUpAndExit(int status)
{
  // The caller may hold a lock that the clean-up needs.
  constexpr unsigned PatienceSeconds = 5;
  ForwardSignal(-status);
  sleep(PatienceSeconds);
  _exit(status);
}

std::unique_lock<std::mutex>
DeferSignals()
{
  return std::unique_lock(TheRegistry().mutex);
}

} // namespace cudaseg::app
