// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <filesystem>
#include <mutex>

namespace cudaseg::app
{

/** A private folder that is removed with its contents on destruction, and on SIGINT, SIGTERM or SIGHUP. */
class ScratchFolder
{
public:
  /** Throws std::system_error if `parent` cannot take a new folder. */
  explicit ScratchFolder(const std::filesystem::path & parent);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &
  operator=(const ScratchFolder &) = delete;

  const std::filesystem::path &
  Path() const
  {
    return m_Path;
  }

private:
  std::filesystem::path m_Path;
};

/** Makes those signals remove every ScratchFolder before they end the program. Call once, at start-up. */
void
CleanUpOnSignals();

/** Removes every ScratchFolder and ends the program. A signal handler may call it. */
[[noreturn]] void
CleanUpAndExit(int status);

/** Signals wait for as long as the result lives. */
std::unique_lock<std::mutex>
DeferSignals();

} // namespace cudaseg::app
