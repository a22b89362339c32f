// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/any_pixels.cuh"
#include "filters/neighbourhood/convolution.h"
#include "filters/neighbourhood/tiles.cuh"
#include "cudaseg/runtime/buffer.h"

namespace cudaseg::neighbourhood
{
namespace
{
constexpr int SumsPerThread = 4;

struct Job
{
  AnyInput       input;
  AnyOutput      output;
  int64_t        firstOutput;
  Window         window;
  Shape          extent;
  Shape          part; ///< As much of the kernel as shared memory has room for.
  const double * weights;
  Border         border;
  double         constant;
};

/** Parts follow each other in the kernel's raster order: whole slices, or whole rows, or a piece of a row. */
Shape
PartThatFits(const Shape & tile, const Shape & extent)
{
  Shape part = extent;
  while (WithMargin(tile, part).Count() * sizeof(double) > SharedLimit)
  {
    int64_t & side = part.nz > 1 ? part.nz : (part.ny > 1 ? part.ny : part.nx);
    side = DivideUp(side, 2);
  }
  return part;
}

/** Adds the products of the part of the kernel that starts at `from`. `starts` are the thread's voxels in the box. */
__device__ void
AddProducts(const Job &    job,
            const Voxel &  from,
            const Shape &  layout,
            const double * box,
            const int (&starts)[SumsPerThread],
            double (&sums)[SumsPerThread])
{
  const auto     nx = static_cast<int>(std::min(job.part.nx, job.extent.nx - from.x));
  const auto     ny = static_cast<int>(std::min(job.part.ny, job.extent.ny - from.y));
  const auto     nz = static_cast<int>(std::min(job.part.nz, job.extent.nz - from.z));
  const double * weight = job.weights + IndexOf(job.extent, from);
  for (int z = 0; z < nz; ++z)
  {
    for (int y = 0; y < ny; ++y)
    {
      const double * row = box + (z * static_cast<int>(layout.ny) + y) * static_cast<int>(layout.nx);
      for (int x = 0; x < nx; ++x)
      {
        const double factor = __ldg(weight++);
        for (int k = 0; k < SumsPerThread; ++k)
        {
          sums[k] += factor * row[starts[k] + x];
        }
      }
    }
  }
}

__global__ void
__launch_bounds__(TileThreads) ConvolutionKernel(Job job, Tiling tiling)
{
  auto *      box = DynamicShared<double>();
  const Shape layout = WithMargin(tiling.tile, job.part);
  const Voxel corner = tiling.Corner();
  const Voxel first = FirstNeighbour(job.window, corner, job.extent);
  int         starts[SumsPerThread];
  double      sums[SumsPerThread] = {};
  for (int k = 0; k < SumsPerThread; ++k)
  {
    starts[k] = static_cast<int>(IndexOf(layout, VoxelAt(tiling.tile, k * TileThreads + threadIdx.x)));
  }

  const auto read = [&](int64_t index) { return index < 0 ? job.constant : job.input.Read<double>(index); };
  for (int64_t z = 0; z < job.extent.nz; z += job.part.nz)
  {
    for (int64_t y = 0; y < job.extent.ny; y += job.part.ny)
    {
      for (int64_t x = 0; x < job.extent.nx; x += job.part.nx)
      {
        StageBox(job.window.whole, { first.x + x, first.y + y, first.z + z }, layout, job.border, box, read);
        AddProducts(job, { x, y, z }, layout, box, starts, sums);
        __syncthreads();
      }
    }
  }

  const Shape & size = job.window.size;
  for (int k = 0; k < SumsPerThread; ++k)
  {
    const Voxel offset = VoxelAt(tiling.tile, k * TileThreads + threadIdx.x);
    const Voxel at{ corner.x + offset.x, corner.y + offset.y, corner.z + offset.z };
    if (at.x < size.nx && at.y < size.ny && at.z < size.nz)
    {
      job.output.Write(job.firstOutput + IndexOf(size, at), sums[k]);
    }
  }
}
} // namespace

void
Run(Gpu gpu, const ConvolutionProblem & problem)
{
  const Shape          tile = problem.window.size.nz == 1 ? Shape{ 32, 32, 1 } : Shape{ 32, 8, 4 };
  const Shape          part = PartThatFits(tile, problem.extent);
  const size_t         sharedBytes = WithMargin(tile, part).Count() * sizeof(double);
  const Buffer<double> weights(gpu.context, problem.weights);
  ForEachSlab(gpu, problem.window, tile, SlabVoxelsFor(problem.extent), [&](const Window & slab, int64_t first) {
    const Job job{
      AnyInput(problem.input), AnyOutput(problem.output), first, slab, problem.extent, part, weights.Data(),
      problem.border,          problem.constant
    };
    const Tiling tiling(slab.size, tile);
    Launch(gpu, "convolution", ConvolutionKernel, { tiling.Grid(), dim3(TileThreads), sharedBytes }, job, tiling);
  });
}
} // namespace cudaseg::neighbourhood
