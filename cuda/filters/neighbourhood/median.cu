// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/any_pixels.cuh"
#include "filters/neighbourhood/median.h"
#include "filters/neighbourhood/tiles.cuh"
#include "cudaseg/runtime/buffer.h"

namespace cudaseg::neighbourhood
{
namespace
{
/** Kernels take keys of 32 bits, or of 64 for double. */
struct Job
{
  AnyInput  input;
  AnyOutput output;
  int64_t   firstOutput;
  Window    window;
  Shape     extent;

  template <typename TKey>
  __device__ TKey
  ReadKey(int64_t index) const
  {
    return input.Visit([index](auto * pixels) { return static_cast<TKey>(ToKey(pixels[index])); });
  }

  template <typename TKey>
  __device__ void
  WriteKey(int64_t index, TKey key) const
  {
    output.Visit([key, at = firstOutput + index](auto * pixels) {
      using T = Pointee<decltype(pixels)>;
      pixels[at] = FromKey<T>(static_cast<KeyOf<T>>(key));
    });
  }
};

/** A neighbourhood within a larger array of keys. */
template <typename TKey, typename TIndex>
struct Neighbours
{
  const TKey * first;
  TIndex       rowPitch;
  TIndex       slicePitch;
};

/** For any box: halves the range of keys that holds the median, and shrinks it to keys that occur. That takes about
 * log2 of the distinct keys in passes, and at most one for each bit. */
struct Bisection
{
  template <typename TKey, typename TIndex, typename TVisit>
  __device__ static void
  ForEachKey(const Neighbours<TKey, TIndex> & keys, const Shape & extent, const TVisit & visit)
  {
    for (int z = 0; z < static_cast<int>(extent.nz); ++z)
    {
      for (int y = 0; y < static_cast<int>(extent.ny); ++y)
      {
        const TKey * row = keys.first + z * keys.slicePitch + y * keys.rowPitch;
        for (int x = 0; x < static_cast<int>(extent.nx); ++x)
        {
          visit(row[x]);
        }
      }
    }
  }

  template <typename TKey, typename TIndex>
  __device__ static TKey
  Median(const Neighbours<TKey, TIndex> & keys, const Shape & extent)
  {
    const auto half = static_cast<int>(extent.Count() / 2);
    TKey       low = *keys.first;
    TKey       high = low;
    ForEachKey(keys, extent, [&](TKey key) {
      low = key < low ? key : low;
      high = key > high ? key : high;
    });
    while (low < high)
    {
      const TKey middle = low + (high - low) / 2;
      TKey       under = low;
      TKey       over = high;
      int        count = 0;
      ForEachKey(keys, extent, [&](TKey key) {
        const bool isUnder = key <= middle;
        count += isUnder ? 1 : 0;
        under = isUnder && key > under ? key : under;
        over = !isUnder && key < over ? key : over;
      });
      high = count > half ? under : high;
      low = count > half ? low : over;
    }
    return low;
  }
};

/** For small boxes, in registers: of any half of the keys and two more, neither the least nor the greatest is needed.
 * So both are dropped and one new key is taken, until one is left. */
template <int VX, int VY, int VZ>
struct ForgetfulSelection
{
  static constexpr int Count = VX * VY * VZ;
  static constexpr int Held = Count / 2 + 2;

  template <typename TKey>
  __device__ static void
  Order(TKey & low, TKey & high)
  {
    const TKey least = low < high ? low : high;
    high = low < high ? high : low;
    low = least;
  }

  template <typename TKey>
  __device__ static TKey
  KeyAt(const Neighbours<TKey, int> & keys, int i)
  {
    return keys.first[i / (VX * VY) * keys.slicePitch + i / VX % VY * keys.rowPitch + i % VX];
  }

  /** A template, so that every index is a constant. */
  template <int VHeld, typename TKey>
  __device__ static TKey
  Reduce(const Neighbours<TKey, int> & keys, TKey (&held)[Held])
  {
    for (int i = 0; i < VHeld / 2; ++i)
    {
      Order(held[i], held[VHeld - 1 - i]);
    }
    for (int i = 1; i < (VHeld + 1) / 2; ++i)
    {
      Order(held[0], held[i]);
    }
    for (int i = VHeld / 2; i < VHeld - 1; ++i)
    {
      Order(held[i], held[VHeld - 1]);
    }
    if constexpr (VHeld == 3)
    {
      return held[1];
    }
    else
    {
      held[0] = KeyAt(keys, 2 * Held - VHeld);
      return Reduce<VHeld - 1>(keys, held);
    }
  }

