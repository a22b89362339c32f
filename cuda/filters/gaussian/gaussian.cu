// SPDX-License-Identifier: Apache-2.0
#include "filters/gaussian/taps.h"
#include "primitives/atomic.cuh"
#include "primitives/portable_math.h"
#include "cudaseg/primitives/for_each.cuh"
#include "cudaseg/runtime/buffer.h"

namespace cudaseg::gaussian
{
namespace
{
/** Voxels in a slab, so that its intermediates stay in a large L2 cache and take little device memory. */
constexpr int64_t SlabVoxels = 1 << 21;

/** A thread finds so many consecutive results along the axis. Each further tap then costs it two loads in all. */
constexpr int Group = 4;

/** What is kept of a voxel between the axes. The first has been smoothed along every axis so far. For a gradient, each
 * of the others has been derived along one of them, the latest first. They are aligned for one wide load. */
template <typename TReal, int VCount>
struct alignas(VCount == 1 ? sizeof(TReal) : (VCount == 2 ? 2 * sizeof(TReal) : 16)) Parts
{
  TReal values[VCount];
};

/** The voxels as lines along one axis, of which `count` positions from `first` on are filtered. */
struct Lines
{
  int64_t stride;
  int64_t size;
  int64_t outer; ///< The lines are the `stride` that start next to each other, times this.
  int64_t first;
  int64_t count;
};

/** Filters along one axis, with sums in the order that Taps lays down. `load(index)` gives VIn parts, and `store(index,
 * parts)` takes one more for a gradient. */
template <bool VIsGradient, int VIn, typename TReal, typename TLoad, typename TStore>
__global__ void
FilterLinesKernel(Lines lines, Taps<TReal> taps, TLoad load, TStore store)
{
  constexpr int Skip = VIsGradient ? 1 : 0; // The new derivative comes before the older ones.
  const Shape   items{ lines.stride, DivideUp(lines.count, Group), lines.outer };
  for (int64_t item = GlobalThread(); item < items.Count(); item += GlobalThreads())
  {
    const Voxel   at = VoxelAt(items, item);
    const int64_t position = lines.first + at.y * Group;
    const int64_t centre = (at.z * lines.size + position) * lines.stride + at.x;
    const auto    least = static_cast<int>(portable::Max<int64_t>(-position, INT32_MIN));
    const auto    most = static_cast<int>(portable::Min<int64_t>(lines.size - 1 - position, INT32_MAX));
    const auto    read = [&](int k) {
      if (k < least || k > most)
      {
        k = static_cast<int>(SourceIndex(position + k, lines.size, taps.border) - position);
      }
      return load(centre + k * lines.stride);
    };

    Parts<TReal, VIn>        after[Group];
    Parts<TReal, VIn>        before[Group];
    Parts<TReal, VIn + Skip> sums[Group] = {};
    for (int g = 0; g < Group; ++g)
    {
      before[g] = after[g] = read(g);
      for (int part = 0; part < VIn; ++part)
      {
        sums[g].values[part == 0 ? 0 : part + Skip] = taps.smooth[0] * after[g].values[part];
      }
    }
#pragma unroll Group
    for (int k = 1; k <= taps.radius; ++k)
    {
      for (int g = 0; g + 1 < Group; ++g)
      {
        after[g] = after[g + 1];
        before[Group - 1 - g] = before[Group - 2 - g];
      }
      after[Group - 1] = read(Group - 1 + k);
      before[0] = read(-k);
      const TReal smooth = taps.smooth[k];
      const TReal derive = taps.derive[k];
      for (int g = 0; g < Group; ++g)
      {
        for (int part = 0; part < VIn; ++part)
        {
          sums[g].values[part == 0 ? 0 : part + Skip] += smooth * (after[g].values[part] + before[g].values[part]);
        }
        if constexpr (VIsGradient)
        {
          sums[g].values[1] += derive * (after[g].values[0] - before[g].values[0]);
        }
      }
    }
    const int64_t written = (at.z * lines.count + at.y * Group) * lines.stride + at.x;
    for (int g = 0; g < Group; ++g)
    {
      if (at.y * Group + g < lines.count)
      {
        store(written + g * lines.stride, sums[g]);
      }
    }
  }
}

template <typename TReal, typename T>
struct LoadPixel
{
  const T * input;
  TReal     scale;

  __device__ Parts<TReal, 1>
             operator()(int64_t i) const
  {
    return { { static_cast<TReal>(input[i]) * scale } };
  }
};

template <typename TReal, int VCount>
struct StoredParts
{
  Parts<TReal, VCount> * parts;

  __device__ Parts<TReal, VCount>
             operator()(int64_t i) const
  {
    return parts[i];
  }

  __device__ void
  operator()(int64_t i, const Parts<TReal, VCount> & value) const
  {
    parts[i] = value;
  }
};

/** If TOut is narrower than TReal, it writes only the voxels that are wide in `input`, which has 32-bit integers. */
template <typename TReal, typename TOut>
struct StoreResult
{
  TOut *         output;
  const void *   input;
  bool           isSigned;
  Scaling<TReal> scaling;

