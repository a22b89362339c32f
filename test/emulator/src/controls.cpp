// SPDX-License-Identifier: Apache-2.0

#include "emulator.h"

#include "machine.h"

#include <stdexcept>

namespace cudaseg::emulator
{

using detail::Machine;
using detail::WithMachine;

void
SetSeed(std::uint64_t seed)
{
  WithMachine([seed](Machine & machine) {
    machine.m_Settings.m_Seed = seed;
    machine.m_Random = detail::Random(seed);
  });
}

void
SetDeviceCount(int count)
{
  WithMachine([count](Machine & machine) { machine.m_Settings.m_DeviceCount = count; });
}

void
SetMemorySize(std::size_t bytes)
{
  WithMachine([bytes](Machine & machine) { machine.m_Settings.m_MemoryBytes = bytes; });
}

std::size_t
LiveDeviceBytes()
{
  return WithMachine([](Machine & machine) { return machine.m_Memory.LiveDeviceBytes(); });
}

std::size_t
LivePinnedBytes()
{
  return WithMachine([](Machine & machine) { return machine.m_Memory.LiveBytes(detail::Allocation::Pinned); });
}

void
FailAfter(Operation operation, std::size_t calls)
{
  WithMachine([=](Machine & machine) { machine.m_Failure = { true, false, operation, calls }; });
}

bool
FailureFired()
{
  return WithMachine([](Machine & machine) { return machine.m_Failure.m_Fired; });
}

void
Reset()
{
  WithMachine([](Machine & machine) {
    machine.m_Streams.SynchronizeDevice(detail::Streams::EveryDevice, machine.m_Random);
    machine.m_Settings = detail::Settings::FromEnvironment();
    machine.m_Random = detail::Random(machine.m_Settings.m_Seed);
    machine.m_Failure = {};
    machine.m_StickyError = cudaSuccess;
    machine.m_Started = false;
  });
  detail::ThisThread() = {};
}

DeviceScope::DeviceScope(CUstream_st * stream)
{
  WithMachine([stream](Machine & machine) {
    detail::Stream * found = machine.FindStream(stream);
    if (found == nullptr || found->m_Device != detail::ThisThread().m_Device)
    {
      throw std::invalid_argument("DeviceScope: the stream does not exist on the current device");
    }
    machine.m_Memory.Open();
    machine.Enqueue(*found, [] {}); // Like a launch, it comes after earlier work in the legacy stream.
    machine.m_Streams.Synchronize(*found);
  });
}

DeviceScope::~DeviceScope()
{
  WithMachine([](Machine & machine) { machine.m_Memory.Close(); });
}

} // namespace cudaseg::emulator
