// SPDX-License-Identifier: Apache-2.0

#include "block.h"

#include <cstring>
#include <sstream>

namespace cudaseg::emulator::detail
{
namespace
{

unsigned
LowestLane(unsigned lanes)
{
  return static_cast<unsigned>(__builtin_ctz(lanes));
}

bool
SameOperation(const Thread & a, const Thread & b)
{
  return a.m_Operation == b.m_Operation && a.m_Mask == b.m_Mask;
}

} // namespace

void
Block::Clear()
{
  m_Threads.clear();
  m_Ready.clear();
  m_AtBarrier.clear();
  m_Alive = 0;
  m_Votes = 0;
}

void
Block::Open(uint3 index, const std::vector<Seat> & seats, std::size_t dynamicSharedBytes, Random & random)
{
  if (m_Threads.empty())
  {
    m_Threads.resize(seats.size());
    for (const Seat & seat : seats)
    {
      m_Threads[seat.m_Rank].m_Seat = seat;
    }
  }
  m_Index = index;
  m_Seats = seats.data();
  m_Size = m_Unstarted = m_Alive = static_cast<unsigned>(seats.size());
  m_Random = Random(random.Next());
  m_Rotation = m_Random.Below(m_Size);
  m_Shared.Reset(dynamicSharedBytes, m_Random);
  for (unsigned first = 0; first < m_Size; first += warpSize)
  {
    Warp & warp = m_Warps[first / warpSize];
    warp.m_Alive = m_Size - first >= warpSize ? ~0U : (1U << (m_Size - first)) - 1;
    warp.m_Waiting = 0;
  }
}

bool
Block::EnterBarrier(Thread & thread, bool vote, SourceLine where)
{
  if (m_AtBarrier.empty())
  {
    m_Barrier = where;
  }
  else if (where.m_Line != m_Barrier.m_Line ||
           (where.m_File != m_Barrier.m_File && std::strcmp(where.m_File, m_Barrier.m_File) != 0))
  {
    return false;
  }
  thread.m_Ordering = &m_BarrierOrderings[m_BarriersPassed % 2];
  m_AtBarrier.push_back(&thread);
  m_Votes += vote ? 1 : 0;
  if (m_AtBarrier.size() == m_Size)
  {
    for (Thread * waiting : m_AtBarrier)
    {
      waiting->m_Result = m_Votes;
    }
    m_Ready.swap(m_AtBarrier); // Every thread is here, so none was ready.
    m_Votes = 0;
    ++m_BarriersPassed;
  }
  return true;
}

void
Block::EnterWarpOperation(Thread & thread)
{
  const unsigned warpIndex = thread.m_Seat.m_Rank / warpSize;
  const unsigned lane = thread.m_Seat.m_Rank % warpSize;
  Warp &         warp = m_Warps[warpIndex];

  const unsigned peers = warp.m_Waiting & thread.m_Mask;
  thread.m_Ordering = peers != 0 ? m_Threads[warpIndex * warpSize + LowestLane(peers)].m_Ordering
                                 : &warp.m_Orderings[warp.m_Operations++ % warp.m_Orderings.size()];
  warp.m_Waiting |= 1U << lane;
  Complete(warpIndex, lane);
}

void
Block::Complete(unsigned warpIndex, unsigned lane)
{
  Warp &         warp = m_Warps[warpIndex];
  Thread *       lanes = &m_Threads[warpIndex * warpSize];
  const unsigned group = lanes[lane].m_Mask & warp.m_Alive;
  if ((group & ~warp.m_Waiting) != 0)
  {
    return;
  }
  unsigned ballot = 0;
  for (unsigned left = group; left != 0; left &= left - 1)
  {
    const Thread & member = lanes[LowestLane(left)];
    if (!SameOperation(member, lanes[lane]))
    {
      return;
    }
    ballot |= member.m_Value != 0 ? 1U << LowestLane(left) : 0;
  }
  for (unsigned left = group; left != 0; left &= left - 1)
  {
    Thread & member = lanes[LowestLane(left)];
    member.m_Result = ballot;
    if (member.m_Operation == WarpOperation::Shuffle)
    {
      // Reading an absent lane is allowed, but the value is undefined.
      member.m_Result = ((group >> member.m_Source) & 1U) != 0 ? lanes[member.m_Source].m_Value : m_Random.Garbage();
    }
    m_Ready.push_back(&member);
  }
  warp.m_Waiting &= ~group;
}

void
Block::CompleteAll(unsigned warpIndex)
{
  const Warp & warp = m_Warps[warpIndex];
  for (unsigned left = warp.m_Waiting; left != 0; left &= (left - 1) & warp.m_Waiting)
  {
    Complete(warpIndex, LowestLane(left));
  }
}

std::string
Block::DescribeWaits() const
{
  std::ostringstream text;
  text << m_Size - m_Alive << " of " << m_Size << " threads have returned";
  if (!m_AtBarrier.empty())
  {
    text << "; " << m_AtBarrier.size() << " wait at " << m_Barrier.m_File << ':' << m_Barrier.m_Line;
  }
  for (unsigned warpIndex = 0; warpIndex * warpSize < m_Size; ++warpIndex)
  {
    if (const unsigned waiting = m_Warps[warpIndex].m_Waiting; waiting != 0)
    {
      text << "; lanes 0x" << std::hex << waiting << " wait for mask 0x"
           << m_Threads[warpIndex * warpSize + LowestLane(waiting)].m_Mask << std::dec << " in warp " << warpIndex;
    }
  }
  return text.str();
}

} // namespace cudaseg::emulator::detail
