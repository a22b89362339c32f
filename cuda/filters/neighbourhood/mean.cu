// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/any_pixels.cuh"
#include "filters/neighbourhood/mean.h"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/launch.cuh"

namespace cudaseg::neighbourhood
{
namespace
{
/** Voxels in a slab, so that its intermediates stay in a large L2 cache and take little device memory. */
constexpr int64_t SlabVoxels = 1 << 21;

/** A line for BlockAxis::SumBlock. A warp's lines lie side by side, so its accesses coalesce. */
template <typename TSum, typename T>
struct Column
{
  const T * input;
  int64_t   inputPitch;
  TSum *    output; ///< For the output `firstOutput`.
  int64_t   firstOutput;
  int64_t   outputPitch;
  TSum      sum;

  CUDASEG_HD void
  Clear()
  {
    sum = 0;
  }
  CUDASEG_HD void
  Add(int64_t i)
  {
    sum += static_cast<TSum>(input[i * inputPitch]);
  }
  CUDASEG_HD void
  StoreAt(int64_t o)
  {
    output[(o - firstOutput) * outputPitch] = sum;
  }
  CUDASEG_HD void
  AddTo(int64_t o)
  {
    output[(o - firstOutput) * outputPitch] += sum;
  }
};

/** `items` is the columns of a slice by the blocks of the slab. */
template <typename TSum, typename T>
__global__ void
SumZKernel(const T * input, BlockAxis axis, int64_t firstBlock, Shape items, TSum * slab)
{
  for (int64_t i = GlobalThread(); i < items.Count(); i += GlobalThreads())
  {
    const Voxel     at = VoxelAt(items, i);
    Column<TSum, T> column{ input + at.x, items.nx, slab + at.x, axis.Begin(firstBlock), items.nx, 0 };
    axis.SumBlock(firstBlock + at.y, column);
  }
}

/** `items` is the columns of a row with its margins, by the blocks of a slice, by the slices of the slab. */
template <typename TSum>
__global__ void
SumYKernel(const TSum * slab, int64_t nx, int64_t firstX, BlockAxis axis, Shape items, TSum * rows)
{
  for (int64_t i = GlobalThread(); i < items.Count(); i += GlobalThreads())
  {
    const Voxel        at = VoxelAt(items, i);
    Column<TSum, TSum> column{ slab + at.z * axis.size * nx + ClampIndex(firstX + at.x, nx),
                               nx,
                               rows + at.z * axis.count * items.nx + at.x,
                               0,
                               items.nx,
                               0 };
    axis.SumBlock(at.y, column);
  }
}

/** Takes the rows as one. The spans that straddle two of them are never used. */
template <typename TSum>
__global__ void
SumSpansKernel(const TSum * level, int64_t span, int64_t count, TSum * next)
{
  for (int64_t i = GlobalThread(); i < count; i += GlobalThreads())
  {
    next[i] = (level[i] + level[i + span]) + (level[i + 2 * span] + level[i + 3 * span]);
  }
}

struct Division
{
  const int64_t * terms;
  int64_t         termCount;
  int64_t         pitch;
  double          divisor;
  AnyOutput       output;
};

template <typename TSum>
__global__ void
DivideKernel(const TSum * levels, Division division, Shape rows, int64_t firstOutput)
{
  for (int64_t i = GlobalThread(); i < rows.Count(); i += GlobalThreads())
  {
    const Voxel  at = VoxelAt(rows, i);
    const TSum * box = levels + at.y * division.pitch + at.x;
    TSum         sum = 0;
    for (int64_t k = 0; k < division.termCount; ++k)
    {
      sum += box[__ldg(division.terms + k)];
    }
    division.output.Write(firstOutput + i, static_cast<double>(sum) / division.divisor);
  }
}

template <typename TSum, typename TTypes>
void
FilterWith(Gpu gpu, const MeanProblem & problem, TTypes types)
{
  const Window &  window = problem.window;
  const BlockAxis alongY = problem.AxisY();
  const BlockAxis alongZ = problem.AxisZ();
  const int64_t   slice = window.whole.Slice();
  const int64_t   pitch = window.size.nx + problem.extent.nx - 1;
  const int64_t   slabBlocks = DivideUp(SlabVoxels, std::max(slice, pitch * window.size.ny) * alongZ.width);
  const int64_t   depth = std::min(alongZ.count, slabBlocks * alongZ.width);
  const int64_t   stride = pitch * window.size.ny * depth;
  const int       levelCount = SpanPlan::LevelsFor(problem.extent.nx);

  const Buffer<TSum>    slab(gpu.context, slice * depth);
  const Buffer<TSum>    levels(gpu.context, stride * levelCount);
  const Buffer<int64_t> terms(gpu.context, SpanPlan::Terms(problem.extent.nx, stride));
  const Division division{ terms.Data(), terms.Count(), pitch, VolumeOf(problem.extent), AnyOutput(problem.output) };
  const int64_t  firstX = FirstNeighbour(window, {}, problem.extent).x;

  gpu.context.BeginPhase(1);
  for (int64_t block = 0; block < alongZ.Blocks(); block += slabBlocks)
  {
    const Shape   columns{ slice, std::min(slabBlocks, alongZ.Blocks() - block), 1 };
    const int64_t z = alongZ.Begin(block);
    const Shape   lines{ pitch, alongY.Blocks(), alongZ.Begin(block + columns.ny) - z };
    const Shape   rows{ window.size.nx, window.size.ny * lines.nz, 1 };
    problem.input.Visit(types, [&](const auto * input) {
      const auto kernel = SumZKernel<TSum, Pointee<decltype(input)>>;
      Launch(gpu, "mean: z", kernel, GridFor(columns.Count()), input, alongZ, block, columns, slab.Data());
    });
    Launch(gpu,
           "mean: y",
           SumYKernel<TSum>,
           GridFor(lines.Count()),
           slab.Data(),
           window.whole.nx,
           firstX,
           alongY,
           lines,
           levels.Data());
    for (int level = 1; level < levelCount; ++level)
    {
      TSum *        next = levels.Data() + level * stride;
      const int64_t count = pitch * rows.ny - SpanPlan::Span(level) + 1;
      Launch(gpu,
             "mean: spans",
             SumSpansKernel<TSum>,
             GridFor(count),
             next - stride,
             SpanPlan::Span(level - 1),
             count,
             next);
    }
    Launch(gpu,
           "mean: x",
           DivideKernel<TSum>,
           GridFor(rows.Count()),
           levels.Data(),
           division,
           rows,
           z * window.size.Slice());
    gpu.context.Tick(static_cast<double>(z) / static_cast<double>(alongZ.count));
  }
}
} // namespace

void
Run(Gpu gpu, const MeanProblem & problem)
{
  if (problem.SumsFitInt32())
  {
    FilterWith<int32_t>(gpu, problem, TypeList<uint8_t, int16_t, uint16_t>{});
  }
  else
  {
    FilterWith<double>(gpu, problem, PixelTypes{});
  }
}
} // namespace cudaseg::neighbourhood
