// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"

#include <array>
#include <csignal>
#include <mutex>
#include <string>

namespace cudaseg::app
{

/** Fences a call into a third-party codec. While it lives, whatever the codec prints is captured instead of shown, and
 * if the codec aborts or faults (GDCM does on some damaged files, HDF5 on a full disk) the program ends with a one-line
 * error. Guards do not nest, and those of different threads take turns, which HDF5 needs anyway. */
class LibraryGuard
{
public:
  LibraryGuard(const std::string & crashMessage, int crashStatus);

  /** Guards a decoder of the file `input`. */
  explicit LibraryGuard(const std::filesystem::path & input);

  /** Guards an encoder. */
  explicit LibraryGuard(const OutputFile & file);

  ~LibraryGuard();
  LibraryGuard(const LibraryGuard &) = delete;
  LibraryGuard &
  operator=(const LibraryGuard &) = delete;

  /** What has been printed so far, as one line. Some codecs report damage in no other way. */
  std::string
  Printed();

private:
  static constexpr std::size_t FaultCount = 4;

  std::lock_guard<std::mutex>              m_Turn;
  std::array<int, 2>                       m_Pipe{};
  std::array<int, 2>                       m_SavedDescriptors{};
  std::array<struct sigaction, FaultCount> m_SavedActions{};
  std::string                              m_CrashLine;
  std::string                              m_Printed;
};

} // namespace cudaseg::app
