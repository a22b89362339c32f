// SPDX-License-Identifier: Apache-2.0
#include "watershed/phases.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "watershed/plateaus/plateaus_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::watershed::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<Code, 64> Codes;

/** Appends `first + bit` for the set bits that come before `end`. */
HWY_INLINE int64_t *
AppendBits(uint64_t bits, int64_t first, int64_t end, int64_t * found)
{
  for (; bits != 0; bits &= bits - 1)
  {
    *found = first + static_cast<int64_t>(hwy::Num0BitsBelowLS1Bit_Nonzero64(bits));
    found += *found < end ? 1 : 0;
  }
  return found;
}

/** Lists the flat voxels that may be beside an exit. */
HWY_FLATTEN int64_t *
FindCandidates(const Flow & shared, ExitBits exits, int64_t begin, int64_t end, int64_t * found)
{
  const Flow                    flow = shared; // No store can alias the copy.
  const hn::CappedTag<Code, 32> d;
  for (int64_t i = begin; i < end; i += 32)
  {
    uint32_t flat = 0;
    for (size_t lane = 0; lane < 32; lane += hn::Lanes(d))
    {
      flat |= static_cast<uint32_t>(hn::BitsFromMask(d, hn::Eq(hn::LoadU(d, flow.codes + i + lane), hn::Set(d, Flat))))
              << lane;
    }
    found = AppendBits(flat != 0 ? flat & BesideExits(flow, exits, i) : 0, i, end, found);
  }
  return found;
}

