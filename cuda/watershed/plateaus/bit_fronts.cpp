// SPDX-License-Identifier: Apache-2.0
#include "watershed/plateaus/bit_fronts.h"

#include "cudaseg/runtime/parallel.h"
#include "primitives/bits.h"

#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "watershed/plateaus/bit_fronts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::watershed::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** Sets the bits of a row's flat voxels, and of those for which IsInFront holds. */
void
PackRow(const Code * codes, int64_t length, uint64_t distance, uint32_t * flat, uint32_t * front)
{
  const hn::CappedTag<Code, 32> d;
  const auto                    ignored = hn::Set(d, distance == 1 ? StepBits : 0);
  const auto                    wanted = hn::Set(d, static_cast<Code>(DistanceTag(distance) | Flat));
  for (int64_t x = 0; x < length; x += 32, ++flat, ++front)
  {
    uint32_t flatBits = 0;
    uint32_t frontBits = 0;
    for (size_t lane = 0; lane < 32; lane += hn::Lanes(d))
    {
      const auto code = hn::LoadU(d, codes + x + lane);
      flatBits |= static_cast<uint32_t>(hn::BitsFromMask(d, hn::Eq(code, hn::Set(d, Flat)))) << lane;
      frontBits |= static_cast<uint32_t>(hn::BitsFromMask(d, hn::Eq(hn::Or(code, ignored), wanted))) << lane;
    }
    const uint32_t inside = BitsThrough(static_cast<int>(std::min<int64_t>(length - x, 32)) - 1);
    *flat = flatBits & inside;
    *front = frontBits & inside;
  }
}

/** For each voxel of a word, whether each of its neighbours is in the front. They are in the order of their steps. */
struct NeighbourBits
{
  HWY_INLINE
  NeighbourBits(const uint32_t * front, int64_t row, int64_t slice)
    : bits{ front[-slice], front[-row], front[0] << 1 | front[-1] >> 31, front[0] >> 1 | front[1] << 31,
            front[row],    front[slice] }
  {}

  uint32_t bits[6];
};

/** Gives steps and marks to the voxels of a word that have joined the front at a distance. */
template <Marks VKind>
HWY_INLINE void
TakeSteps(const Flow & flow, int64_t firstVoxel, uint32_t joined, const NeighbourBits & before, uint64_t distance)
{
  static constexpr Code steps[6] = { StepCode(0, 0, -1), StepCode(0, -1, 0), StepCode(-1, 0, 0),
                                     StepCode(1, 0, 0),  StepCode(0, 1, 0),  StepCode(0, 0, 1) };
  Code * const          codes = flow.codes + firstVoxel;
  uint8_t * const       marks = VKind != Marks::None ? flow.marks + firstVoxel : nullptr;
  const Code            tag = DistanceTag(distance);
  if constexpr (VKind == Marks::Delays)
  {
    const int64_t offsets[6] = { -flow.shape.Slice(), -flow.shape.nx, -1, 1, flow.shape.nx, flow.shape.Slice() };
    for (; joined != 0; joined &= joined - 1)
    {
      const int bit = LowestBit(joined);
      uint32_t  found = NoNeighbour;
      for (int k = 0; k < 6; ++k)
      {
        const uint32_t isAbsent = ~before.bits[k] >> bit & 1;
        found =
          std::min(found, ChoiceOf(marks[bit + (offsets[k] & (int64_t{ isAbsent } - 1))], steps[k]) | isAbsent << 16);
      }
      codes[bit] = static_cast<Code>(tag | found);
      marks[bit] = std::min(marks[bit], DelayOf(found));
    }
    return;
  }
  // The three bits of the number of the first neighbour that is in the front.
  const uint32_t (&in)[6] = before.bits;
  const uint32_t fours = ~(in[0] | in[1] | in[2] | in[3]);
  const uint32_t twos = ~(in[0] | in[1] | fours);
  const uint32_t ones = (~in[0] & in[1]) | (twos & ~in[2]) | (fours & ~in[4]);
  const uint8_t  mark = DistanceMark(distance);
  for (; joined != 0; joined &= joined - 1)
  {
    const int bit = LowestBit(joined);
    codes[bit] = tag | steps[(ones >> bit & 1) | (twos >> bit & 1) << 1 | (fours >> bit & 1) << 2];
    if constexpr (VKind == Marks::Distances)
    {
      marks[bit] = mark;
    }
  }
}

