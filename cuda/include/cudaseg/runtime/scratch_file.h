// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <system_error>

namespace cudaseg
{
/** A private file that vanishes however the process ends. On Linux it has no name. Any thread may use it.
 * What was never written takes no disk and reads as zeros. Failures are ErrorKind::Storage. */
class ScratchFile
{
public:
  /** The path is UTF-8. "" means TMPDIR, or else /var/tmp, which unlike /tmp is seldom held in memory. On Windows it
   * means the user's folder for temporary files. */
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
  /** Throws if there is an error. */
  void
  Check(const char * verb, std::error_code error) const;

  std::string m_Directory;
  int         m_Descriptor = -1;
};
} // namespace cudaseg
