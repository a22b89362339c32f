// SPDX-License-Identifier: Apache-2.0

#include "device_limits.h"
#include "emulated/launch.h"
#include "machine.h"
#include "scheduler.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace cudaseg::emulator::detail
{
namespace
{

bool
Within(dim3 size, dim3 limit)
{
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

bool
IsLegal(dim3 grid, dim3 block)
{
  return Within(grid, { limits::GridDimX, limits::GridDimYZ, limits::GridDimYZ }) &&
         Within(block, { limits::ThreadsPerBlock, limits::ThreadsPerBlock, limits::BlockDimZ }) &&
         block.x * block.y * block.z <= limits::ThreadsPerBlock;
}

/** A struct's layout is unknown, so a word counts as a pointer only if it is the address of a resident page in the
 * range where Linux puts heaps, stacks and position-independent code. Sizes and the sanitizers' shadow memory lie
 * below that range, and the bits of any normal double above it. */
bool
PointsToHostMemory(std::uintptr_t word)
{
  constexpr std::uintptr_t Lowest = std::uintptr_t{ 1 } << 46;
  constexpr std::uintptr_t Highest = std::uintptr_t{ 1 } << 48;
  if (word < Lowest || word >= Highest)
  {
    return false;
  }
  const auto    pageBytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  unsigned char state = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the question is whether this integer is an address.
  return mincore(reinterpret_cast<void *>(word - word % pageBytes), 1, &state) == 0 && (state & 1) != 0;
}

class ArgumentCheck final : public ArgumentInspector
{
public:
  ArgumentCheck(const AddressSpace & memory, int device)
    : m_Memory(memory)
    , m_Device(device)
  {}

  void
  Inspect(const void * bytes, std::size_t size) override
  {
    ++m_Arguments;
    m_Bytes += size;
    for (std::size_t offset = 0; bytes != nullptr && offset < size && m_Fault.empty(); offset += sizeof(void *))
    {
      std::uintptr_t word = 0;
      std::memcpy(&word, static_cast<const std::byte *>(bytes) + offset, sizeof(word));
      if (const char * what = Unreachable(word))
      {
        m_Fault =
          "kernel argument " + std::to_string(m_Arguments) + " holds " + what + " at byte " + std::to_string(offset);
      }
    }
  }

  [[nodiscard]] const std::string &
  Fault() const
  {
    return m_Fault;
  }

  [[nodiscard]] std::size_t
  Bytes() const
  {
    return m_Bytes;
  }

private:
  [[nodiscard]] const char *
  Unreachable(std::uintptr_t word) const
  {
    if (const Allocation * allocation = m_Memory.Find(word))
    {
      const bool reachable = allocation->m_Device == m_Device || allocation->m_Device == Allocation::Pinned;
      return reachable ? nullptr : "a pointer to another device's memory";
    }
    return PointsToHostMemory(word) ? "a host pointer" : nullptr;
  }

  const AddressSpace & m_Memory;
  int                  m_Device;
  unsigned             m_Arguments = 0;
  std::size_t          m_Bytes = 0;
  std::string          m_Fault;
};

} // namespace

cudaError_t
Launch(const cudaLaunchConfig_t * config, KernelCall * call)
{
  const std::shared_ptr<const KernelCall> owned(call);
  return ApiCall([&](Machine & machine) {
    if (config == nullptr || config->dynamicSmemBytes > limits::SharedBytes)
    {
      return cudaErrorInvalidValue;
    }
    if (config->numAttrs != 0)
    {
      return cudaErrorNotSupported;
    }
    if (!IsLegal(config->gridDim, config->blockDim))
    {
      return cudaErrorInvalidConfiguration;
    }
    Stream * stream = machine.FindStream(config->stream);
    if (stream == nullptr || stream->m_Device != ThisThread().m_Device)
    {
      return cudaErrorInvalidResourceHandle;
    }
    ArgumentCheck arguments(machine.m_Memory, stream->m_Device);
    owned->ShowArguments(arguments);
    if (arguments.Bytes() > limits::ArgumentBytes)
    {
      return cudaErrorInvalidValue;
    }
    if (!arguments.Fault().empty())
    {
      machine.Report(arguments.Fault());
      return cudaErrorIllegalAddress;
    }
    if (machine.m_Failure.Strikes(Operation::Launch))
    {
      return cudaErrorLaunchOutOfResources;
    }
    machine.Enqueue(*stream, [&machine, owned, shape = *config, seed = machine.m_Random.Next()] {
      if (const std::string fault = RunGrid(shape, *owned, seed); !fault.empty())
      {
        machine.Report(fault);
        machine.m_StickyError = cudaErrorLaunchFailure;
      }
    });
    return cudaSuccess;
  });
}

} // namespace cudaseg::emulator::detail
