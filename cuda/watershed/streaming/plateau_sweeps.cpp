// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/plateau_sweeps.h"

#include "cudaseg/runtime/buffer.h"
#include "watershed/streaming/winding_plateaus.h"

namespace cudaseg::watershed
{
namespace
{
/** After so many visits for each slab, one more sweep finds the plateaus that wind. */
constexpr int64_t MostVisitsPerSlab = 3;

/** Entries are only added or lowered, so a list has changed if its length or its sum has. */
using Summary = std::array<uint64_t, 3>;

Summary
Summarise(const std::vector<uint64_t> & entries)
{
  Summary summary{ entries.size(), 0, 0 };
  for (const uint64_t entry : entries)
  {
    summary[1] += entry >> 32;
    summary[2] += entry & 0xffffffff;
  }
  return summary;
}

class Sweeper
{
public:
  Sweeper(Context & context, const Slabs & slabs, const StoredFlow & stored, const std::string & directory)
    : m_Context(context)
    , m_Operations(Operations::For(context))
    , m_Slabs(slabs)
    , m_Stored(stored)
    , m_Distances(directory, 2 * slabs.Count(), slabs.shape.Slice())
    , m_Slab(context, slabs.WithHalos(0).Count() + CodePadding)
    , m_Marks(context, stored.marks != nullptr ? slabs.WithHalos(0).Count() : 0)
  {}

  /** Searches one slab, and adds its neighbours to `unresolved` if it lowers a distance that they use. The voxels
   * whose distances it lowers go to `lowered`, unless that is null. */
  void
  Visit(int64_t slab, std::set<int64_t> & unresolved, VoxelQueue * lowered)
  {
    const int64_t first = m_Slabs.First(slab);
    const int64_t end = m_Slabs.End(slab);
    const Flow flow{ m_Slab.Data(), m_Slabs.WithHalos(slab), m_Stored.fullyConnected, m_Stored.kind, m_Marks.Data() };
    m_Context.Synchronize();
    m_Stored.codes.Get(m_Context, first - 1, end + 1, flow.codes);
    m_Context.Fill(flow.codes + flow.shape.Count(), Masked, CodePadding);
    if (flow.kind == Marks::Delays)
    {
      m_Stored.marks->Get(m_Context, first - 1, end + 1, flow.marks);
    }
    else if (flow.kind == Marks::Distances)
    {
      m_Marks.Zero();
    }

    const std::array<int64_t, 4> slices = m_Slabs.SeamSlices(slab);
    FaceDistances                faces;
    std::array<Summary, 4>       before{};
    for (int face = 0; face < 4; ++face)
    {
      if (slices[face] >= 0)
      {
        faces.slices[face] = slices[face] - first + 1;
        faces.entries[face] = m_Distances.Get(ListOf(slices[face]));
        before[face] = Summarise(faces.entries[face]);
      }
    }
    m_Operations->SplitPlateausAgain(flow, faces);
    m_Stored.codes.Put(m_Context, first, end, flow.codes + flow.shape.Slice());
    if (flow.kind == Marks::Distances)
    {
      m_Stored.marks->Put(m_Context, first, end, flow.marks + flow.shape.Slice());
    }

    for (int face = 0; face < 4; ++face)
    {
      if (Summarise(faces.entries[face]) != before[face])
      {
        std::vector<uint64_t> old =
          lowered != nullptr ? m_Distances.Get(ListOf(slices[face])) : std::vector<uint64_t>();
        m_Distances.Put(ListOf(slices[face]), faces.entries[face]);
        if (lowered != nullptr)
        {
          ListChanges(std::move(old), faces.entries[face], slices[face], *lowered);
        }
        for (int64_t z = std::max<int64_t>(slices[face] - 1, 0); z <= slices[face] + 1 && z < m_Slabs.shape.nz; ++z)
        {
          unresolved.insert(z / m_Slabs.depth);
        }
      }
    }
    unresolved.erase(slab);
  }

private:
  void
  ListChanges(std::vector<uint64_t> before, const std::vector<uint64_t> & after, int64_t z, VoxelQueue & voxels) const
  {
    const auto slice = static_cast<uint64_t>(m_Slabs.shape.Slice());
    std::sort(before.begin(), before.end());
    for (const uint64_t entry : after)
    {
      if (!std::binary_search(before.begin(), before.end(), entry))
      {
        voxels.Push(static_cast<int64_t>(z * slice + entry % slice));
      }
    }
  }

  /** The number of the stored list for z, which is the first or the last slice of a slab. */
  int64_t
  ListOf(int64_t z) const
  {
    return z / m_Slabs.depth * 2 + (z % m_Slabs.depth != 0 ? 1 : 0);
  }

  Context &                   m_Context;
  std::unique_ptr<Operations> m_Operations;
  Slabs                       m_Slabs;
  StoredFlow                  m_Stored;
  ListStore<uint64_t>         m_Distances;
  Buffer<Code>                m_Slab;
  Buffer<uint8_t>             m_Marks;
};
} // namespace

int64_t
SweepPlateaus(Context &           context,
              const Slabs &       slabs,
              const StoredFlow &  stored,
              std::set<int64_t>   unresolved,
              const std::string & scratchDirectory)
{
  if (unresolved.empty())
  {
    return 0;
  }
  auto                        sweeper = std::make_unique<Sweeper>(context, slabs, stored, scratchDirectory);
  std::unique_ptr<VoxelQueue> lowered;
  // The search of winding plateaus gets the memory that the sweeps had.
  const size_t bytes = 2 * slabs.WithHalos(0).Count();
  int64_t      visits = 0;
  bool         rising = true;
  // The nearest unresolved slab that lies ahead, or -1.
  const auto after = [&](int64_t slab) -> int64_t {
    if (rising)
    {
      const auto next = unresolved.upper_bound(slab);
      return next == unresolved.end() ? -1 : *next;
    }
    const auto next = unresolved.lower_bound(slab);
    return next == unresolved.begin() ? -1 : *std::prev(next);
  };
  for (; !unresolved.empty() && !lowered; rising = !rising)
  {
    if (visits >= MostVisitsPerSlab * slabs.Count())
    {
      lowered = std::make_unique<VoxelQueue>(scratchDirectory, std::clamp<size_t>(bytes / 256, 64, 65536));
    }
    for (int64_t slab = after(rising ? -1 : slabs.Count()); slab >= 0; slab = after(slab), ++visits)
    {
      context.BeginPhase(context.PhaseEnd());
      if (const int64_t next = after(slab); next >= 0)
      {
        stored.codes.WillGet(slabs.First(next), slabs.End(next));
      }
      sweeper->Visit(slab, unresolved, lowered.get());
    }
  }
  sweeper.reset();
  TrimHostPool(0);
  if (!unresolved.empty())
  {
    SplitWindingPlateaus(context, slabs.shape, stored, *lowered, bytes, scratchDirectory);
  }
  return visits;
}
} // namespace cudaseg::watershed
