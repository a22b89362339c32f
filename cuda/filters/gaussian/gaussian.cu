// SPDX-License-Identifier: Apache-2.0
#include "filters/gaussian/taps.h"
#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "cudaseg/runtime/buffer.h"

namespace cudaseg::gaussian
{
namespace
{
/** Voxels in a slab, so that its five intermediates stay in a large L2 cache and take little device memory. */
constexpr int64_t SlabVoxels = 1 << 21;

/** The values along one axis through a voxel, which go on beyond the ends as the border says. */
template <typename TReal, typename T>
struct Line
{
  const T * centre;
  int64_t   position;
  int64_t   size;
  int64_t   stride;
  Border    border;

  CUDASEG_HD TReal
  operator()(int k) const
  {
    return static_cast<TReal>(centre[(SourceIndex(position + k, size, border) - position) * stride]);
  }
};

/** Intermediates: `smooth` has been smoothed along every axis so far, and `dz` and `dy` derived along one of them. */
template <typename TReal>
struct Planes
{
  TReal * smooth;
  TReal * dz;
  TReal * dy;
};

template <typename TReal, typename T>
void
FilterZ(Gpu                   gpu,
        const T *             input,
        const Shape &         shape,
        int64_t               first,
        int64_t               count,
        const Taps<TReal> &   taps,
        TReal                 scale,
        const Planes<TReal> & out)
{
  ForEach(gpu, "gaussian: z", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const Line<TReal, T> line{ input + first + i, VoxelAt(shape, first + i).z, shape.nz, shape.Slice(), taps.border };
    const auto           scaled = [&](int k) { return line(k) * scale; };
    out.smooth[i] = taps.Smooth(scaled);
    if (out.dz != nullptr)
    {
      out.dz[i] = taps.Derive(scaled);
    }
  });
}

template <typename TReal>
void
FilterY(Gpu gpu, const Planes<TReal> & in, const Shape & slab, const Taps<TReal> & taps, const Planes<TReal> & out)
{
  ForEach(gpu, "gaussian: y", slab.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    const int64_t y = VoxelAt(slab, i).y;
    const auto    line = [&](const TReal * plane) {
      return Line<TReal, TReal>{ plane + i, y, slab.ny, slab.nx, taps.border };
    };
    out.smooth[i] = taps.Smooth(line(in.smooth));
    if (out.dz != nullptr)
    {
      out.dy[i] = taps.Derive(line(in.smooth));
      out.dz[i] = taps.Smooth(line(in.dz));
    }
  });
}

/** `input` and `output` start at the slab. If TReal is wider than the output, only the wide voxels are written. */
template <typename TReal, typename T>
void
FilterX(Gpu                    gpu,
        const Planes<TReal> &  in,
        const Shape &          slab,
        const Taps<TReal> &    taps,
        const Scaling<TReal> & scaling,
        const T *              input,
        GaussianReal<T> *      output)
{
  ForEach(gpu, "gaussian: x", slab.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (sizeof(TReal) > sizeof(GaussianReal<T>) && !IsWide(input[i]))
    {
      return;
    }
    const int64_t x = VoxelAt(slab, i).x;
    const auto  line = [&](const TReal * plane) { return Line<TReal, TReal>{ plane + i, x, slab.nx, 1, taps.border }; };
    const TReal value =
      in.dz == nullptr
        ? taps.Smooth(line(in.smooth))
        : Scaling<TReal>::Length(taps.Derive(line(in.smooth)), taps.Smooth(line(in.dy)), taps.Smooth(line(in.dz)));
    output[i] = static_cast<GaussianReal<T>>(scaling.Finish(value));
  });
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

template <typename Real, typename T>
void
Filter(Gpu gpu, const Problem & problem, const T * input)
{
  auto *              output = problem.output.As<GaussianReal<T>>();
  const Shape &       shape = problem.shape;
  const Weights<Real> weights(problem);
  const Buffer<Real>  table(gpu.context, weights.Values());

  const int64_t      depth = std::clamp<int64_t>(SlabVoxels / shape.Slice(), 1, problem.EndZ() - problem.FirstZ());
  const int64_t      planeSize = depth * shape.Slice();
  const Buffer<Real> scratch(gpu.context, planeSize * (problem.gradient ? 5 : 2));
  const auto         plane = [&](int number) {
    return number < 2 || problem.gradient ? scratch.Data() + number * planeSize : nullptr;
  };
  const Planes<Real> afterZ{ plane(0), plane(2), nullptr };
  const Planes<Real> afterY{ plane(1), plane(3), plane(4) };

  for (int64_t z = problem.FirstZ(); z < problem.EndZ(); z += depth)
  {
    const Shape slab{ shape.nx, shape.ny, std::min(depth, problem.EndZ() - z) };
    FilterZ(gpu,
            input,
            shape,
            z * shape.Slice(),
            slab.Count(),
            weights.Axis(2, table.Data()),
            weights.GetScaling().input,
            afterZ);
    FilterY(gpu, afterZ, slab, weights.Axis(1, table.Data()), afterY);
    FilterX(gpu,
            afterY,
            slab,
            weights.Axis(0, table.Data()),
            weights.GetScaling(),
            input + z * shape.Slice(),
            output + (z - problem.FirstZ()) * shape.Slice());
    gpu.context.Tick(static_cast<double>(z) / static_cast<double>(shape.nz));
  }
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
