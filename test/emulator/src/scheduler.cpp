// SPDX-License-Identifier: Apache-2.0

#include "scheduler.h"

#include "block.h"
#include "device_limits.h"
#include "emulated/atomics.h"
#include "emulator.h"
#include "fibre.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>

uint3 threadIdx;
uint3 blockIdx;
dim3  blockDim;
dim3  gridDim;

namespace cudaseg::emulator::detail
{
namespace
{

// To ThreadSanitizer, blocks that took turns at the address of a `__shared__` variable would seem to race.
constexpr std::size_t ResidentBlocks = DetectingRaces ? 1 : 3;

// Changing blocks copies their shared memory, so it is done at one in this many suspensions.
constexpr unsigned SuspensionsPerTurn = 32;

// ThreadSanitizer sees no race between two threads that ran on one fibre, so it gets a choice of this many.
constexpr std::size_t FibreChoice = DetectingRaces ? 32 : 1;

/** Passes the processor from one device thread to the next. There is no scheduling fibre: a thread that stops picks
 * its successor, and one that returns starts its successor on the same stack. A kernel that never waits therefore
 * runs as a plain loop. */
class Scheduler
{
public:
  static Scheduler &
  Instance()
  {
    // Never destroyed: the destructor of a static object may still run queued kernels.
    static auto & instance = *new Scheduler;
    return instance;
  }

  std::string
  Run(const cudaLaunchConfig_t & config, const KernelCall & call, std::uint64_t seed)
  {
    Prepare(config, call, seed);
    Fibre host;
    m_Host = m_Fibre = &host;
    m_Launched.Release();
    OpenBlock();
    Resume(m_Block->Pick());
    m_Finished.Acquire();
    m_Host = m_Fibre = nullptr;
    if (!m_Fault.empty())
    {
      // Some fibres are stuck inside the kernel.
      m_Idle.clear();
      m_Fibres.clear();
    }
    return std::exchange(m_Fault, {});
  }

  void
  Yield()
  {
    m_Block->MakeReady(*m_Thread);
    Suspend();
    // ThreadSanitizer does not model fences. Data that is published with a fence is read after an atomic or a fence.
    m_Fenced.Acquire();
  }

  void
  Fence()
  {
    m_Fenced.Release();
    Yield();
  }

  int
  BlockBarrier(bool vote, SourceLine where)
  {
    Thread & self = *m_Thread;
    if (!m_Block->EnterBarrier(self, vote, where))
    {
      Abandon([&]() -> std::string {
        return std::string("divergent barrier: a thread reached ") + where.m_File + ':' + std::to_string(where.m_Line) +
               " while " + m_Block->DescribeWaits();
      });
    }
    SuspendInOrder(*self.m_Ordering);
    return static_cast<int>(self.m_Result);
  }

  std::uint64_t
  WarpExchange(WarpOperation operation, unsigned mask, std::uint64_t value, int source)
  {
    Thread & self = *m_Thread;
    if (((mask >> self.m_Seat.m_Rank % warpSize) & 1U) == 0)
    {
      Abandon([&]() -> std::string {
        return "thread " + std::to_string(self.m_Seat.m_Rank) + " is not in the mask of its own warp operation";
      });
    }
    self.m_Operation = operation;
    self.m_Mask = mask;
    self.m_Value = value;
    self.m_Source = source & (warpSize - 1);
    m_Block->EnterWarpOperation(self);
    if (operation == WarpOperation::Barrier)
    {
      SuspendInOrder(*self.m_Ordering);
    }
    else
    {
      Suspend(); // Votes and shuffles order no memory.
    }
    return self.m_Result;
  }

  void
  DeclareShared(SharedSite & site)
  {
    if (site.m_Variables == nullptr)
    {
      site.m_Variables = FindStaticShared(site);
      if (site.m_Variables == nullptr)
      {
        Abandon([&]() -> std::string {
          return "no symbol names this kernel's __shared__ variables; do not strip the program";
        });
      }
    }
    SharedMemory & shared = m_Block->Shared();
    if (!shared.Holds(*site.m_Variables))
    {
      m_SharingBlocks += shared.HasStatic() ? 0 : 1;
      shared.Add(*site.m_Variables, m_Random);
      if (shared.Bytes() > limits::SharedBytes)
      {
        Abandon([&]() -> std::string {
          return "the block uses " + std::to_string(shared.Bytes()) + " bytes of shared memory; the limit is " +
                 std::to_string(limits::SharedBytes);
        });
      }
    }
    m_SharedVacated[(m_SharingBlocks + 1) % 2].Acquire();
  }

