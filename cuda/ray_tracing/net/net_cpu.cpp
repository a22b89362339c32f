// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/loops.h"
#include "ray_tracing/phases.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ray_tracing/net/net_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::ray_tracing::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

constexpr int SeedsAtOnce = 8;
constexpr int Lanes = SeedsAtOnce * RaysPerSeed;

/** Traces the seeds in `seeds`, which may be the same. No other thread claims a pixel that they can reach. */
template <int TMostChannels>
HWY_FLATTEN void
TracePacket(const Net & shared, const uint32_t (&seeds)[SeedsAtOnce])
{
  const Net                    net = shared;
  const Picture &              picture = net.picture;
  Packet<Lanes, TMostChannels> packet;
  uint8_t *                    paths[SeedsAtOnce];
  for (int k = 0; k < SeedsAtOnce; ++k)
  {
    const SeedStart<TMostChannels> start(net, seeds[k]);
    for (int ray = 0; ray < RaysPerSeed; ++ray)
    {
      packet.Start(start, k * RaysPerSeed + ray, ray);
    }
    picture.owners[net.seeds[seeds[k]].at] = seeds[k];
    paths[k] = net.PathsOf(seeds[k]);
  }
  for (int32_t step = 1; step <= picture.grid.steps; ++step)
  {
    packet.Step(picture);
    uint8_t moves[Lanes];
    for (int i = 0; i < Lanes; ++i)
    {
      moves[i] = static_cast<uint8_t>(packet.move[i]);
    }
    for (int k = 0; k < SeedsAtOnce; ++k)
    {
      std::memcpy(paths[k] + (step - 1) * RaysPerSeed, moves + k * RaysPerSeed, RaysPerSeed);
    }
    // A ray that did not move claims its pixel again. That changes nothing, because its earlier claim was less.
    for (int k = 0; k < SeedsAtOnce; ++k)
    {
      const uint32_t claim = picture.Claim(step, seeds[k]);
      CUDASEG_UNROLLED
      for (int ray = 0; ray < RaysPerSeed; ++ray)
      {
        uint32_t & owner = picture.owners[packet.at[k * RaysPerSeed + ray]];
        owner = Min(owner, claim);
      }
    }
  }
  for (int k = 0; k < SeedsAtOnce; ++k)
  {
    const auto total = [k](const int32_t * lanes) HWY_ATTR {
      int32_t sum = 0;
      for (int ray = 0; ray < RaysPerSeed; ++ray)
      {
        sum += lanes[k * RaysPerSeed + ray];
      }
      return sum;
    };
    for (int c = 0; c < Min(picture.channels, TMostChannels); ++c)
    {
      net.MeansOf(seeds[k])[c] = MeanOf(total(packet.sums[c]), total(packet.count));
    }
  }
}

/** Rays read in no order that the processor could foresee, but in a 2D net of fine spacing they reach most cache lines.
 * This reads those of an array that a row of cells may need and the row before did not. Prefetch instructions would be
 * dropped. */
template <typename T>
void
PrefetchCells(const Grid & grid, const volatile T * array, int32_t begin, int32_t end, int32_t row, bool isFirst)
{
  if (grid.Is3D() || grid.spacing > 32)
  {
    return;
  }
  const int32_t reach = grid.steps / 2;
  const int32_t left = Max(begin * grid.spacing - reach, 0);
  const int32_t width = Min(end * grid.spacing + reach, grid.nx) - left;
  const int32_t top = Max(row * grid.spacing + (isFirst ? -reach : reach), 0);
  for (int32_t y = top; y < Min((row + 1) * grid.spacing + reach, grid.ny); ++y)
  {
    const volatile T * line = array + grid.At(left, y, 0);
    for (int32_t x = 0; x < width; x += 64 / sizeof(T))
    {
      static_cast<void>(+line[x]);
    }
  }
}

void
TraceBox(const Net & net, const Grid::Point & begin, const Grid::Point & end)
{
  const Grid & grid = net.picture.grid;
  const auto   trace = net.picture.channels <= 3 ? TracePacket<3> : TracePacket<MostChannels>;
  uint32_t     seeds[SeedsAtOnce];
  int          waiting = 0;
  for (int32_t z = begin.z; z < end.z; ++z)
  {
    for (int32_t y = begin.y; y < end.y; ++y)
    {
      PrefetchCells(grid, net.picture.flux, begin.x, end.x, y, y == begin.y);
      PrefetchCells(grid, net.picture.owners, begin.x, end.x, y, y == begin.y);
      for (int c = 0; c < net.picture.channels; ++c)
      {
        PrefetchCells(grid, net.picture.Channel(c), begin.x, end.x, y, y == begin.y);
      }
      for (int32_t x = begin.x; x < end.x; ++x)
      {
        const auto seed = static_cast<uint32_t>((z * grid.cellsY + y) * grid.cellsX + x);
        seeds[waiting] = seed;
        waiting += net.seeds[seed].IsPlaced() ? 1 : 0;
        if (waiting == SeedsAtOnce)
        {
          trace(net, seeds);
          waiting = 0;
        }
      }
    }
  }
  if (waiting > 0)
  {
    std::fill(seeds + waiting, seeds + SeedsAtOnce, seeds[0]);
    trace(net, seeds);
  }
}

