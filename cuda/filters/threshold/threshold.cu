// SPDX-License-Identifier: Apache-2.0
#include "filters/threshold/rules.h"

#include "primitives/atomic.cuh"
#include "primitives/order_key.h"
#include "cudaseg/primitives/for_each.cuh"
#include "cudaseg/runtime/buffer.h"

namespace cudaseg::threshold
{
namespace
{
/** A histogram of up to this many bins is counted in each block's shared memory first. */
constexpr int64_t MostSharedBins = 4096;

/** A thread takes this many pixels, so that few results remain to be combined. */
constexpr int64_t PixelsPerThread = 64;

/** keys[0] falls to the least OrderKey, and keys[1] to the complement of the greatest. */
template <typename T>
__global__ void
RangeKernel(const T * pixels, const uint8_t * present, int64_t count, uint64_t * keys)
{
  Range range;
  for (int64_t i = GlobalThread(); i < count; i += GlobalThreads())
  {
    if (const T value = pixels[i]; Counts(value, present, i))
    {
      range.Add(value, value);
    }
  }
  for (int step = WarpSize / 2; step > 0; step /= 2)
  {
    range.Add(__shfl_xor_sync(FullWarp, range.minimum, step), __shfl_xor_sync(FullWarp, range.maximum, step));
  }
  if (threadIdx.x % WarpSize == 0)
  {
    Atomic<Gpu>::Min(keys, OrderKey(range.minimum));
    Atomic<Gpu>::Min(keys + 1, ~OrderKey(range.maximum));
  }
}

template <typename T>
__global__ void
HistogramKernel(const T * pixels, const uint8_t * present, int64_t count, BinOf binOf, uint64_t * counts)
{
  uint32_t *    ofBlock = DynamicShared<uint32_t>();
  const int64_t sharedBins = binOf.count <= MostSharedBins ? binOf.count : 0;
  for (int64_t bin = threadIdx.x; bin < sharedBins; bin += blockDim.x)
  {
    ofBlock[bin] = 0;
  }
  __syncthreads();
  for (int64_t i = GlobalThread(); i < count; i += GlobalThreads())
  {
    const T value = pixels[i];
    if (!Counts(value, present, i))
    {
      continue;
    }
    if (sharedBins > 0)
    {
      Atomic<Gpu>::Add(ofBlock + binOf(value), 1U);
    }
    else
    {
      Atomic<Gpu>::Add(counts + binOf(value), uint64_t{ 1 });
    }
  }
  __syncthreads();
  for (int64_t bin = threadIdx.x; bin < sharedBins; bin += blockDim.x)
  {
    if (ofBlock[bin] != 0)
    {
      Atomic<Gpu>::Add(counts + bin, uint64_t{ ofBlock[bin] });
    }
  }
}

template <typename T>
void
MarkPixels(Gpu gpu, const T * pixels, const uint8_t * present, int64_t count, IsAbove<T> isAbove, uint8_t * output)
{
  ForEach(gpu, "threshold: mark", count, [=] CUDASEG_LAMBDA(int64_t i) {
    output[i] = present == nullptr || present[i] != 0 ? isAbove(pixels[i]) : 0;
  });
}

template <typename T, typename TReal>
void
MarkLocally(Gpu gpu, const T * pixels, const TReal * means, int64_t count, IsAboveMean<TReal> isAbove, uint8_t * output)
{
  ForEach(
    gpu, "threshold: mark locally", count, [=] CUDASEG_LAMBDA(int64_t i) { output[i] = isAbove(pixels[i], means[i]); });
}
} // namespace

void
Mark(Gpu gpu, const LocalComparison & comparison, uint8_t * output)
{
  comparison.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
    using Real = GaussianReal<Pointee<decltype(pixels)>>;
    MarkLocally(gpu, pixels, comparison.means.As<Real>(), comparison.count, IsAboveMean<Real>(comparison), output);
  });
}

Range
FindRange(Gpu gpu, const Part & part)
{
  uint64_t               keys[2];
  const Buffer<uint64_t> onDevice(gpu.context, 2);
  gpu.context.Fill(onDevice.Data(), 0xff, onDevice.Bytes());
  part.pixels.Visit(TypeList<int32_t, uint32_t, float, double>{}, [&](const auto * pixels) {
    const LaunchShape shape = GridFor(DivideUp(part.count, PixelsPerThread));
    const auto        kernel = RangeKernel<Pointee<decltype(pixels)>>;
    Launch(gpu, "threshold: range", kernel, shape, pixels, part.present, part.count, onDevice.Data());
  });
  gpu.context.CopyOut(keys, onDevice.Data(), sizeof(keys));
  return { ValueOfKey(keys[0]), ValueOfKey(~keys[1]) };
}

void
CountBins(Gpu gpu, const Part & part, const Bins & bins, std::vector<uint64_t> & counts)
{
  const Buffer<double>   edges(gpu.context, bins.type.isFloat ? bins.edges : std::vector<double>(1));
  const Buffer<uint64_t> onDevice(gpu.context, counts);
  const BinOf            binOf(bins, edges.Data());
  LaunchShape            shape = GridFor(DivideUp(part.count, PixelsPerThread));
  shape.sharedBytes = bins.count <= MostSharedBins ? bins.count * sizeof(uint32_t) : 0;
  part.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
    const auto kernel = HistogramKernel<Pointee<decltype(pixels)>>;
    Launch(gpu, "threshold: histogram", kernel, shape, pixels, part.present, part.count, binOf, onDevice.Data());
  });
  gpu.context.CopyOut(counts.data(), onDevice.Data(), onDevice.Bytes());
}

void
Mark(Gpu gpu, const Part & part, double threshold, uint8_t * output)
{
  part.pixels.Visit(PixelTypes{}, [&](const auto * pixels) {
    MarkPixels(gpu, pixels, part.present, part.count, IsAbove<Pointee<decltype(pixels)>>(threshold), output);
  });
}
} // namespace cudaseg::threshold