  void *
  DynamicShared()
  {
    return m_Block->Shared().Dynamic();
  }

private:
  void
  Prepare(const cudaLaunchConfig_t & config, const KernelCall & call, std::uint64_t seed)
  {
    m_Call = &call;
    m_Random = Random(seed);
    m_DynamicSharedBytes = config.dynamicSmemBytes;
    blockDim = config.blockDim;
    gridDim = config.gridDim;

    m_Seats.resize(std::size_t{ blockDim.x } * blockDim.y * blockDim.z);
    for (unsigned rank = 0; rank < m_Seats.size(); ++rank)
    {
      m_Seats[rank] = { Unflatten(rank, blockDim), rank };
    }
    m_Random.Shuffle(m_Seats);

    // A stride coprime to the count visits every block once, without a table.
    m_BlockCount = m_BlocksLeft = std::uint64_t{ gridDim.x } * gridDim.y * gridDim.z;
    m_NextBlock = m_Random.Next() % m_BlockCount;
    do
    {
      m_BlockStride = m_Random.Next() % m_BlockCount;
    } while (std::gcd(m_BlockStride, m_BlockCount) != 1);

    for (Block & block : m_Blocks)
    {
      block.Clear();
    }
    m_Block = m_Blocks.data();
  }

  static uint3
  Unflatten(std::uint64_t rank, dim3 size)
  {
    return { static_cast<unsigned>(rank % size.x),
             static_cast<unsigned>(rank / size.x % size.y),
             static_cast<unsigned>(rank / size.x / size.y) };
  }

  void
  OpenBlock()
  {
    m_Block->Open(Unflatten(m_NextBlock, gridDim), m_Seats, m_DynamicSharedBytes, m_Random);
    m_NextBlock = (m_NextBlock + m_BlockStride) % m_BlockCount;
    --m_BlocksLeft;
    blockIdx = m_Block->Index();
  }

  /** Gives the turn to `block`, or to a new block in its place if it has finished. False if there is none left. */
  bool
  TurnTo(Block & block)
  {
    if (block.IsFinished() && m_BlocksLeft == 0)
    {
      return false;
    }
    if (!m_Block->IsFinished())
    {
      m_Block->Shared().Save();
    }
    m_Block = &block;
    if (block.IsFinished())
    {
      OpenBlock();
    }
    else
    {
      block.Shared().Restore();
      blockIdx = block.Index();
    }
    return true;
  }

  /** Null when the whole grid has finished. */
  Thread *
  Pick()
  {
    Thread * thread = m_Block->Pick();
    return thread != nullptr ? thread : PickFromAnotherBlock();
  }

  Thread *
  PickFromAnotherBlock()
  {
    if (!m_Block->IsFinished())
    {
      Abandon([&]() -> std::string { return "divergent barrier: " + m_Block->DescribeWaits(); });
    }
    for (Block & block : m_Blocks)
    {
      if (TurnTo(block))
      {
        return Pick();
      }
    }
    return nullptr;
  }

  void
  Suspend()
  {
    m_Thread->m_Fibre = m_Fibre;
    if (ResidentBlocks > 1 && m_Random.Below(SuspensionsPerTurn) == 0)
    {
      TurnTo(m_Blocks[m_Random.Below(ResidentBlocks)]);
    }
    Resume(Pick());
  }

  void
  SuspendInOrder(Ordering & ordering)
  {
    ordering.Release();
    Suspend();
    ordering.Acquire();
  }

  /** Runs `thread`, or the host if it is null. Returns when the calling fibre has a thread to run again. */
  void
  Resume(Thread * thread)
  {
    m_Finished.Release(); // At every switch, because a thread that is abandoned never reaches its end.
    Fibre * next = m_Host;
    if (thread != nullptr)
    {
      Enter(*thread);
      next = thread->m_Fibre != nullptr ? std::exchange(thread->m_Fibre, nullptr) : TakeIdleFibre();
    }
    if (next != m_Fibre)
    {
      std::exchange(m_Fibre, next)->SwitchTo(*next);
    }
  }

  void
  Enter(Thread & thread)
  {
    m_Thread = &thread;
    threadIdx = thread.m_Seat.m_Index;
  }