/** Finds the next front in the words `begin` .. `end` - 1, and returns its size there. */
HWY_FLATTEN uint64_t
AdvanceWords(const Flow              flow, // NOLINT(performance-unnecessary-value-param): stores cannot alias a copy.
             const BitFronts::Layout layout,
             uint32_t * HWY_RESTRICT flat,
             const uint32_t * HWY_RESTRICT front,
             uint32_t * HWY_RESTRICT       next,
             int64_t                       begin,
             int64_t                       end,
             uint64_t                      distance)
{
  const hn::ScalableTag<uint32_t> d;
  const int64_t                   slice = layout.sliceWords;
  const int64_t                   row = flow.shape.ny > 1 ? layout.rowWords : 0;
#pragma omp simd
  for (int64_t word = begin; word < end; ++word)
  {
    const uint32_t * at = front + word;
    next[word] =
      flat[word] & (at[-slice] | at[-row] | at[0] << 1 | at[-1] >> 31 | at[0] >> 1 | at[1] << 31 | at[row] | at[slice]);
    flat[word] ^= next[word];
  }

  // The words that have gained voxels are listed first, which saves a branch that cannot be predicted.
  uint32_t   listed[BitFronts::WordsInTask + HWY_MAX_BYTES];
  size_t     count = 0;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t word = begin; word < end; word += lanes)
  {
    const auto words = end - word < lanes ? hn::LoadN(d, next + word, end - word) : hn::LoadU(d, next + word);
    count += hn::CompressStore(
      hn::Iota(d, static_cast<uint32_t>(word - slice)), hn::Ne(words, hn::Zero(d)), d, listed + count);
  }
  const auto voxelOf = [&](uint32_t word) {
    const uint32_t rows = word / static_cast<uint32_t>(layout.rowWords);
    const uint32_t emptyRows = row != 0 ? word / static_cast<uint32_t>(slice) : 0;
    return (rows - emptyRows) * flow.shape.nx + (word - rows * layout.rowWords) * 32;
  };
  int64_t firstVoxels[BitFronts::WordsInTask];
  for (size_t k = 0; k < count; ++k)
  {
    firstVoxels[k] = voxelOf(listed[k]);
  }
  uint64_t size = 0;
  for (size_t k = 0; k < count; ++k)
  {
    const int64_t later = firstVoxels[std::min(k + 12, count - 1)];
    __builtin_prefetch(flow.codes + later + 16, 1);
    __builtin_prefetch((flow.marks != nullptr ? flow.marks : flow.codes) + later + 16, 1);
    const int64_t       word = listed[k] + slice;
    const NeighbourBits before(front + word, row, slice);
    size += CountBits(next[word]);
    const auto take = [&](auto kind) HWY_ATTR {
      TakeSteps<decltype(kind)::value>(flow, firstVoxels[k], next[word], before, distance);
    };
    flow.kind == Marks::Delays      ? take(std::integral_constant<Marks, Marks::Delays>{})
    : flow.kind == Marks::Distances ? take(std::integral_constant<Marks, Marks::Distances>{})
                                    : take(std::integral_constant<Marks, Marks::None>{});
  }
  return size;
}
} // namespace cudaseg::watershed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::watershed
{
HWY_EXPORT(PackRow);
HWY_EXPORT(AdvanceWords);

namespace
{
/** Making the images costs about as much as advancing a list with one voxel in so many. */
constexpr uint64_t VoxelsForStarting = 256;
/** The same for advancing them once. */
constexpr uint64_t VoxelsForGoingOn = 2048;

int64_t
FirstWordOf(const BitFronts::Layout & layout, const Shape & shape, int64_t row)
{
  return (row / shape.ny + 1) * layout.sliceWords + row % shape.ny * layout.rowWords;
}
} // namespace

BitFronts::Layout::Layout(const Shape & shape)
  : rowWords(shape.nx / 32 + 1)
  , sliceWords(rowWords * (shape.ny > 1 ? shape.ny + 1 : 1))
  , words(sliceWords * (shape.nz + 2))
{}

bool
BitFronts::IsWorthStarting(const Flow & flow, uint64_t size)
{
  const int64_t voxels = flow.shape.Count();
  const int64_t words = Layout(flow.shape).words;
  // The three images may take three quarters of a byte a voxel, which rules out very short rows.
  return !flow.fullyConnected && size > voxels / VoxelsForStarting && 16 * words <= voxels && words <= UINT32_MAX;
}

template <typename TVisit>
void
BitFronts::ForEachInFront(int64_t firstRow, int64_t endRow, const TVisit & visit) const
{
  for (int64_t row = firstRow; row < endRow; ++row)
  {
    const uint32_t * words = m_Front.Data() + FirstWordOf(m_Layout, m_Flow.shape, row);
    for (int64_t column = 0; column < m_Layout.rowWords; ++column)
    {
      for (uint32_t bits = words[column]; bits != 0; bits &= bits - 1)
      {
        visit(row * m_Flow.shape.nx + column * 32 + LowestBit(bits));
      }
    }
  }
}

BitFronts::BitFronts(Context & context, const Flow & flow, uint64_t distance)
  : m_Context(context)
  , m_Flow(flow)
  , m_Layout(flow.shape)
  , m_Flat(context, m_Layout.words)
  , m_Front(context, m_Layout.words)
  , m_Next(context, m_Layout.words)
  , m_Distance(distance)
{
  m_Flat.Zero();
  m_Front.Zero();
  m_Next.Zero();
  const Shape & shape = flow.shape;
  const int64_t grain = DivideUp(1 << 17, shape.nx);
  ParallelRanges(context, shape.Rows(), grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
    {
      const int64_t word = FirstWordOf(m_Layout, shape, row);
      HWY_DYNAMIC_DISPATCH(PackRow)(
        flow.codes + row * shape.nx, shape.nx, distance, m_Flat.Data() + word, m_Front.Data() + word);
    }
  });
  std::atomic<uint64_t> size{ 0 };
  ParallelRanges(context, shape.Rows(), grain, [&](int64_t begin, int64_t end) {
    uint64_t count = 0;
    ForEachInFront(begin, end, [&](int64_t voxel) {
      TakeStep<Cpu>(flow,
                    voxel,
                    distance,
                    distance > 1 ? ChooseStep<Cpu>(flow, voxel, distance, [](Code, int64_t) {}) : NoNeighbour);
      ++count;
    });
    size += count;
  });
  m_Size = size;
}

