// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace cudaseg
{
/** A private file without a name, so that it vanishes however the process ends. Any thread may use it.
 * What was never written takes no disk and reads as zeros. Failures are ErrorKind::Storage. */
class ScratchFile
{
public:
  /** "" means TMPDIR, or else /var/tmp, which unlike /tmp is seldom held in memory. */
  explicit ScratchFile(const std::string & directory);
  ~ScratchFile();
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &
  operator=(const ScratchFile &) = delete;

  void
  Write(uint64_t offset, const void * data, size_t bytes) const;
  void
  Read(uint64_t offset, void * data, size_t bytes) const;

  /** Asks the operating system to start reading a range ahead of time. */
  void
  WillRead(uint64_t offset, size_t bytes) const;

private:
  [[noreturn]] void
  Fail(const char * verb, int code) const;

  std::string m_Directory;
  int         m_Descriptor = -1;
};
} // namespace cudaseg