  Fibre *
  TakeIdleFibre()
  {
    while (m_Idle.size() < FibreChoice)
    {
      m_Fibres.push_back(std::make_unique<Fibre>([] { Instance().RunThreads(); }));
      m_Idle.push_back(m_Fibres.back().get());
    }
    if constexpr (FibreChoice > 1)
    {
      std::swap(m_Idle.back(), m_Idle[m_Idle.size() - 1 - m_Random.Below(FibreChoice)]);
    }
    Fibre * fibre = m_Idle.back();
    m_Idle.pop_back();
    return fibre;
  }

  /** The life of a fibre. It outlasts launches and host threads, so it must touch nothing thread-local. */
  void
  RunThreads()
  {
    for (;;)
    {
      const KernelCall & call = *m_Call;
      m_Launched.Acquire();
      ShowAccesses();
      call.RunThread();
      HideAccesses();
      if (DetectingRaces && m_Block->Shared().HasStatic())
      {
        m_SharedVacated[m_SharingBlocks % 2].Release();
      }

      m_Block->Exit(*m_Thread);
      Thread * next = Pick();
      if (!DetectingRaces && next != nullptr && next->m_Fibre == nullptr)
      {
        Enter(*next);
      }
      else
      {
        m_Idle.push_back(m_Fibre);
        Resume(next);
      }
    }
  }

  /** Ends the launch and does not return. No destructor runs on this stack, so `describe` makes the text and its
   * temporaries are gone before the switch. */
  template <typename Describe>
  [[gnu::cold, gnu::noinline]] void
  Abandon(Describe describe)
  {
    m_Fault = describe() + " (block " + std::to_string(blockIdx.x) + ", " + std::to_string(blockIdx.y) + ", " +
              std::to_string(blockIdx.z) + ')';
    Resume(nullptr);
  }

  const KernelCall * m_Call = nullptr;
  Random             m_Random;
  std::size_t        m_DynamicSharedBytes = 0;
  std::vector<Seat>  m_Seats;
  std::string        m_Fault;

  std::uint64_t                     m_BlockCount = 0;
  std::uint64_t                     m_BlocksLeft = 0;
  std::uint64_t                     m_NextBlock = 0;
  std::uint64_t                     m_BlockStride = 0;
  std::array<Block, ResidentBlocks> m_Blocks;

  Block *  m_Block = nullptr;
  Thread * m_Thread = nullptr;
  Fibre *  m_Fibre = nullptr;
  Fibre *  m_Host = nullptr;

  std::vector<std::unique_ptr<Fibre>> m_Fibres;
  std::vector<Fibre *>                m_Idle;

  Ordering m_Launched;
  Ordering m_Finished;
  Ordering m_Fenced;
  // Each block that uses static shared memory comes after the last one that did. They alternate between these two.
  std::array<Ordering, 2> m_SharedVacated;
  unsigned                m_SharingBlocks = 0;
};

// Other host threads may use atomics in a DeviceScope while this one runs a kernel.
thread_local Scheduler * running = nullptr;

Scheduler &
Running()
{
  if (running == nullptr)
  {
    std::fputs("CUDA emulator: host code used a barrier, a warp operation or shared memory\n", stderr);
    std::abort();
  }
  return *running;
}

} // namespace

std::string
RunGrid(const cudaLaunchConfig_t & config, const KernelCall & call, std::uint64_t seed)
{
  const HiddenAccesses                  hidden;
  [[maybe_unused]] const RealStacksOnly realStacks;
  running = &Scheduler::Instance();
  std::string fault = running->Run(config, call, seed);
  running = nullptr;
  return fault;
}

void
Yield()
{
  const HiddenAccesses hidden;
  if (running != nullptr)
  {
    running->Yield();
  }
}

void
Fence()
{
  const HiddenAccesses hidden;
  if (running != nullptr)
  {
    running->Fence();
  }
}

int
BlockBarrier(bool vote, SourceLine where)
{
  const HiddenAccesses hidden;
  return Running().BlockBarrier(vote, where);
}

std::uint64_t
WarpExchange(WarpOperation operation, unsigned mask, std::uint64_t value, int source)
{
  const HiddenAccesses hidden;
  return Running().WarpExchange(operation, mask, value, source);
}

void
DeclareShared(SharedSite & site)
{
  const HiddenAccesses hidden;
  Running().DeclareShared(site);
}

} // namespace cudaseg::emulator::detail

void *
cudaseg::emulator::DynamicSharedMemory()
{
  const detail::HiddenAccesses hidden;
  return detail::Running().DynamicShared();
}
