// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/convolution.h"
#include "filters/neighbourhood/tiles.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/neighbourhood/convolution_cpu.cpp"
#include <hwy/foreach_target.h>

#include "filters/neighbourhood/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cudaseg::neighbourhood::HWY_NAMESPACE
{
namespace
{
struct Tap
{
  int64_t offset;
  double  weight;
};

template <typename T>
void
WidenRow(const void * pixels, int64_t first, int64_t count, double * values)
{
  const hn::ScalableTag<double>    d;
  const hn::Rebind<T, decltype(d)> dt;
  const auto                       lanes = static_cast<int64_t>(hn::Lanes(d));
  const T *                        row = static_cast<const T *>(pixels) + first;
  if (count < lanes)
  {
    std::copy_n(row, count, values);
    return;
  }
  for (int64_t next = 0; next < count; next += lanes)
  {
    const int64_t x = std::min(next, count - lanes);
    hn::StoreU(Widened(d, hn::LoadU(dt, row + x)), d, values + x);
  }
}

/** Four vectors at a time, to hide the latency of addition. It runs past `count` to the end of them. */
void
SumProducts(const double * values, const std::vector<Tap> & taps, int64_t count, double * sums)
{
  const hn::ScalableTag<double> d;
  const auto                    lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i < count; i += 4 * lanes)
  {
    auto first = hn::Zero(d);
    auto second = first;
    auto third = first;
    auto fourth = first;
    for (const Tap & tap : taps)
    {
      const auto     weight = hn::Set(d, tap.weight);
      const double * at = values + i + tap.offset;
      first = hn::Add(first, hn::Mul(weight, hn::LoadU(d, at)));
      second = hn::Add(second, hn::Mul(weight, hn::LoadU(d, at + lanes)));
      third = hn::Add(third, hn::Mul(weight, hn::LoadU(d, at + 2 * lanes)));
      fourth = hn::Add(fourth, hn::Mul(weight, hn::LoadU(d, at + 3 * lanes)));
    }
    hn::StoreU(first, d, sums + i);
    hn::StoreU(second, d, sums + i + lanes);
    hn::StoreU(third, d, sums + i + 2 * lanes);
    hn::StoreU(fourth, d, sums + i + 3 * lanes);
  }
}

std::vector<Tap>
TapsFor(const ConvolutionProblem & problem, const Shape & layout)
{
  // A weight of zero changes a sum only where it meets an infinity or a NaN.
  const bool       finite = !problem.input.Type().isFloat && std::isfinite(problem.constant);
  std::vector<Tap> taps;
  for (int64_t i = 0; i < problem.extent.Count(); ++i)
  {
    if (problem.weights[i] != 0 || !finite)
    {
      taps.push_back({ IndexOf(layout, VoxelAt(problem.extent, i)), problem.weights[i] });
    }
  }
  return taps;
}
} // namespace

void
ConvolveTiles(Context & context, const ConvolutionProblem & problem)
{
  const Window &    window = problem.window;
  const Shape &     extent = problem.extent;
  BoxReader<double> reader{ problem.input.Data(), nullptr, window.whole, problem.border, problem.constant };
  problem.input.Visit(PixelTypes{}, [&](auto * pixels) { reader.convert = WidenRow<Pointee<decltype(pixels)>>; });
  const auto narrow = NarrowRowFor(problem.output);

  const bool  deep = extent.nz > 1 && extent.Count() < 4096; // A large kernel makes a slice work enough.
  const Shape tile = EvenTile(window.size, { std::max<int64_t>(256, 8 * extent.nx), deep ? 16 : 32, deep ? 8 : 1 });
  const Shape layout = WithMargin(tile, extent);
  const std::vector<Tap> taps = TapsFor(problem, layout);
  const auto             slack = static_cast<int64_t>(4 * hn::Lanes(hn::ScalableTag<double>()));

  std::vector<std::vector<double>> scratch(context.Threads());
  ForEachTile(context, window.size, tile, [&](const Voxel & corner, const Shape & size, int worker) {
    scratch[worker].resize(layout.Count() + layout.nx * tile.ny + 2 * slack);
    double * box = scratch[worker].data();
    double * sums = box + layout.Count() + slack;
    reader.Read(FirstNeighbour(window, corner, extent), WithMargin(size, extent), layout, box);
    for (int64_t z = 0; z < size.nz; ++z)
    {
      // A slice is taken as one long row, margins and all, so that short rows waste no lanes.
      SumProducts(box + z * layout.Slice(), taps, (size.ny - 1) * layout.nx + size.nx, sums);
      for (int64_t y = 0; y < size.ny; ++y)
      {
        const int64_t first = IndexOf(window.size, { corner.x, corner.y + y, corner.z + z });
        narrow(sums + y * layout.nx, size.nx, problem.output.Data(), first);
      }
    }
  });
}
} // namespace cudaseg::neighbourhood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::neighbourhood
{
HWY_EXPORT(ConvolveTiles);

void
Run(Cpu cpu, const ConvolutionProblem & problem)
{
  HWY_DYNAMIC_DISPATCH(ConvolveTiles)(cpu.context, problem);
}
} // namespace cudaseg::neighbourhood
#endif
