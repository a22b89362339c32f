// SPDX-License-Identifier: Apache-2.0
#include "io/library_guard.h"

#include "common/console.h"
#include "common/error.h"
#include "common/text.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <system_error>

namespace cudaseg::app
{
namespace
{

constexpr std::array Faults{ SIGABRT, SIGSEGV, SIGBUS, SIGFPE };
constexpr std::array Diverted{ STDOUT_FILENO, STDERR_FILENO };

// The message for a crash is prepared beforehand, because a signal handler may not allocate memory.
struct
{
  std::string_view line;
  int              descriptor;
  int              status;
  pthread_t        thread;
} lastWords;

std::mutex turns;

void
ExitWithLastWords(int number)
{
  if (pthread_equal(pthread_self(), lastWords.thread) == 0) // Another thread has crashed, so it is not the codec.
  {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  [[maybe_unused]] const auto written = write(lastWords.descriptor, lastWords.line.data(), lastWords.line.size());
  CleanUpAndExit(lastWords.status);
}

void
FlushStandardStreams()
{
  std::fflush(nullptr);
  // A codec that fills the pipe leaves the streams in a failed state.
  std::cout.flush().clear();
  std::cerr.clear();
}

} // namespace

LibraryGuard::LibraryGuard(const std::filesystem::path & input)
  : LibraryGuard(DamagedFile(input, "it is truncated or corrupt, and its decoder gave up").what(), ExitBadInput)
{}

LibraryGuard::LibraryGuard(const OutputFile & file)
  : LibraryGuard(WriteFailure(file.name, "its encoder gave up").what(), ExitFailure)
{}

LibraryGuard::LibraryGuard(const std::string & crashMessage, int crashStatus)
  : m_Turn(turns)
  , m_CrashLine("cudaseg: error: " + OneLine(crashMessage) + '\n')
{
  lastWords = { m_CrashLine, ConsoleDescriptor(), crashStatus, pthread_self() };
  if (pipe(m_Pipe.data()) != 0)
  {
    throw std::system_error(errno, std::generic_category(), "cannot open a pipe");
  }
  FlushStandardStreams();
  for (std::size_t i = 0; i < Diverted.size(); ++i)
  {
    // Nothing drains the pipe while the codec runs, so what does not fit must be dropped.
    fcntl(m_Pipe[i], F_SETFL, O_NONBLOCK);
    m_SavedDescriptors[i] = dup(Diverted[i]);
    dup2(m_Pipe[1], Diverted[i]);
  }
  struct sigaction action{};
  action.sa_handler = ExitWithLastWords;
  for (std::size_t i = 0; i < FaultCount; ++i)
  {
    sigaction(Faults[i], &action, &m_SavedActions[i]);
  }
}

LibraryGuard::~LibraryGuard()
{
  for (std::size_t i = 0; i < FaultCount; ++i)
  {
    sigaction(Faults[i], &m_SavedActions[i], nullptr);
  }
  FlushStandardStreams();
  for (std::size_t i = 0; i < Diverted.size(); ++i)
  {
    dup2(m_SavedDescriptors[i], Diverted[i]);
    close(m_SavedDescriptors[i]);
    close(m_Pipe[i]);
  }
}

std::string
LibraryGuard::Printed()
{
  FlushStandardStreams();
  std::array<char, 4096> block;
  for (ssize_t count = 0; (count = read(m_Pipe[0], block.data(), block.size())) > 0;)
  {
    m_Printed.append(block.data(), count);
  }
  return OneLine(m_Printed);
}

} // namespace cudaseg::app
