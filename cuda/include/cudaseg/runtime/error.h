// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdexcept>
#include <string>

namespace cudaseg
{
enum class ErrorKind
{
  InvalidInput, ///< A parameter or an image that the caller must change.
  Backend,      ///< CUDA is unavailable, or a CUDA call failed.
  OutOfDeviceMemory,
  OutOfHostMemory,
  Storage ///< Scratch data could not be written or read.
};

/** Every failure of the engine. The message is one line. */
class Error : public std::runtime_error
{
public:
  Error(ErrorKind kind, const std::string & message)
    : std::runtime_error(message)
    , m_Kind(kind)
  {}

  ErrorKind
  Kind() const
  {
    return m_Kind;
  }

  /** Whether the GPU is the cause, so that the same job may succeed on the CPU. */
  bool
  IsOfTheGpu() const
  {
    return m_Kind == ErrorKind::Backend || m_Kind == ErrorKind::OutOfDeviceMemory;
  }

private:
  ErrorKind m_Kind;
};

/** Thrown when the progress callback asks to stop. */
class Cancelled : public std::runtime_error
{
public:
  Cancelled()
    : std::runtime_error("cancelled")
  {}
};
} // namespace cudaseg
