// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/device.h"
#include "cudaseg/runtime/pool.h"
#include "cudaseg/runtime/workload.h"

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace cudaseg
{
struct KernelTime
{
  int    launches = 0;
  double seconds = 0;
};

struct ContextOptions
{
  Backend backend = Backend::Auto;
  int     threads = 0; ///< 0: one for each processor.
  int     device = -1; ///< -1: the calling thread's current device.

  /** Called on the caller's thread with a rising fraction. Returning false makes the engine throw Cancelled. */
  std::function<bool(double)> progress = {};

  /** If set, every launch is waited for, and timed into here under its kernel's name. */
  std::map<std::string, KernelTime> * kernelTimes = nullptr;

  /** The size of the job, by which Auto chooses. Without it, Auto takes any GPU that works. */
  std::optional<Workload> work = std::nullopt;
};

/** Where one piece of work runs: a team of threads, or a stream on a device. For use by one thread, on its stack.
 *
 * Engine functions take pointers into the context's memory (the host's or the device's), and may return while their
 * device work is still queued. */
class Context
{
public:
  /** Chooses the back end if that is Auto. Throws if Cuda is asked for and is not available. */
  explicit Context(ContextOptions options = {});
  ~Context();
  Context(const Context &) = delete;
  Context &
  operator=(const Context &) = delete;

  bool
  OnDevice() const
  {
    return m_Place != HostPlace;
  }
  Backend
  GetBackend() const
  {
    return OnDevice() ? Backend::Cuda : Backend::Cpu;
  }

  /** Why Auto took the CPU; otherwise empty. */
  const std::string &
  Note() const
  {
    return m_Note;
  }

  int
  Threads() const
  {
    return m_Options.threads;
  }
  Place
  GetPlace() const
  {
    return m_Place;
  }
  device::Stream
  Stream() const
  {
    return m_Stream;
  }

  /** Waits for queued work, and throws if any of it failed. */
  void
  Synchronize();

  /** Ends the phase before, and starts one that ends at `end` of the whole. May throw Cancelled. */
  void
  BeginPhase(double end);

  double
  PhaseEnd() const
  {
    return m_PhaseEnd;
  }

  /** Reports a fraction of the current phase, at most about 50 times a second. May throw Cancelled. */
  void
  Tick(double fractionOfPhase = 0);

  /** Copy and Fill work within the context's memory. */
  void
  Copy(void * to, const void * from, size_t bytes);
  void
  Fill(void * data, int byte, size_t bytes);

  /** These two move small tables from and to host memory. The host's side may be used as soon as they return. CopyOut
   * waits for the queued work, and CopyIn does so only for a large table. */
  void
  CopyIn(void * to, const void * host, size_t bytes);
  void
  CopyOut(void * host, const void * from, size_t bytes);

  template <typename T>
  T
  Read(const T * from)
  {
    T value{};
    this->CopyOut(&value, from, sizeof(T));
    return value;
  }

  /** Runs `enqueue`, which puts one kernel on the stream; counts it, and times it if asked to. */
  void
  Enqueue(const char * name, const std::function<void()> & enqueue);

private:
  void
  Report(double fraction);

  ContextOptions               m_Options;
  std::string                  m_Note;
  Place                        m_Place = HostPlace;
  std::optional<device::Scope> m_DeviceScope;
  device::Stream               m_Stream = nullptr;
  Block                        m_Tables; ///< Pinned memory, in which small tables wait for their queued copies.
  size_t                       m_TableBytes = 0;

  double                                m_PhaseBegin = 0;
  double                                m_PhaseEnd = 0;
  double                                m_Reported = 0;
  std::chrono::steady_clock::time_point m_ReportedAt = std::chrono::steady_clock::now();
};
} // namespace cudaseg
