// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/convolution.h"
#include "filters/neighbourhood/lookahead.h"
#include "filters/neighbourhood/tiles.h"

#include <cmath>
#include <map>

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

/** A value's weights for an output and for the one in the row below it. */
struct SharedTap
{
  int64_t offset;
  double  weights[2];
  bool    isUsed[2];
};

/** Each output still meets its taps in raster order. */
std::vector<SharedTap>
SharedTaps(const std::vector<Tap> & taps, int64_t pitch)
{
  std::map<int64_t, SharedTap> atOffset;
  for (const Tap & tap : taps)
  {
    for (int row = 0; row < 2; ++row)
    {
      SharedTap & shared = atOffset[tap.offset + row * pitch];
      shared.offset = tap.offset + row * pitch;
      shared.weights[row] = tap.weight;
      shared.isUsed[row] = true;
    }
  }
  std::vector<SharedTap> shared;
  shared.reserve(atOffset.size());
  for (const auto & entry : atOffset)
  {
    shared.push_back(entry.second);
  }
  return shared;
}

/** SumProducts for two rows, which share most of their loads. */
void
SumTwoRows(const double *                 values,
           const std::vector<SharedTap> & taps,
           int64_t                        count,
           double *                       upper,
           double *                       lower,
           const Lookahead &              lookahead)
{
  const hn::ScalableTag<double> d;
  using Vector = hn::Vec<decltype(d)>;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t i = 0; i < count; i += 4 * lanes)
  {
    lookahead.Fetch(i, 4 * lanes);
    Vector a0 = hn::Zero(d), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
    for (const SharedTap & tap : taps)
    {
      const double * at = values + i + tap.offset;
      const Vector   v0 = hn::LoadU(d, at), v1 = hn::LoadU(d, at + lanes);
      const Vector   v2 = hn::LoadU(d, at + 2 * lanes), v3 = hn::LoadU(d, at + 3 * lanes);
      const auto     add = [&](int row, Vector & s0, Vector & s1, Vector & s2, Vector & s3) HWY_ATTR {
        if (tap.isUsed[row])
        {
          const Vector weight = hn::Set(d, tap.weights[row]);
          s0 = hn::Add(s0, hn::Mul(weight, v0));
          s1 = hn::Add(s1, hn::Mul(weight, v1));
          s2 = hn::Add(s2, hn::Mul(weight, v2));
          s3 = hn::Add(s3, hn::Mul(weight, v3));
        }
      };
      add(0, a0, a1, a2, a3);
      add(1, b0, b1, b2, b3);
    }
    const auto store = [&](double * sums, Vector s0, Vector s1, Vector s2, Vector s3) HWY_ATTR {
      hn::StoreU(s0, d, sums + i);
      hn::StoreU(s1, d, sums + i + lanes);
      hn::StoreU(s2, d, sums + i + 2 * lanes);
      hn::StoreU(s3, d, sums + i + 3 * lanes);
    };
    store(upper, a0, a1, a2, a3);
    store(lower, b0, b1, b2, b3);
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

/** For a flat kernel on long rows. A tile's rows are converted just before they are needed, so that they are still in
 * the cache, and are summed two at a time. */
void
ConvolveRows(Context & context, const ConvolutionProblem & problem, const BoxReader<double> & reader)
{
  const Window & window = problem.window;
  const Shape &  extent = problem.extent;
  const Shape    tile = EvenTile(window.size, { 2048, std::max<int64_t>(32, 2 * extent.ny), 1 });
  const auto     step = static_cast<int64_t>(4 * hn::Lanes(hn::ScalableTag<double>()));
  const int64_t  pitch = RoundUp(RoundUp(tile.nx, step) + extent.nx, step) + step / 4;
  const Shape    layout{ pitch, tile.ny + extent.ny, 1 };
  const auto     taps = SharedTaps(TapsFor(problem, layout), pitch);
  const auto     narrow = NarrowRowFor(problem.output);

  std::vector<Block> scratch(context.Threads());
  ForEachTile(context, window.size, tile, [&](const Voxel & corner, const Shape & size, int worker) {
    if (scratch[worker].Data() == nullptr)
    {
      scratch[worker] = Block(HostPlace, (layout.Count() + 2 * pitch) * sizeof(double));
      std::fill_n(static_cast<double *>(scratch[worker].Data()), layout.Count(), 0.0);
    }
    auto *      box = static_cast<double *>(scratch[worker].Data());
    double *    sums = box + layout.Count();
    const Voxel first = FirstNeighbour(window, corner, extent);
    for (int64_t y = 0, ready = 0; y < size.ny; y += 2)
    {
      const Shape fresh{ size.nx + extent.nx - 1, y + extent.ny + 1 - ready, 1 };
      reader.Read({ first.x, first.y + ready, first.z }, fresh, layout, box + ready * pitch);
      ready += fresh.ny;
      const Lookahead lookahead(problem.input,
                                problem.output,
                                window,
                                { first.x, first.y + ready, first.z },
                                { corner.x, corner.y + y, corner.z });
      SumTwoRows(box + y * pitch, taps, size.nx, sums, sums + pitch, lookahead);
      for (int64_t k = 0; k < 2 && y + k < size.ny; ++k)
      {
        narrow(sums + k * pitch,
               size.nx,
               problem.output.Data(),
               IndexOf(window.size, { corner.x, corner.y + y + k, corner.z }));
      }
    }
  });
}
} // namespace

void
ConvolveTiles(Context & context, const ConvolutionProblem & problem)
{
  const Window &    window = problem.window;
  const Shape &     extent = problem.extent;
  BoxReader<double> reader{ problem.input.Data(), nullptr, window.whole, problem.border, problem.constant };
  problem.input.Visit(PixelTypes{}, [&](auto * pixels) { reader.convert = WidenRow<Pointee<decltype(pixels)>>; });
  if (extent.nz == 1 && extent.Count() < 4096 && window.size.nx >= 128)
  {
    ConvolveRows(context, problem, reader);
    return;
  }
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
