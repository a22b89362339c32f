// SPDX-License-Identifier: Apache-2.0
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"

#include "filters/relabel/sequence.h"
#include "runtime/thrust.cuh"

#include <thrust/sort.h>

namespace cudaseg::relabel
{
namespace
{
constexpr int Threads = 256;
constexpr int VoxelsPerBlock = 32 * Threads;
constexpr int CacheBits = 10;

LaunchShape
BlocksFor(int64_t count)
{
  return { dim3(static_cast<unsigned>(std::max<int64_t>(DivideUp(count, VoxelsPerBlock), 1))), dim3(Threads) };
}

/** Calls `function(i)` for this thread's share of its block's voxels. */
template <typename TFunction>
__device__ void
ForOwnVoxels(int64_t count, const TFunction & function)
{
  const int64_t first = static_cast<int64_t>(blockIdx.x) * VoxelsPerBlock;
  for (int64_t i = first + threadIdx.x; i < first + VoxelsPerBlock && i < count; i += Threads)
  {
    function(i);
  }
}

/** `totals` is the largest label and the number of runs. */
template <typename T>
__global__ void
ExtentKernel(const T * labels, int64_t count, unsigned long long * totals)
{
  unsigned long long largest = 0;
  unsigned           runs = 0;
  ForOwnVoxels(count, [&](int64_t i) {
    largest = labels[i] > largest ? labels[i] : largest;
    runs += labels[i] != 0 && (i == 0 || labels[i] != labels[i - 1]) ? 1 : 0;
  });
  for (int step = WarpSize / 2; step > 0; step /= 2)
  {
    const unsigned long long other = __shfl_xor_sync(FullWarp, largest, step);
    largest = other > largest ? other : largest;
    runs += __shfl_xor_sync(FullWarp, runs, step);
  }
  if (threadIdx.x % WarpSize == 0 && largest > 0)
  {
    atomicMax(totals, largest);
    atomicAdd(totals + 1, static_cast<unsigned long long>(runs));
  }
}

/** A thread sums while its label stays the same, and a block in a cache, so that a large object's slot is seldom hit.
 */
template <typename T>
__global__ void
CountKernel(const T * labels, int64_t count, LabelSlots table)
{
  __shared__ uint64_t cachedLabels[1 << CacheBits];
  __shared__ uint32_t cachedCounts[1 << CacheBits];
  for (unsigned i = threadIdx.x; i < 1U << CacheBits; i += Threads)
  {
    cachedLabels[i] = 0;
    cachedCounts[i] = 0;
  }
  __syncthreads();

  uint64_t   label = 0;
  uint32_t   voxels = 0;
  const auto flush = [&] {
    if (label == 0)
    {
      return;
    }
    const uint64_t entry = Hash(label) >> (64 - CacheBits);
    uint64_t       owner = Atomic<Gpu>::Load(cachedLabels + entry);
    owner = owner != 0 ? owner : Atomic<Gpu>::CompareAndSwap(cachedLabels + entry, uint64_t{}, label);
    if (owner == 0 || owner == label)
    {
      Atomic<Gpu>::Add(cachedCounts + entry, voxels);
    }
    else
    {
      table.Add<Gpu>(label, voxels);
    }
  };
  ForOwnVoxels(count, [&](int64_t i) {
    const T next = labels[i];
    if (next != 0 && next != label)
    {
      flush();
      label = next;
      voxels = 0;
    }
    voxels += next != 0 ? 1 : 0;
  });
  flush();
  __syncthreads();

  for (unsigned i = threadIdx.x; i < 1U << CacheBits; i += Threads)
  {
    if (cachedLabels[i] != 0)
    {
      table.Add<Gpu>(cachedLabels[i], cachedCounts[i]);
    }
  }
}

template <typename TInput, typename TOutput>
void
LookUp(Gpu gpu, const TInput * labels, TOutput * output, int64_t count, const LabelSlots & table)
{
  ForEach(gpu, "relabel: write", count, [=] CUDASEG_LAMBDA(int64_t i) {
    output[i] = static_cast<TOutput>(table[labels[i]]);
  });
}
} // namespace

LabelExtent
FindExtent(Gpu gpu, ConstPixels labels, int64_t count)
{
  Buffer<unsigned long long> totals(gpu.context, 2);
  totals.Zero();
  labels.Visit(LabelTypes{}, [&](const auto * data) {
    Launch(gpu, "relabel: extent", ExtentKernel<Pointee<decltype(data)>>, BlocksFor(count), data, count, totals.Data());
  });
  unsigned long long found[2] = {};
  gpu.context.CopyOut(found, totals.Data(), sizeof(found));
  return { found[0], found[1] };
}

void
CountVoxels(Gpu gpu, ConstPixels labels, int64_t count, const LabelSlots & table)
{
  labels.Visit(LabelTypes{}, [&](const auto * data) {
    Launch(gpu, "relabel: count voxels", CountKernel<Pointee<decltype(data)>>, BlocksFor(count), data, count, table);
  });
}

void
StableSort(Gpu gpu, uint64_t * keys, uint64_t * items, int64_t count)
{
  WithThrust(
    gpu, "relabel: sort", [&](const auto & policy) { thrust::stable_sort_by_key(policy, keys, keys + count, items); });
}

Relabelling::Objects
Measure(Gpu gpu, ConstPixels labels, int64_t count, const RelabelOptions & options)
{
  return MeasurePhases(gpu, labels, count, options);
}

void
Write(Gpu gpu, ConstPixels labels, Pixels output, int64_t count, const LabelSlots & table)
{
  labels.Visit(LabelTypes{}, [&](const auto * from) {
    output.Visit(LabelTypes{}, [&](auto * to) { LookUp(gpu, from, to, count, table); });
  });
}
} // namespace cudaseg::relabel
