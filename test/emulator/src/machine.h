// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "address_space.h"
#include "emulated/runtime_api.h"
#include "emulator.h"
#include "random.h"
#include "settings.h"
#include "streams.h"

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace cudaseg::emulator::detail
{

/** What CUDA keeps for each host thread. */
struct HostThread
{
  int         m_Device = 0;
  cudaError_t m_LastError = cudaSuccess;
};

HostThread &
ThisThread();

struct InjectedFailure
{
  bool        m_Armed = false;
  bool        m_Fired = false;
  Operation   m_Operation = Operation::Allocation;
  std::size_t m_CallsLeft = 0;

  /** Counts a call and says whether it is the one to fail. */
  bool
  Strikes(Operation operation)
  {
    if (!m_Armed || operation != m_Operation || m_CallsLeft-- > 0)
    {
      return false;
    }
    m_Armed = false;
    m_Fired = true;
    return true;
  }
};

/** The state of the process, under one lock. The emulator starts no thread: queued work runs, with the lock held, on
 * the host thread that waits for it. */
struct Machine
{
  std::mutex                                    m_Mutex;
  Settings                                      m_Settings = Settings::FromEnvironment();
  Random                                        m_Random{ m_Settings.m_Seed };
  AddressSpace                                  m_Memory;
  Streams                                       m_Streams{ m_Memory };
  std::map<cudaEvent_t, std::unique_ptr<Event>> m_Events;
  InjectedFailure                               m_Failure;
  cudaError_t                                   m_StickyError = cudaSuccess;
  bool                                          m_Started = false;

  static Machine &
  Instance();

  /** Why no call can succeed, if so. */
  [[nodiscard]] cudaError_t
  Status() const;

  [[nodiscard]] bool
  HasDevice(int device) const
  {
    return device >= 0 && device < m_Settings.m_DeviceCount;
  }

  Stream *
  FindStream(cudaStream_t handle)
  {
    return m_Streams.Find(handle, ThisThread().m_Device);
  }

  /** Queues work that is skipped if an earlier kernel has failed by the time it is due. */
  void
  Enqueue(Stream & stream, std::function<void()> work);

  /** Names a fault in the code under test on stderr, with the seed that reproduces it. */
  void
  Report(const std::string & fault) const;
};

template <typename Body>
auto
WithMachine(Body body)
{
  Machine &                         machine = Machine::Instance();
  const std::lock_guard<std::mutex> lock(machine.m_Mutex);
  return body(machine);
}

/** An API call that does its work even in a failed state, so that clean-up after a planted fault leaks nothing. */
template <typename Body>
cudaError_t
CleanUpCall(Body body)
{
  const cudaError_t error = WithMachine([&body](Machine & machine) {
    machine.m_Started = machine.m_Started || machine.Status() == cudaSuccess;
    const cudaError_t own = body(machine);
    return machine.Status() != cudaSuccess ? machine.Status() : own;
  });
  if (error != cudaSuccess && error != cudaErrorNotReady)
  {
    ThisThread().m_LastError = error;
  }
  return error;
}

template <typename Body>
cudaError_t
ApiCall(Body body)
{
  return CleanUpCall(
    [&body](Machine & machine) { return machine.Status() != cudaSuccess ? machine.Status() : body(machine); });
}

} // namespace cudaseg::emulator::detail