  template <typename TKey>
  __device__ static TKey
  Median(const Neighbours<TKey, int> & keys, const Shape &)
  {
    TKey held[Held];
    for (int i = 0; i < Held; ++i)
    {
      held[i] = KeyAt(keys, i);
    }
    return Reduce<Held>(keys, held);
  }
};

template <typename TKey, typename TMethod>
__global__ void
__launch_bounds__(TileThreads) TileKernel(Job job, Tiling tiling)
{
  auto *      box = DynamicShared<TKey>();
  const Shape layout = WithMargin(tiling.tile, job.extent);
  const Voxel corner = tiling.Corner();
  const auto  read = [&](int64_t index) { return job.ReadKey<TKey>(index); };
  StageBox(job.window.whole, FirstNeighbour(job.window, corner, job.extent), layout, Border::Replicate, box, read);

  const Shape & size = job.window.size;
  for (unsigned i = threadIdx.x; i < tiling.tile.Count(); i += TileThreads)
  {
    const Voxel offset = VoxelAt(tiling.tile, i);
    const Voxel at{ corner.x + offset.x, corner.y + offset.y, corner.z + offset.z };
    if (at.x < size.nx && at.y < size.ny && at.z < size.nz)
    {
      const Neighbours<TKey, int> keys{ box + IndexOf(layout, offset),
                                        static_cast<int>(layout.nx),
                                        static_cast<int>(layout.Slice()) };
      job.WriteKey(IndexOf(size, at), TMethod::Median(keys, job.extent));
    }
  }
}

/** For boxes too large for shared memory, a slab and its margin are staged in device memory. */
template <typename TKey>
__global__ void
StageSlabKernel(Job job, TKey * box)
{
  const Shape layout = WithMargin(job.window.size, job.extent);
  const Voxel corner = FirstNeighbour(job.window, {}, job.extent);
  for (int64_t i = GlobalThread(); i < layout.Count(); i += GlobalThreads())
  {
    box[i] = job.ReadKey<TKey>(SourceVoxel(job.window.whole, corner, VoxelAt(layout, i), Border::Replicate));
  }
}

template <typename TKey>
__global__ void
SlabKernel(Job job, const TKey * box)
{
  const Shape layout = WithMargin(job.window.size, job.extent);
  for (int64_t i = GlobalThread(); i < job.window.size.Count(); i += GlobalThreads())
  {
    const Neighbours<TKey, int64_t> keys{ box + IndexOf(layout, VoxelAt(job.window.size, i)),
                                          layout.nx,
                                          layout.Slice() };
    job.WriteKey(i, Bisection::Median(keys, job.extent));
  }
}

template <typename TKey>
auto
TileKernelFor(const Shape & extent)
{
  const auto is = [&](int x, int y, int z) { return extent.nx == x && extent.ny == y && extent.nz == z; };
  if (is(3, 3, 1))
  {
    return &TileKernel<TKey, ForgetfulSelection<3, 3, 1>>;
  }
  if (is(5, 5, 1))
  {
    return &TileKernel<TKey, ForgetfulSelection<5, 5, 1>>;
  }
  return is(3, 3, 3) ? &TileKernel<TKey, ForgetfulSelection<3, 3, 3>> : &TileKernel<TKey, Bisection>;
}

template <typename TKey>
void
FilterWith(Gpu gpu, const MedianProblem & problem)
{
  const Shape & extent = problem.extent;
  const auto    sharedBytes = [&](const Shape & tile) { return WithMargin(tile, extent).Count() * sizeof(TKey); };
  const bool    flat = problem.window.size.nz == 1;
  Shape         tile = flat ? Shape{ 32, 32, 1 } : Shape{ 32, 8, 4 };
  if (sharedBytes(tile) > SharedLimit)
  {
    tile = flat ? Shape{ 32, 8, 1 } : Shape{ 32, 4, 2 };
  }
  ForEachSlab(gpu, problem.window, tile, SlabVoxelsFor(extent), [&](const Window & slab, int64_t first) {
    const Job job{ AnyInput(problem.input), AnyOutput(problem.output), first, slab, extent };
    if (sharedBytes(tile) <= SharedLimit)
    {
      const Tiling tiling(slab.size, tile);
      Launch(gpu,
             "median: tiles",
             TileKernelFor<TKey>(extent),
             { tiling.Grid(), dim3(TileThreads), sharedBytes(tile) },
             job,
             tiling);
      return;
    }
    const Buffer<TKey> box(gpu.context, WithMargin(slab.size, extent).Count());
    Launch(gpu, "median: stage", StageSlabKernel<TKey>, GridFor(box.Count()), job, box.Data());
    Launch(gpu, "median: slab", SlabKernel<TKey>, GridFor(slab.size.Count()), job, box.Data());
  });
}
} // namespace

void
Run(Gpu gpu, const MedianProblem & problem)
{
  (problem.input.Type().bytes == 8 ? FilterWith<uint64_t> : FilterWith<uint32_t>)(gpu, problem);
}
} // namespace cudaseg::neighbourhood