/** Lists the voxels for which IsInFront holds. */
int64_t *
FindFront(const Flow & flow, uint64_t distance, int64_t begin, int64_t end, int64_t * found)
{
  const auto ignored = hn::Set(Codes, distance == 1 ? StepBits : 0);
  const auto wanted = hn::Set(Codes, static_cast<Code>(DistanceTag(distance) | Flat));
  for (int64_t i = begin; i < end; i += static_cast<int64_t>(hn::Lanes(Codes)))
  {
    found = AppendBits(
      hn::BitsFromMask(Codes, hn::Eq(hn::Or(hn::LoadU(Codes, flow.codes + i), ignored), wanted)), i, end, found);
  }
  return found;
}
} // namespace cudaseg::watershed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::watershed
{
HWY_EXPORT(FindCandidates);
HWY_EXPORT(FindFront);

namespace
{
constexpr int64_t BatchVoxels = 2048;
using Batch = std::array<int64_t, BatchVoxels + 1>;

/** Calls `body(begin, end)` on batches that cover the volume. Slabs take turns, even ones and then odd ones, and each
 * is thicker than a neighbourhood, so vector loads never meet another thread's writes. */
template <typename TBody>
void
ForEachBatchApart(Context & context, const Shape & shape, const TBody & body)
{
  const int64_t reach = shape.Slice() + shape.nx + CodePadding;
  const int64_t slabVoxels = std::max<int64_t>(2 * reach, 1 << 16);
  const int64_t slabs = DivideUp(shape.Count(), slabVoxels);
  for (const int64_t parity : { 0, 1 })
  {
    ParallelFor(context, (slabs + 1 - parity) / 2, [&](int64_t task, int) {
      const int64_t first = (2 * task + parity) * slabVoxels;
      const int64_t end = std::min(shape.Count(), first + slabVoxels);
      for (int64_t begin = first; begin < end; begin += BatchVoxels)
      {
        body(begin, std::min(end, begin + BatchVoxels));
      }
    });
  }
}

/** AdvanceVoxel for face neighbours, without a branch that depends on the data. It appends the flat neighbours to
 * `candidates`, and leaves claiming them to the caller. */
template <bool VHasDelays>
inline int64_t *
StepAndList(const Flow & flow, int64_t index, uint64_t distance, Code before, int64_t * candidates)
{
  // A neighbour outside the volume is replaced by the voxel itself, which is neither flat nor in the front before.
  const Shape &  shape = flow.shape;
  const Voxel    at = VoxelAt(shape, index);
  const int64_t  offsets[6] = { at.z + 1 < shape.nz ? shape.Slice() : 0,
                                at.y + 1 < shape.ny ? shape.nx : 0,
                                at.x + 1 < shape.nx ? 1 : 0,
                                at.x > 0 ? -1 : 0,
                                at.y > 0 ? -shape.nx : 0,
                                at.z > 0 ? -shape.Slice() : 0 };
  constexpr Code steps[6] = { StepCode(0, 0, 1),  StepCode(0, 1, 0),  StepCode(1, 0, 0),
                              StepCode(-1, 0, 0), StepCode(0, -1, 0), StepCode(0, 0, -1) };
  uint32_t       found = NoNeighbour;
#  pragma GCC    unroll 6
  for (int i = 0; i < 6; ++i)
  {
    const int64_t  neighbour = index + offsets[i];
    const Code     code = Atomic<Cpu>::Load(flow.codes + neighbour);
    const uint32_t choice = ChoiceOf(VHasDelays ? Atomic<Cpu>::Load(flow.marks + neighbour) : 0, steps[i]);
    found = std::min(found, choice | (uint32_t{ (code & ~StepBits) != before } << 16));
    *candidates = neighbour;
    candidates += code == Flat ? 1 : 0;
  }
  TakeStep<Cpu>(flow, index, distance, found);
  return candidates;
}

/** Claims the candidates that are still flat, and moves them to the start. Returns how many there are. */
uint64_t
Claim(Code * codes, int64_t * candidates, const int64_t * end, Code after, bool isAlone)
{
  uint64_t count = 0;
  for (const int64_t * candidate = candidates; candidate != end; ++candidate)
  {
    Code *     code = codes + *candidate;
    const bool isFlat = Atomic<Cpu>::Load(code) == Flat;
    candidates[count] = *candidate;
    if (isAlone)
    {
      Atomic<Cpu>::Store(code, static_cast<Code>(after | Flat));
    }
    count += (isAlone ? isFlat : isFlat && Atomic<Cpu>::Or(code, after) == Flat) ? 1 : 0;
  }
  return count;
}

/** Advances the voxels, and lists those that they reach a batch at a time. If it `isAlone`, no other thread writes near
 * them. */
void
AdvanceAll(const Flow      flow, // NOLINT(performance-unnecessary-value-param): byte stores cannot alias a copy.
           const Fronts &  fronts,
           uint64_t        distance,
           const int64_t * voxel,
           const int64_t * end,
           bool            isAlone)
{
  const Code before = DistanceTag(distance - 1);
  Batch      reached;
  int64_t *  next = reached.data();
  for (; voxel != end; ++voxel)
  {
    if (flow.fullyConnected)
    {
      AdvanceVoxel<Cpu>(flow, *voxel, distance, [&](Code, int64_t index) { *next++ = index; });
    }
    else
    {
      next = flow.kind == Marks::Delays ? StepAndList<true>(flow, *voxel, distance, before, next)
                                        : StepAndList<false>(flow, *voxel, distance, before, next);
    }
    fronts.log.Note<Cpu>(flow, distance, *voxel);
    if (next - reached.data() > BatchVoxels - 26 || voxel + 1 == end)
    {
      const uint64_t count = flow.fullyConnected
                               ? next - reached.data()
                               : Claim(flow.codes, reached.data(), next, DistanceTag(distance + 1), isAlone);
      fronts.Append<Cpu>(distance + 1, reached.data(), count);
      next = reached.data();
    }
  }
}
} // namespace

void
JoinExits(Cpu cpu, ConstPixels relief, const Flow & flow, ExitBits exits, const Fronts & fronts)
{
  relief.Visit(PixelTypes{}, [&](const auto * values) {
    ForEachBatchApart(cpu.context, flow.shape, [&](int64_t begin, int64_t end) {
      const Flow      local = flow;
      Batch           batch;
      const int64_t * last = HWY_DYNAMIC_DISPATCH(FindCandidates)(flow, exits, begin, end, batch.data());
      uint64_t        joined = 0;
      for (const int64_t * candidate = batch.data(); candidate != last; ++candidate)
      {
        const int64_t i = batch[joined] = *candidate;
        joined += JoinExit<Cpu>(local, values, i) ? 1 : 0;
      }
      if (joined > 0)
      {
        fronts.Append<Cpu>(1, batch.data(), joined);
      }
    });
  });
}

void
AdvanceWide(Cpu cpu, const Flow & flow, const Fronts & fronts, uint64_t distance)
{
  const FrontState now = *fronts.state;
  fronts.MoveOn<Cpu>(distance);
  if (now.Size() <= fronts.capacity)
  {
    // Few and long ranges: the list is roughly in order of place, so threads stay off each other's cache lines.
    const auto      size = static_cast<int64_t>(now.Size());
    const int64_t * list = fronts.List(distance);
    const int64_t   grain = std::max<int64_t>(4096, DivideUp(size, cpu.context.Threads()));
    ParallelRanges(cpu.context, size, grain, [&](int64_t begin, int64_t end) {
      AdvanceAll(flow, fronts, distance, list + begin, list + end, /* isAlone */ grain >= size);
    });
    return;
  }
  ForEachBatchApart(cpu.context, flow.shape, [&](int64_t begin, int64_t end) {
    Batch batch;
    AdvanceAll(flow,
               fronts,
               distance,
               batch.data(),
               HWY_DYNAMIC_DISPATCH(FindFront)(flow, distance, begin, end, batch.data()),
               /* isAlone */ true);
  });
}

void
AdvanceNarrow(Cpu, const Flow & flow, const Fronts & fronts)
{
  FrontState & state = *fronts.state;
  for (int done = 0; done < FrontsPerVisit && state.distance < fronts.stopDistance && fronts.IsNarrow(state.Size());
       ++done)
  {
    const int64_t * list = fronts.List(state.distance);
    AdvanceAll(flow, fronts, state.distance, list, list + state.Size(), /* isAlone */ true);
    fronts.MoveOn<Cpu>(state.distance);
  }
}
} // namespace cudaseg::watershed
#endif
