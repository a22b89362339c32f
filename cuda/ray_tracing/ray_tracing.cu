// SPDX-License-Identifier: Apache-2.0

#include "primitives/atomic.cuh"
#include "cudaseg/primitives/for_each.cuh"
#include "primitives/for_each_pixel.cuh"
#include "ray_tracing/features/flux.cuh"
#include "ray_tracing/superpixels/centres.cuh"

#include "ray_tracing/sequence.h"

namespace cudaseg::ray_tracing
{
namespace
{
/** A thread for each ray, so a warp has the packets of four seeds, and all of it takes part in the shuffles. */
template <int TMostChannels>
__global__ void
TraceKernel(Net net)
{
  const Picture & picture = net.picture;
  const int64_t   number = GlobalThread() / RaysPerSeed;
  const auto      seed = static_cast<uint32_t>(Min<int64_t>(number, picture.grid.Seeds() - 1));
  const auto      ray = static_cast<int>(threadIdx.x % RaysPerSeed);
  const bool      isPlaced = number == seed && net.seeds[seed].IsPlaced();

  Packet<1, TMostChannels> packet{};
  if (isPlaced)
  {
    packet.Start(SeedStart<TMostChannels>(net, seed), 0, ray);
    if (ray == 0)
    {
      Atomic<Gpu>::Min(picture.owners + packet.at[0], picture.Claim(0, seed));
    }
    uint8_t * moves = net.PathsOf(seed) + ray;
    bool      isAlive = true;
    for (int32_t step = 1; step <= picture.grid.steps; ++step, moves += RaysPerSeed)
    {
      packet.move[0] = 0;
      isAlive = isAlive && packet.Step(picture);
      *moves = static_cast<uint8_t>(packet.move[0]);
      if (packet.move[0] != 0)
      {
        Atomic<Gpu>::Min(picture.owners + packet.at[0], picture.Claim(step, seed));
      }
    }
  }

  const auto total = [](int32_t value) {
    for (int distance = RaysPerSeed / 2; distance > 0; distance /= 2)
    {
      value += __shfl_xor_sync(FullWarp, value, distance);
    }
    return value;
  };
  const int32_t count = total(packet.count[0]);
  CUDASEG_UNROLLED
  for (int c = 0; c < TMostChannels; ++c)
  {
    if (c < picture.channels)
    {
      const int32_t sum = total(packet.sums[c][0]);
      if (isPlaced && ray == 0)
      {
        net.MeansOf(seed)[c] = MeanOf(sum, count);
      }
    }
  }
}
} // namespace

void
MakePicture(Gpu gpu, const RayFrame & frame, const Scaling & scaling, const Picture & picture, float * lines)
{
  MakePictureOn(gpu, frame, scaling, picture, lines);
}

void
TraceRays(Gpu gpu, const Net & net)
{
  constexpr int     Threads = 128;
  const int64_t     rays = int64_t{ net.picture.grid.Seeds() } * RaysPerSeed;
  const LaunchShape shape{ dim3(static_cast<unsigned>(DivideUp(rays, Threads))), dim3(Threads) };
  Launch(gpu, "rays: trace", net.picture.channels <= 3 ? TraceKernel<3> : TraceKernel<MostChannels>, shape, net);
}

void
LinkSeeds(Gpu gpu, const Net & net)
{
  const int64_t rays = int64_t{ net.picture.grid.Seeds() } * RaysPerSeed;
  ForEach(gpu, "rays: meet", rays, MeetRays<Gpu>{ net });
  ForEach(gpu, "rays: end", rays, EndRays<Gpu>{ net });
  ForEachVoxel(gpu, "rays: enforce connectivity", net.picture.grid, EnforceConnectivity<Gpu>{ net });
}

void
MakeTraits(Gpu gpu, const Clusters & all, float noise, float focalLength)
{
  MakeTraitsOn(gpu, all, noise, focalLength);
}

void
ChooseCentres(Gpu gpu, const Clusters & all, const RowSample & sample)
{
  const Grid & grid = all.picture.grid;
  ForEachPixel(gpu, "rays: choose centres", grid.nx, all.y.cells * grid.nz, ChooseCentre{ all, sample });
}

void
MoveCentres(Gpu gpu, const Clusters & all, const RowSample & sample, bool haveChosen)
{
  constexpr int     Threads = 128;
  const int64_t     lanes = int64_t{ all.Count() } * LanesPerCluster;
  const LaunchShape shape{ dim3(static_cast<unsigned>(DivideUp(lanes, Threads))), dim3(Threads) };
  const auto        kernel = all.traitCount == 1 ? MoveCentresKernel<1> : MoveCentresKernel<3>;
  Launch(gpu, "rays: move centres", kernel, shape, all, sample, haveChosen);
}

void
Paint(Gpu gpu, const Picture & picture, const uint32_t * numbers, uint64_t unvisited, Pixels labels)
{
  labels.Visit(LabelTypes{}, [&](auto * typed) {
    using T = Pointee<decltype(typed)>;
    ForEachVoxel(gpu, "rays: paint", picture.grid, PaintNet<T>{ picture, numbers, static_cast<T>(unvisited), typed });
  });
}

void
Paint(Gpu gpu, const Runs & runs, const uint32_t * numbers, Pixels labels)
{
  labels.Visit(LabelTypes{}, [&](auto * typed) {
    ForEachVoxel(gpu, "rays: paint", runs.picture.grid, PaintPieces<Pointee<decltype(typed)>>{ runs, numbers, typed });
  });
}

RayResult
Segment(Gpu                gpu,
        Workspace &        workspace,
        const RayFrame &   frame,
        const Shape &      shape,
        const RayOptions & options,
        Pixels             labels)
{
  return Sequence<Gpu>(gpu, workspace, frame, shape, options).Run(labels);
}
} // namespace cudaseg::ray_tracing