bool
BitFronts::IsNarrow() const
{
  return m_Size <= m_Flow.shape.Count() / VoxelsForGoingOn;
}

void
BitFronts::Inject(int64_t voxel, uint8_t delay)
{
  const int64_t  x = voxel % m_Flow.shape.nx;
  const int64_t  word = FirstWordOf(m_Layout, m_Flow.shape, voxel / m_Flow.shape.nx) + x / 32;
  const uint32_t bit = uint32_t{ 1 } << x % 32;
  if ((m_Flat.Data()[word] & bit) != 0)
  {
    m_Flat.Data()[word] ^= bit;
    m_Front.Data()[word] |= bit;
    ++m_Size;
    m_Flow.codes[voxel] |= DistanceTag(m_Distance);
    TakeStep<Cpu>(m_Flow, voxel, m_Distance, NoNeighbour);
  }
  if (m_Flow.kind == Marks::Delays && (m_Front.Data()[word] & bit) != 0)
  {
    m_Flow.marks[voxel] = std::min(m_Flow.marks[voxel], delay);
  }
}

void
BitFronts::Advance(const FaceLog & log)
{
  const Shape & shape = m_Flow.shape;
  for (int face = 0; log.entries != nullptr && face < 4; ++face)
  {
    if (const int64_t row = log.starts[face] / shape.nx; row >= 0)
    {
      ForEachInFront(row, row + shape.ny, [&](int64_t voxel) { log.Note<Alone>(m_Flow, m_Distance, voxel); });
    }
  }
  ++m_Distance;
  std::atomic<uint64_t> size{ 0 };
  const int64_t         first = m_Layout.sliceWords;
  const int64_t         words = m_Layout.words - 2 * first;
  // Few and long ranges leave each thread the same part of the images from front to front.
  ParallelRanges(
    m_Context, words, std::max(WordsInTask, words / 4 / m_Context.Threads()), [&](int64_t begin, int64_t end) {
      for (; begin < end; begin += WordsInTask)
      {
        size += HWY_DYNAMIC_DISPATCH(AdvanceWords)(m_Flow,
                                                   m_Layout,
                                                   m_Flat.Data(),
                                                   m_Front.Data(),
                                                   m_Next.Data(),
                                                   first + begin,
                                                   first + std::min(end, begin + WordsInTask),
                                                   m_Distance);
      }
    });
  m_Size = size;
  std::swap(m_Front, m_Next);
}

void
BitFronts::List(const Fronts & fronts) const
{
  *fronts.state = FrontState::At(m_Distance, 0);
  ForEachInFront(
    0, m_Size > 0 ? m_Flow.shape.Rows() : 0, [&](int64_t voxel) { fronts.Append<Alone>(m_Distance, &voxel, 1); });
}
} // namespace cudaseg::watershed
#endif