constexpr int MostLanes = 16;

/** Writes the seed of the owner under each ray of a seed, at the start and after each step. A vector's worth of the
 * seed's own number follows them. */
HWY_INLINE void
ReadOwnersOnPaths(const Net & net, uint32_t seed, const int32_t * offsets, uint32_t * others)
{
  const uint32_t * at[RaysPerSeed];
  const uint8_t *  moves = net.PathsOf(seed);
  std::fill_n(at, RaysPerSeed, net.picture.owners + net.seeds[seed].at);
  others = std::fill_n(others, RaysPerSeed, seed);
  CUDASEG_SCALAR
  for (int32_t step = 0; step < net.picture.grid.steps; ++step, moves += RaysPerSeed, others += RaysPerSeed)
  {
    CUDASEG_UNROLLED
    for (int ray = 0; ray < RaysPerSeed; ++ray)
    {
      at[ray] += offsets[moves[ray]];
      others[ray] = net.picture.SeedIn(*at[ray]);
    }
  }
  std::fill_n(others, MostLanes, seed);
}

/** Lists the places in a seed's paths at which a ray comes upon another owner, and returns their number. */
HWY_INLINE size_t
ListMeetings(const uint32_t * others, uint32_t moves, uint32_t seed, uint32_t * places)
{
  const hn::CappedTag<uint32_t, MostLanes> d;
  size_t                                   count = 0;
  for (uint32_t place = 0; place < moves; place += hn::Lanes(d))
  {
    const auto other = hn::LoadU(d, others + RaysPerSeed + place);
    const auto isNew = hn::And(hn::Ne(other, hn::Set(d, seed)), hn::Ne(other, hn::LoadU(d, others + place)));
    count += hn::CompressStore(hn::Iota(d, place), isNew, d, places + count);
  }
  return count;
}

/** Does what MeetRays does, for all rays of some seeds. It first lists, without a branch, where a ray comes upon
 * another owner, and then compares each of those seeds about once. */
HWY_FLATTEN void
MeetInSeeds(const Net & shared, int64_t begin, int64_t end)
{
  const Net     net = shared;
  const Grid &  grid = net.picture.grid;
  const int32_t steps = grid.steps;
  int32_t       offsets[7];
  for (int32_t move = 0; move < 7; ++move)
  {
    offsets[move] = OffsetOf(grid, move);
  }
  for (auto seed = static_cast<uint32_t>(begin); seed < end; ++seed)
  {
    if (const Grid::Point cell = grid.CellOf(static_cast<int32_t>(seed)); cell.x == 0 || seed == begin)
    {
      const auto endX = static_cast<int32_t>(Min<int64_t>(cell.x + end - seed, grid.cellsX));
      PrefetchCells(grid, net.picture.owners, cell.x, endX, cell.y, seed < begin + grid.cellsX);
    }
    uint16_t * lengths = net.lengths + int64_t{ seed } * RaysPerSeed;
    std::fill_n(lengths, RaysPerSeed, static_cast<uint16_t>(steps));
    if (!net.seeds[seed].IsPlaced())
    {
      continue;
    }
    uint32_t others[RaysPerSeed * (MostSteps + 1) + MostLanes];
    uint32_t places[RaysPerSeed * MostSteps + MostLanes];
    ReadOwnersOnPaths(net, seed, offsets, others);
    const size_t count = ListMeetings(others, steps * RaysPerSeed, seed, places);

    uint32_t known[32];
    std::fill_n(known, 32, seed);
    for (size_t i = 0; i < count; ++i)
    {
      const uint32_t other = others[RaysPerSeed + places[i]];
      uint32_t &     slot = known[other * 0x9e3779b1U >> 27];
      uint16_t &     length = lengths[places[i] % RaysPerSeed];
      if (slot != other && length == steps)
      {
        const bool goesOn = LinkIfAlike<Cpu>(net, seed, other);
        slot = goesOn ? other : slot;
        length = goesOn ? length : static_cast<uint16_t>(places[i] / RaysPerSeed);
      }
    }
  }
}

/** Does what EnforceConnectivity does for `width` pixels and their neighbours a stride on, but looks for those with
 * different seeds a vector at a time. */