  template <int VCount>
  __device__ void
  operator()(int64_t i, const Parts<TReal, VCount> & parts) const
  {
    if (sizeof(TReal) > sizeof(TOut) &&
        !(isSigned ? IsWide(static_cast<const int32_t *>(input)[i]) : IsWide(static_cast<const uint32_t *>(input)[i])))
    {
      return;
    }
    TReal value = parts.values[0];
    if constexpr (VCount > 1)
    {
      value = Scaling<TReal>::Length(parts.values[1], parts.values[2], parts.values[3]);
    }
    output[i] = static_cast<TOut>(scaling.Finish(value));
  }
};

template <bool VIsGradient, int VIn, typename TReal, typename TLoad, typename TStore>
void
FilterLines(Gpu                 gpu,
            const char *        name,
            const Lines &       lines,
            const Taps<TReal> & taps,
            const TLoad &       load,
            const TStore &      store)
{
  const LaunchShape grid = GridFor(lines.stride * DivideUp(lines.count, Group) * lines.outer);
  Launch(gpu, name, FilterLinesKernel<VIsGradient, VIn, TReal, TLoad, TStore>, grid, lines, taps, load, store);
}

template <typename T>
bool
HasWideValues(Gpu gpu, const T * input, int64_t count)
{
  Buffer<uint32_t> flag(gpu.context, 1);
  flag.Zero();
  uint32_t * found = flag.Data();
  ForEach(gpu, "gaussian: find wide values", count, [=] CUDASEG_LAMBDA(int64_t i) {
    if (IsWide(input[i]) && Atomic<Gpu>::Load(found) == 0)
    {
      Atomic<Gpu>::Store(found, 1U);
    }
  });
  return gpu.context.Read(found) != 0;
}

template <bool VIsGradient, typename Real, typename T>
void
FilterSlabs(Gpu gpu, const Problem & problem, const T * input)
{
  constexpr int       PartsAfterZ = VIsGradient ? 2 : 1;
  constexpr int       PartsAfterY = VIsGradient ? 3 : 1;
  auto *              output = problem.output.As<GaussianReal<T>>();
  const Shape &       shape = problem.shape;
  const Weights<Real> weights(problem);
  const Buffer<Real>  table(gpu.context, weights.Values());

  const int64_t slice = shape.Slice();
  const int64_t most = SlabVoxels / slice > Group ? SlabVoxels / slice / Group * Group : SlabVoxels / slice;
  const int64_t depth = std::clamp<int64_t>(most, 1, problem.EndZ() - problem.FirstZ());
  const Buffer<Parts<Real, PartsAfterZ>> bufferZ(gpu.context, depth * slice);
  const Buffer<Parts<Real, PartsAfterY>> bufferY(gpu.context, depth * slice);
  const StoredParts<Real, PartsAfterZ>   afterZ{ bufferZ.Data() };
  const StoredParts<Real, PartsAfterY>   afterY{ bufferY.Data() };
  for (int64_t z = problem.FirstZ(); z < problem.EndZ(); z += depth)
  {
    const int64_t slices = std::min(depth, problem.EndZ() - z);
    FilterLines<VIsGradient, 1>(gpu,
                                "gaussian: z",
                                { slice, shape.nz, 1, z, slices },
                                weights.Axis(2, table.Data()),
                                LoadPixel<Real, T>{ input, weights.GetScaling().input },
                                afterZ);
    FilterLines<VIsGradient, PartsAfterZ>(
      gpu, "gaussian: y", { shape.nx, shape.ny, slices, 0, shape.ny }, weights.Axis(1, table.Data()), afterZ, afterY);
    const StoreResult<Real, GaussianReal<T>> result{
      output + (z - problem.FirstZ()) * slice, input + z * slice, std::is_signed_v<T>, weights.GetScaling()
    };
    FilterLines<VIsGradient, PartsAfterY>(gpu,
                                          "gaussian: x",
                                          { 1, shape.nx, slices * shape.ny, 0, shape.nx },
                                          weights.Axis(0, table.Data()),
                                          afterY,
                                          result);
    gpu.context.Tick(static_cast<double>(z) / static_cast<double>(shape.nz));
  }
}

template <typename Real, typename T>
void
Filter(Gpu gpu, const Problem & problem, const T * input)
{
  problem.gradient ? FilterSlabs<true, Real>(gpu, problem, input) : FilterSlabs<false, Real>(gpu, problem, input);
}
} // namespace

void
Run(Gpu gpu, const Problem & problem)
{
  problem.input.Visit(PixelTypes{}, [&](const auto * input) {
    using T = Pointee<decltype(input)>;
    Filter<GaussianReal<T>>(gpu, problem, input);
    if constexpr (MayBeWide<T>)
    {
      if (HasWideValues(gpu, input, problem.shape.Count()))
      {
        Filter<double>(gpu, problem, input);
      }
    }
  });
}
} // namespace cudaseg::gaussian
