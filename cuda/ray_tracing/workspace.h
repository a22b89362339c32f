// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"

#include <array>
#include <cstdint>
#include <vector>

/** Every stage of ray tracing takes its memory from a Workspace, so that a further frame needs no new allocation. */
namespace cudaseg::ray_tracing
{
enum class Slot
{
  DepthOfPoints,
  Features,
  Flux,
  InverseDepth,
  Lines,
  Owners,
  Probes,
  Extremes,
  Seeds,
  Means,
  Paths,
  Lengths,
  SeedSets,
  Bits,
  RunsBefore,
  RunSets,
  Sums,
  Summaries,
  Choices,
  PieceSets,
  Borders,
  OtherBorders,
  Schedule,
  Stiffness,
  Count
};

/** A tracer's buffers, which outlast a frame and its context. */
class Workspace
{
public:
  /** Starts a frame. Buffers that lie in another place are dropped. */
  void
  Begin(Context & context, uint64_t limit);

  /** Returns an uninitialised array in place of the slot's last. A slot that must grow gets at least `room` items. */
  template <typename T>
  T *
  Take(Slot slot, int64_t count, int64_t room = 0)
  {
    return static_cast<T *>(TakeBytes(slot, count * sizeof(T), room * sizeof(T)));
  }

  /** Adds to what the frame is known to need in all. Throws, naming that, if it is over the limit. */
  void
  Plan(uint64_t bytes);

  /** Says how much more the rest of the frame may need. A refusal adds it, so that the budget it names is enough. */
  void
  ExpectMore(uint64_t bytes)
  {
    m_Expected = bytes;
  }

  uint64_t
  Bytes() const;

  uint64_t
  Allocations() const
  {
    return m_Allocations;
  }

  /** Host memory for the probes, and for a copy that the estimates may reorder. */
  std::vector<double> probes;
  std::vector<double> sorted;

private:
  void
  RequireWithinLimit(uint64_t total) const;

  void *
  TakeBytes(Slot slot, uint64_t bytes, uint64_t room);

  struct Held
  {
    Block    block;
    uint64_t bytes = 0;
  };

  std::array<Held, static_cast<size_t>(Slot::Count)> m_Held;
  Context *                                          m_Context = nullptr;
  Place                                              m_Place = HostPlace;
  uint64_t                                           m_Limit = 0;
  uint64_t                                           m_Planned = 0;
  uint64_t                                           m_Expected = 0;
  uint64_t                                           m_Allocations = 0;
};
} // namespace cudaseg::ray_tracing
