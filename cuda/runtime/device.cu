// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/device.h"

#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/error.h"
#include "runtime/platform/platform.h"

#include <cuda_runtime.h>
#if __has_include(<nvtx3/nvToolsExt.h>) // It is a separate package of the toolkit.
#  include <nvtx3/nvToolsExt.h>
#  define CUDASEG_NVTX(call) call
#else
#  define CUDASEG_NVTX(call)
#endif

#include <atomic>

namespace cudaseg
{
namespace
{
std::atomic<bool> g_Started{ false };
std::atomic<bool> g_Forked{ false };

/** Asking for its attributes tells whether this build has code for a device. */
__global__ void
ProbeKernel()
{}

std::string
Describe(cudaError_t code)
{
  cudaGetLastError(); // Otherwise the caller's next check would find our error.
  return std::string(cudaGetErrorString(code)) + " (" + cudaGetErrorName(code) + ")";
}

CudaStatus
CompiledStatus(std::string unavailableReason)
{
  CudaStatus status;
  status.compiled = true;
  status.unavailableReason = std::move(unavailableReason);
  return status;
}

CudaStatus
Probe()
{
  int               count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (code == cudaErrorInsufficientDriver)
  {
    return CompiledStatus("no NVIDIA driver that is new enough is installed: " + Describe(code));
  }
  if (code != cudaSuccess || count == 0)
  {
    return CompiledStatus(Describe(code == cudaSuccess ? cudaErrorNoDevice : code));
  }
  platform::OnFork(nullptr, nullptr, [] { g_Forked = true; });

  CudaStatus status = CompiledStatus("");
  for (int index = 0; index < count; ++index)
  {
    cudaDeviceProp properties{};
    if (const cudaError_t failure = cudaGetDeviceProperties(&properties, index); failure != cudaSuccess)
    {
      return CompiledStatus(Describe(failure));
    }
    status.devices.push_back({ index, properties.name, properties.major, properties.minor, properties.totalGlobalMem });
  }
  status.emulated = status.devices.front().name == "CUDA emulator";
  return status;
}

/** For calls made while cleaning up, which have nobody to report to. A broken device fails the next checked call. */
void
Forget(cudaError_t code)
{
  if (code != cudaSuccess)
  {
    cudaGetLastError();
  }
}

void *
NullIfExhausted(cudaError_t code, void * data, const char * what)
{
  if (code == cudaErrorMemoryAllocation)
  {
    Forget(code);
    return nullptr;
  }
  device::Check(code, what);
  return data;
}
} // namespace

const CudaStatus &
GetCudaStatus()
{
  static const CudaStatus status = Probe();
  if (g_Forked)
  {
    static const CudaStatus forked =
      CompiledStatus("this process was forked after CUDA had started; spawn it instead, or fork earlier");
    return forked;
  }
  return status;
}

namespace device
{
void
Check(int code, const char * what)
{
  if (code != cudaSuccess)
  {
    throw Error(code == cudaErrorMemoryAllocation ? ErrorKind::OutOfDeviceMemory : ErrorKind::Backend,
                std::string("CUDA failed in ") + what + ": " + Describe(static_cast<cudaError_t>(code)));
  }
}

std::string
WhyUnusable(int index)
{
  const CudaStatus & status = GetCudaStatus();
  if (status.devices.empty())
  {
    return status.unavailableReason;
  }
  if (index < -1 || index >= static_cast<int>(status.devices.size()))
  {
    return "there is no device " + std::to_string(index) + "; this machine has " +
           std::to_string(status.devices.size());
  }
  try
  {
    const Scope        scope(index < 0 ? Current() : index);
    cudaFuncAttributes attributes{};
    Check(cudaFuncGetAttributes(&attributes, ProbeKernel), "loading this build's kernels");
    g_Started = true;
  }
  catch (const Error & error)
  {
    return error.what();
  }
  return {};
}

bool
HasStarted() noexcept
{
  return g_Started;
}

bool
LostToFork() noexcept
{
  return g_Forked;
}

int
Current()
{
  int index = 0;
  Check(cudaGetDevice(&index), "cudaGetDevice");
  return index;
}

Scope::Scope(int index)
  : m_Previous(Current())
{
  if (index != m_Previous)
  {
    Check(cudaSetDevice(index), "cudaSetDevice");
  }
}

Scope::~Scope()
{
  int now = m_Previous;
  Forget(cudaGetDevice(&now));
  if (now != m_Previous)
  {
    Forget(cudaSetDevice(m_Previous));
  }
}

NamedRange::NamedRange([[maybe_unused]] const char * name) noexcept
{
  CUDASEG_NVTX(nvtxRangePushA(name));
}

NamedRange::~NamedRange()
{
  CUDASEG_NVTX(nvtxRangePop());
}

void *
Allocate(size_t bytes)
{
  void *            data = nullptr;
  const cudaError_t code = cudaMalloc(&data, bytes);
  return NullIfExhausted(code, data, "cudaMalloc");
}

void *
AllocatePinned(size_t bytes)
{
  void *            data = nullptr;
  const cudaError_t code = cudaHostAlloc(&data, bytes, cudaHostAllocPortable);
  return NullIfExhausted(code, data, "cudaHostAlloc");
}

void
Free(void * data, int index) noexcept
{
  if (g_Forked)
  {
    return;
  }
  try
  {
    const Scope scope(index);
    Forget(cudaFree(data));
  }
  catch (const Error &) // NOLINT(bugprone-empty-catch): the device is gone, as at exit, and its memory with it.
  {}
}

void
FreePinned(void * data) noexcept
{
  if (!g_Forked)
  {
    Forget(cudaFreeHost(data));
  }
}

size_t
FreeBytes()
{
  size_t free = 0;
  size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

int
OwnerOf(const void * data)
{
  cudaPointerAttributes attributes{};
  Check(cudaPointerGetAttributes(&attributes, data), "cudaPointerGetAttributes");
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged)
  {
    throw Error(ErrorKind::InvalidInput, "the pointer to import is not device memory");
  }
  return attributes.device;
}

Stream
CreateStream()
{
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return stream;
}

void
DestroyStream(Stream stream) noexcept
{
  Forget(cudaStreamDestroy(static_cast<cudaStream_t>(stream)));
}

void
Synchronize(Stream stream)
{
  Check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "queued work");
}

void
Drain(Stream stream) noexcept
{
  Forget(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
}

void
SynchronizeAllStreams()
{
  Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

Event
CreateEvent()
{
  cudaEvent_t event = nullptr;
  Check(cudaEventCreate(&event), "cudaEventCreate");
  return event;
}

void
DestroyEvent(Event event) noexcept
{
  Forget(cudaEventDestroy(static_cast<cudaEvent_t>(event)));
}

void
Record(Event event, Stream stream)
{
  Check(cudaEventRecord(static_cast<cudaEvent_t>(event), static_cast<cudaStream_t>(stream)), "cudaEventRecord");
}

void
Wait(Event event)
{
  Check(cudaEventSynchronize(static_cast<cudaEvent_t>(event)), "queued work");
}

double
SecondsBetween(Event first, Event second)
{
  float milliseconds = 0;
  Check(cudaEventElapsedTime(&milliseconds, static_cast<cudaEvent_t>(first), static_cast<cudaEvent_t>(second)),
        "cudaEventElapsedTime");
  return milliseconds / 1000.0;
}

void
CopyAsync(void * to, const void * from, size_t bytes, Direction direction, Stream stream)
{
  const cudaMemcpyKind kind = direction == Direction::ToDevice ? cudaMemcpyHostToDevice
                              : direction == Direction::ToHost ? cudaMemcpyDeviceToHost
                                                               : cudaMemcpyDeviceToDevice;
  Check(cudaMemcpyAsync(to, from, bytes, kind, static_cast<cudaStream_t>(stream)), "cudaMemcpyAsync");
}

void
FillAsync(void * data, int byte, size_t bytes, Stream stream)
{
  Check(cudaMemsetAsync(data, byte, bytes, static_cast<cudaStream_t>(stream)), "cudaMemsetAsync");
}
} // namespace device
} // namespace cudaseg
