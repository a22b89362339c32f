// SPDX-License-Identifier: Apache-2.0
#pragma once

// The part of the CUDA runtime API that the emulator provides, with CUDA's names and values.

#include <cstddef>

#define CUDART_VERSION 13000

enum cudaError
{
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorCudartUnloading = 4,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidMemcpyDirection = 21,
  cudaErrorInsufficientDriver = 35,
  cudaErrorInvalidDeviceFunction = 98,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorLaunchOutOfResources = 701,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorUnknown = 999
};
using cudaError_t = cudaError;

enum cudaMemcpyKind
{
  cudaMemcpyHostToHost = 0,
  cudaMemcpyHostToDevice = 1,
  cudaMemcpyDeviceToHost = 2,
  cudaMemcpyDeviceToDevice = 3,
  cudaMemcpyDefault = 4
};

enum cudaMemoryType
{
  cudaMemoryTypeUnregistered = 0,
  cudaMemoryTypeHost = 1,
  cudaMemoryTypeDevice = 2,
  cudaMemoryTypeManaged = 3
};

enum cudaDeviceAttr
{
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxSharedMemoryPerBlock = 8,
  cudaDevAttrWarpSize = 10,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76
};

inline constexpr unsigned cudaStreamDefault = 0;
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventDefault = 0;
inline constexpr unsigned cudaEventBlockingSync = 1;
inline constexpr unsigned cudaEventDisableTiming = 2;
inline constexpr unsigned cudaHostAllocDefault = 0;
inline constexpr unsigned cudaHostAllocPortable = 1;

using cudaStream_t = struct CUstream_st *;
using cudaEvent_t = struct CUevent_st *;

struct cudaDeviceProp
{
  char        name[256];
  std::size_t totalGlobalMem;
  int         major;
  int         minor;
  int         multiProcessorCount;
};

struct cudaPointerAttributes
{
  cudaMemoryType type;
  int            device;
  void *         devicePointer;
  void *         hostPointer;
};

struct cudaFuncAttributes
{
  int maxThreadsPerBlock;
  int binaryVersion;
  int ptxVersion;
};

cudaError_t
cudaGetLastError();
cudaError_t
cudaPeekAtLastError();
const char *
cudaGetErrorName(cudaError_t error);
const char *
cudaGetErrorString(cudaError_t error);

cudaError_t
cudaDriverGetVersion(int * version);
cudaError_t
cudaRuntimeGetVersion(int * version);
cudaError_t
cudaGetDeviceCount(int * count);
cudaError_t
cudaGetDevice(int * device);
cudaError_t
cudaSetDevice(int device);
cudaError_t
cudaGetDeviceProperties(cudaDeviceProp * properties, int device);
cudaError_t
cudaDeviceGetAttribute(int * value, cudaDeviceAttr attribute, int device);
cudaError_t
cudaFuncGetAttributes(cudaFuncAttributes * attributes, const void * kernel);
cudaError_t
cudaDeviceSynchronize();

cudaError_t
cudaMemGetInfo(std::size_t * freeBytes, std::size_t * totalBytes);
cudaError_t
cudaMalloc(void ** pointer, std::size_t bytes);
cudaError_t
cudaFree(void * pointer);
cudaError_t
cudaMallocHost(void ** pointer, std::size_t bytes);
cudaError_t
cudaHostAlloc(void ** pointer, std::size_t bytes, unsigned flags);
cudaError_t
cudaFreeHost(void * pointer);
cudaError_t
cudaPointerGetAttributes(cudaPointerAttributes * attributes, const void * pointer);
cudaError_t
cudaMemcpy(void * target, const void * source, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t
cudaMemcpyAsync(void *         target,
                const void *   source,
                std::size_t    bytes,
                cudaMemcpyKind kind,
                cudaStream_t   stream = nullptr);
cudaError_t
cudaMemset(void * target, int value, std::size_t bytes);
cudaError_t
cudaMemsetAsync(void * target, int value, std::size_t bytes, cudaStream_t stream = nullptr);

cudaError_t
cudaStreamCreate(cudaStream_t * stream);
cudaError_t
cudaStreamCreateWithFlags(cudaStream_t * stream, unsigned flags);
cudaError_t
cudaStreamDestroy(cudaStream_t stream);
cudaError_t
cudaStreamSynchronize(cudaStream_t stream);
cudaError_t
cudaStreamQuery(cudaStream_t stream);
cudaError_t
cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0);

cudaError_t
cudaEventCreate(cudaEvent_t * event);
cudaError_t
cudaEventCreateWithFlags(cudaEvent_t * event, unsigned flags);
cudaError_t
cudaEventDestroy(cudaEvent_t event);
cudaError_t
cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr);
cudaError_t
cudaEventSynchronize(cudaEvent_t event);
cudaError_t
cudaEventElapsedTime(float * milliseconds, cudaEvent_t start, cudaEvent_t end);

template <typename T>
cudaError_t
cudaMalloc(T ** pointer, std::size_t bytes)
{
  return cudaMalloc(reinterpret_cast<void **>(pointer), bytes);
}

template <typename T>
cudaError_t
cudaHostAlloc(T ** pointer, std::size_t bytes, unsigned flags)
{
  return cudaHostAlloc(reinterpret_cast<void **>(pointer), bytes, flags);
}

template <typename T>
cudaError_t
cudaMallocHost(T ** pointer, std::size_t bytes)
{
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

template <typename T>
cudaError_t
cudaFuncGetAttributes(cudaFuncAttributes * attributes, T * kernel)
{
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void *>(kernel));
}