HWY_INLINE void
EnforceAlong(const EnforceConnectivity<Cpu> & rule, const uint32_t * owners, int32_t stride, size_t width)
{
  const hn::CappedTag<uint32_t, 32> d;
  const auto                        unvisited = hn::Set(d, Unvisited);
  const auto                        seedBits = hn::Set(d, rule.net.picture.SeedIn(Hole));
  constexpr size_t                  Batch = 256;
  uint32_t                          ones[Batch + 32];
  uint32_t                          twos[Batch + 32];
  for (size_t x = 0; x < width;)
  {
    size_t count = 0;
    for (; x < width && count < Batch; x += hn::Lanes(d))
    {
      // The lanes past the end are 0 on both sides, and so do not differ.
      const bool isWhole = x + hn::Lanes(d) <= width;
      const auto one = isWhole ? hn::LoadU(d, owners + x) : hn::LoadN(d, owners + x, width - x);
      const auto two = isWhole ? hn::LoadU(d, owners + stride + x) : hn::LoadN(d, owners + stride + x, width - x);
      const auto differ =
        hn::And(hn::Lt(hn::Max(one, two), unvisited), hn::Ne(hn::And(one, seedBits), hn::And(two, seedBits)));
      hn::CompressStore(one, differ, d, ones + count);
      count += hn::CompressStore(two, differ, d, twos + count);
    }
    for (size_t i = 0; i < count; ++i)
    {
      rule.Link(ones[i], twos[i]);
    }
  }
}

/** It reads no guard, so the owners need none. */
void
EnforceInRows(const Net & shared, int64_t begin, int64_t end)
{
  const EnforceConnectivity<Cpu> rule{ shared };
  const Grid &                   grid = rule.net.picture.grid;
  for (auto row = static_cast<int32_t>(begin); row < end; ++row)
  {
    const uint32_t * owners = rule.net.picture.owners + grid.RowStart(row);
    EnforceAlong(rule, owners, 1, grid.nx - 1);
    EnforceAlong(rule, owners, grid.pitch, row % grid.ny + 1 < grid.ny ? grid.nx : 0);
    EnforceAlong(rule, owners, grid.slice, row / grid.ny + 1 < grid.nz ? grid.nx : 0);
  }
}
} // namespace cudaseg::ray_tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::ray_tracing
{
HWY_EXPORT(TraceBox);
HWY_EXPORT(MeetInSeeds);
HWY_EXPORT(EnforceInRows);

void
TraceCells(const Net & net, const Grid::Point & begin, const Grid::Point & end)
{
  HWY_DYNAMIC_DISPATCH(TraceBox)(net, begin, end);
}

/** Boxes of cells are traced in eight turns, like the colours of a chessboard. Those of one turn are farther apart than
 * rays reach, so their claims need no atomic operation. */
void
TraceRays(Cpu cpu, const Net & net)
{
  const Grid &      grid = net.picture.grid;
  const auto        least = static_cast<int32_t>(DivideUp(2 * grid.steps, grid.spacing));
  const Grid::Point box{ Max(least, 512 / grid.spacing), Max(least, (grid.Is3D() ? 32 : 64) / grid.spacing), least };
  for (int32_t turn = 0; turn < 8; ++turn)
  {
    const Grid::Point first{ turn & 1, turn >> 1 & 1, turn >> 2 };
    const Shape       boxes{ (DivideUp(grid.cellsX, box.x) + 1 - first.x) / 2,
                             (DivideUp(grid.cellsY, box.y) + 1 - first.y) / 2,
                             (DivideUp(grid.cellsZ, box.z) + 1 - first.z) / 2 };
    ParallelFor(cpu.context, boxes.Count(), [&](int64_t task, int) {
      const Voxel       at = VoxelAt(boxes, task);
      const Grid::Point begin{ static_cast<int32_t>(2 * at.x + first.x) * box.x,
                               static_cast<int32_t>(2 * at.y + first.y) * box.y,
                               static_cast<int32_t>(2 * at.z + first.z) * box.z };
      const Grid::Point end{ Min(begin.x + box.x, grid.cellsX),
                             Min(begin.y + box.y, grid.cellsY),
                             Min(begin.z + box.z, grid.cellsZ) };
      TraceCells(net, begin, end);
    });
  }
}

void
LinkSeeds(Cpu cpu, const Net & net)
{
  const Grid &  grid = net.picture.grid;
  const int64_t rays = int64_t{ grid.Seeds() } * RaysPerSeed;
  ParallelRanges(cpu.context, grid.Seeds(), 256, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(MeetInSeeds)(net, begin, end);
  });
  ForEachCostly<2048>(cpu, "", rays, EndRays<Cpu>{ net });
  ParallelRanges(cpu.context, grid.Rows(), DivideUp(1 << 15, grid.nx), [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(EnforceInRows)(net, begin, end);
  });
}
} // namespace cudaseg::ray_tracing
#endif
