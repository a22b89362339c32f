// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "emulated/synchronization.h"
#include "random.h"
#include "sanitizers.h"
#include "shared_memory.h"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cudaseg::emulator::detail
{

class Fibre;

/** A thread's place in its block. */
struct Seat
{
  uint3    m_Index;
  unsigned m_Rank;
};

struct Thread
{
  Seat    m_Seat;
  Fibre * m_Fibre; ///< Null unless the thread is suspended.

  // The warp operation or barrier that it last entered.
  WarpOperation m_Operation;
  unsigned      m_Mask;
  int           m_Source;
  std::uint64_t m_Value;
  std::uint64_t m_Result;
  Ordering *    m_Ordering;
};

/** Knows which threads of one block can run and what the others wait for. It switches no fibres. */
class Block
{
public:
  /** Threads start in the order of `seats`, from a random place in it. */
  void
  Open(uint3 index, const std::vector<Seat> & seats, std::size_t dynamicSharedBytes, Random & random);

  /** Removes a random thread from those that can run. Null if none can. */
  Thread *
  Pick()
  {
    const std::size_t ready = m_Ready.size();
    if (ready > 0)
    {
      const unsigned choice = m_Random.Below(ready + m_Unstarted);
      if (choice < ready)
      {
        Thread * thread = m_Ready[choice];
        m_Ready[choice] = m_Ready.back();
        m_Ready.pop_back();
        return thread;
      }
    }
    if (m_Unstarted == 0)
    {
      return nullptr;
    }
    const unsigned place = --m_Unstarted + m_Rotation;
    return &m_Threads[m_Seats[place < m_Size ? place : place - m_Size].m_Rank];
  }

  void
  MakeReady(Thread & thread)
  {
    m_Ready.push_back(&thread);
  }

  void
  Exit(const Thread & thread)
  {
    --m_Alive;
    Warp & warp = m_Warps[thread.m_Seat.m_Rank / warpSize];
    warp.m_Alive &= ~(1U << thread.m_Seat.m_Rank % warpSize);
    if (warp.m_Waiting != 0)
    {
      CompleteAll(thread.m_Seat.m_Rank / warpSize);
    }
  }

  /** Makes the thread wait, with its m_Ordering set. False if others wait at a different barrier. */
  bool
  EnterBarrier(Thread & thread, bool vote, SourceLine where);

  /** Makes the thread wait, with its m_Ordering set, in the operation that its fields describe. */
  void
  EnterWarpOperation(Thread & thread);

  [[nodiscard]] bool
  IsFinished() const
  {
    return m_Alive == 0;
  }

  [[nodiscard]] std::string
  DescribeWaits() const;

  [[nodiscard]] uint3
  Index() const
  {
    return m_Index;
  }

  SharedMemory &
  Shared()
  {
    return m_Shared;
  }

  /** Forgets the seats, which change from one launch to the next. */
  void
  Clear();

private:
  struct Warp
  {
    unsigned                m_Alive;
    unsigned                m_Waiting;
    unsigned                m_Operations;
    std::array<Ordering, 8> m_Orderings;
  };

  /** Resumes the lanes that wait with `lane`, if all are there. */
  void
  Complete(unsigned warpIndex, unsigned lane);

  void
  CompleteAll(unsigned warpIndex);

  uint3        m_Index{};
  const Seat * m_Seats = nullptr;
  unsigned     m_Size = 0;
  unsigned     m_Rotation = 0;
  unsigned     m_Unstarted = 0;
  unsigned     m_Alive = 0;
  Random       m_Random;
  SharedMemory m_Shared;

  std::vector<Thread>   m_Threads;
  std::vector<Thread *> m_Ready;
  std::array<Warp, 32>  m_Warps{};

  std::vector<Thread *> m_AtBarrier;
  SourceLine            m_Barrier{};
  unsigned              m_Votes = 0;
  unsigned              m_BarriersPassed = 0;
  // With only one, a thread that had reached the next barrier would be ordered before those still leaving this one.
  std::array<Ordering, 2> m_BarrierOrderings{};
};

} // namespace cudaseg::emulator::detail
