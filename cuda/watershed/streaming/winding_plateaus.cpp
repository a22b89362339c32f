// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/winding_plateaus.h"

#include "watershed/plateaus/plateaus.h"
#include "watershed/streaming/tiled_codes.h"

#include <algorithm>

namespace cudaseg::watershed
{
namespace
{
/** A voxel whose step has been forgotten, and that the search has not reached yet. */
constexpr Code Unreached = 0x3c;

constexpr Code
InFront(uint64_t distance)
{
  return DistanceTag(distance) | Flat;
}

class Search
{
public:
  Search(Context & context, const Flow & grid, TiledCodes & codes, TiledCodes * marks)
    : m_Context(context)
    , m_Grid(grid)
    , m_Codes(codes)
    , m_Marks(marks)
  {}

  /** Forgets the steps of the voxels in `pending` and of those connected to them, and lists those at distance 2. */
  void
  Forget(VoxelQueue & pending, VoxelQueue & front)
  {
    // A seed may be listed twice, or be reached from another seed.
    for (uint64_t seeds = pending.Size(); seeds > 0; --seeds)
    {
      const int64_t index = pending.Pop();
      Claim(VoxelAt(m_Grid.shape, index), index, pending);
    }
    while (pending.Size() > 0)
    {
      const int64_t index = Next(pending);
      const Voxel   at = VoxelAt(m_Grid.shape, index);
      bool          isSecond = false;
      m_Grid.ForEachNeighbour(at, [&](Code step, int64_t offset) {
        isSecond |= (Claim(Moved(at, step), index + offset, pending) & ~StepBits) == DistanceTag(1);
      });
      if (isSecond)
      {
        m_Codes.Set(at, InFront(2));
        front.Push(index);
      }
    }
  }

  /** The search of plateaus.h, from distance 2 on. */
  void
  Advance(VoxelQueue & front, const std::function<void(int64_t, uint64_t)> & reached)
  {
    for (uint64_t distance = 2; front.Size() > 0; ++distance)
    {
      for (uint64_t left = front.Size(); left > 0; --left)
      {
        const int64_t index = Next(front);
        const Voxel   at = VoxelAt(m_Grid.shape, index);
        uint32_t      found = NoNeighbour;
        m_Grid.ForEachNeighbour(at, [&](Code step, int64_t offset) {
          const Code code = m_Codes.Get(Moved(at, step));
          if ((code & ~StepBits) == DistanceTag(distance - 1))
          {
            found = std::min(found, ChoiceOf(m_Grid.kind == Marks::Delays ? m_Marks->Get(Moved(at, step)) : 0, step));
          }
          if (code == Unreached)
          {
            m_Codes.Set(Moved(at, step), InFront(distance + 1));
            front.Push(index + offset);
          }
        });
        m_Codes.Set(at, static_cast<Code>(DistanceTag(distance) | found));
        if (m_Marks != nullptr)
        {
          m_Marks->Set(at, m_Grid.kind == Marks::Delays ? DelayOf(found) : DistanceMark(distance));
        }
        if (reached)
        {
          reached(index, distance * FaceLog::Delays + DelayOf(found));
        }
      }
    }
  }

private:
  static Voxel
  Moved(const Voxel & at, Code code)
  {
    const Voxel step = StepOf(code);
    return { at.x + step.x, at.y + step.y, at.z + step.z };
  }

  /** Queues a voxel that is beyond distance 1, unless it has been queued before. Returns the code that it had. */
  Code
  Claim(const Voxel & at, int64_t index, VoxelQueue & pending)
  {
    const Code code = m_Codes.Get(at);
    if (code == Flat || (code >= DistanceTag(2) && code != InFront(2)))
    {
      m_Codes.Set(at, Unreached);
      pending.Push(index);
    }
    return code;
  }

  int64_t
  Next(VoxelQueue & queue)
  {
    if (++m_Visited % 65536 == 0)
    {
      m_Context.Tick();
    }
    return queue.Pop();
  }

  Context &    m_Context;
  Flow         m_Grid;
  TiledCodes & m_Codes;
  TiledCodes * m_Marks; ///< It is null unless the grid has a kind of marks.
  uint64_t     m_Visited = 0;
};
} // namespace

void
VoxelQueue::Push(int64_t voxel)
{
  m_Tail.push_back(voxel);
  if (m_Tail.size() == m_PieceLength)
  {
    m_File.Write(m_Written++ * m_PieceLength * sizeof voxel, m_Tail.data(), m_PieceLength * sizeof voxel);
    m_Tail.clear();
  }
}

int64_t
VoxelQueue::Pop()
{
  if (m_Next == m_Head.size())
  {
    m_Next = 0;
    if (m_Read < m_Written)
    {
      m_Head.resize(m_PieceLength);
      m_File.Read(m_Read++ * m_PieceLength * sizeof(int64_t), m_Head.data(), m_PieceLength * sizeof(int64_t));
    }
    else
    {
      m_Head.swap(m_Tail);
      m_Tail.clear();
      m_Read = m_Written = 0;
    }
  }
  return m_Head[m_Next++];
}

void
SplitWindingPlateaus(Context &                                      context,
                     const Shape &                                  shape,
                     const StoredFlow &                             stored,
                     VoxelQueue &                                   seeds,
                     size_t                                         bytes,
                     const std::string &                            scratchDirectory,
                     const std::function<void(int64_t, uint64_t)> & reached)
{
  Context                   host({ Backend::Cpu, /* threads */ 1 });
  const size_t              share = stored.marks != nullptr ? bytes / 2 : bytes;
  TiledCodes                tiles(host, shape, stored.codes, share, scratchDirectory);
  std::optional<TiledCodes> marks;
  if (stored.marks != nullptr)
  {
    marks.emplace(host, shape, *stored.marks, share, scratchDirectory);
  }
  VoxelQueue front(scratchDirectory, std::clamp<size_t>(bytes / 256, 64, 65536));
  Search     search(context, { nullptr, shape, stored.fullyConnected, stored.kind }, tiles, marks ? &*marks : nullptr);
  search.Forget(seeds, front);
  search.Advance(front, reached);
  tiles.Store();
  if (marks && stored.kind == Marks::Distances) // Delays are of no more use.
  {
    marks->Store();
  }
}
} // namespace cudaseg::watershed
