// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/slab_ranking.h"

#include "watershed/merging/lake.h"
#include "watershed/streaming/slab_spread.h"

namespace cudaseg::watershed
{
namespace
{
/** A pass whose extinction value depends on other slabs. Its sides are positions in a list of regions. */
struct Meeting
{
  static constexpr uint32_t Closed = ~0U;

  Pass     pass;
  uint64_t number;
  uint32_t first;
  uint32_t second; ///< Or Closed, for a lake that no other slab can change.
  Lake     closed; ///< That lake.
};

struct NamedRegion
{
  uint64_t      name;
  BasinMeasures measures;
};

/** What is left undecided in a span of consecutive slabs. In scratch it has the regions that the span shares with other
 * slabs, and after them the meetings, lowest first. */
class Remainder
{
public:
  Remainder(const std::string & scratchDirectory, const std::vector<NamedRegion> & regions, size_t pieceLength)
    : m_File(scratchDirectory)
    , m_Regions(regions.size())
    , m_PieceLength(pieceLength)
  {
    m_File.Write(0, regions.data(), regions.size() * sizeof(NamedRegion));
  }

  void
  AppendRegionsTo(std::vector<NamedRegion> & regions) const
  {
    regions.resize(regions.size() + m_Regions);
    m_File.Read(0, regions.data() + regions.size() - m_Regions, m_Regions * sizeof(NamedRegion));
  }

  void
  Push(const Meeting & meeting)
  {
    m_Piece.push_back(meeting);
    if (m_Piece.size() == m_PieceLength)
    {
      Flush();
    }
  }

  /** Call this after the last Push. */
  void
  Flush()
  {
    m_File.Write(OffsetOf(m_Written), m_Piece.data(), m_Piece.size() * sizeof(Meeting));
    m_Written += m_Piece.size();
    m_Piece = std::vector<Meeting>();
  }

  /** The lowest meeting that has not been popped, or null. */
  const Meeting *
  Front()
  {
    if (m_Next == m_Piece.size())
    {
      m_Piece.resize(std::min<uint64_t>(m_PieceLength, m_Written - m_Read));
      m_File.Read(OffsetOf(m_Read), m_Piece.data(), m_Piece.size() * sizeof(Meeting));
      m_Read += m_Piece.size();
      m_Next = 0;
    }
    return m_Piece.empty() ? nullptr : &m_Piece[m_Next];
  }

  Meeting
  Pop()
  {
    return m_Piece[m_Next++];
  }

private:
  uint64_t
  OffsetOf(uint64_t meeting) const
  {
    return m_Regions * sizeof(NamedRegion) + meeting * sizeof(Meeting);
  }

  ScratchFile          m_File;
  size_t               m_Regions;
  size_t               m_PieceLength;
  std::vector<Meeting> m_Piece;
  size_t               m_Next = 0;
  uint64_t             m_Written = 0;
  uint64_t             m_Read = 0;
};

struct Ranking
{
  Context &                                             context;
  const SlabGraphStore &                                parts;
  const std::function<std::vector<uint64_t>(int64_t)> & regionsOf;
  Rank                                                  rank;
  const std::string &                                   scratchDirectory;
  const std::function<void(const RankedPass &)> &       visit;
  uint64_t                                              passesSeen = 0;
};

/** Raises the water in the regions of the slabs `first` .. `end` - 1. A lake is open if it has a region that another
 * slab has too. Where two closed lakes meet, the pass is ranked. Any other meeting goes to the remainder. */
class SpanFlood
{
public:
  /** A region may be listed several times, with a part of its measures each time. */
  SpanFlood(const Ranking & ranking, int64_t first, int64_t end, std::vector<NamedRegion> listed)
    : m_Ranking(ranking)
    , m_Nodes(listed.size())
    , m_Sets(listed.size())
  {
    std::transform(listed.begin(), listed.end(), m_Nodes.begin(), std::mem_fn(&NamedRegion::name));
    const std::vector<uint64_t> names = ReplaceByRanks(m_Nodes.data(), m_Nodes.size());
    std::vector<BasinMeasures>  measures(names.size());
    for (size_t i = 0; i < listed.size(); ++i)
    {
      measures[m_Nodes[i]].Add(listed[i].measures);
    }
    listed = std::vector<NamedRegion>();

    m_OpenPositions.assign(names.size(), Meeting::Closed);
    for (const int64_t slab : { first - 1, end })
    {
      std::vector<uint64_t> beside =
        slab >= 0 && slab < ranking.parts.Count() ? ranking.regionsOf(slab) : std::vector<uint64_t>();
      for (const uint32_t node : SharedPositions(names, ReplaceByRanks(beside.data(), beside.size())))
      {
        if (!IsOpen(node))
        {
          m_OpenPositions[node] = static_cast<uint32_t>(listed.size());
          listed.push_back({ names[node], measures[node] });
        }
      }
    }
    m_Remainder =
      std::make_unique<Remainder>(ranking.scratchDirectory, listed, std::clamp<size_t>(names.size() / 16, 16, 4096));
    m_Lakes.resize(names.size());
    std::transform(measures.begin(), measures.end(), m_Lakes.begin(), Lake::Of);
  }

  /** Takes the meetings lowest first. Their sides count from `offset` in the constructor's list. */
  void
  Meet(const Meeting & meeting, size_t offset)
  {
    const auto rootOf = [&](uint32_t side) { return m_Sets.Find(static_cast<uint32_t>(m_Nodes[offset + side])); };
    uint32_t   root = rootOf(meeting.first);
    Meeting    left{ meeting.pass, meeting.number, 0, Meeting::Closed, meeting.closed };
    if (meeting.second != Meeting::Closed)
    {
      uint32_t other = rootOf(meeting.second);
      if (other == root)
      {
        return;
      }
      if (IsOpen(other) != IsOpen(root) ? IsOpen(other) : m_Lakes[other].voxels > m_Lakes[root].voxels)
      {
        std::swap(root, other);
      }
      m_Sets.Attach(other, root);
      left.second = m_OpenPositions[other];
      left.closed = m_Lakes[other];
    }
    if (IsOpen(root))
    {
      left.first = m_OpenPositions[root];
      m_Remainder->Push(left);
      return;
    }
    m_Ranking.visit({ m_Lakes[root].Join(left.closed, left.pass.height, m_Ranking.rank), left.number, left.pass });
  }

  std::unique_ptr<Remainder>
  Finish()
  {
    m_Remainder->Flush();
    return std::move(m_Remainder);
  }

private:
  bool
  IsOpen(uint32_t node) const
  {
    return m_OpenPositions[node] != Meeting::Closed;
  }

  const Ranking &            m_Ranking;
  std::vector<uint64_t>      m_Nodes;         ///< The node of each listed region.
  Regions                    m_Sets;          ///< The root of an open lake is an open node.
  std::vector<uint32_t>      m_OpenPositions; ///< Each node's position in the remainder, or Closed.
  std::vector<Lake>          m_Lakes;         ///< They are up to date for the roots of closed lakes.
  std::unique_ptr<Remainder> m_Remainder;
};

std::unique_ptr<Remainder>
FloodSlab(Ranking & ranking, int64_t slab)
{
  SlabGraph                part = ranking.parts.Get(slab);
  std::vector<NamedRegion> regions;
  regions.reserve(part.basins.size());
  for (const uint64_t name : ranking.regionsOf(slab))
  {
    regions.push_back({ name, part.measures[regions.size()] });
  }
  part.measures = std::vector<BasinMeasures>();
  SpanFlood flood(ranking, slab, slab + 1, std::move(regions));
  for (const Pass & local : part.forest)
  {
    const Pass pass = PassOf(part.basins[FirstOf(local)], part.basins[SecondOf(local)], local.height);
    flood.Meet({ pass, ranking.passesSeen++, FirstOf(local), SecondOf(local), {} }, 0);
  }
  return flood.Finish();
}

/** Floods each half of the slabs, and then what the two leave, as a merge sort would. */
std::unique_ptr<Remainder>
FloodSpan(Ranking & ranking, int64_t first, int64_t end) // NOLINT(misc-no-recursion): the depth is logarithmic
{
  ranking.context.Tick();
  if (end - first == 1)
  {
    return FloodSlab(ranking, first);
  }
  const std::unique_ptr<Remainder> lower = FloodSpan(ranking, first, (first + end) / 2);
  const std::unique_ptr<Remainder> upper = FloodSpan(ranking, (first + end) / 2, end);
  std::vector<NamedRegion>         regions;
  lower->AppendRegionsTo(regions);
  const size_t upperOffset = regions.size();
  upper->AppendRegionsTo(regions);
  SpanFlood flood(ranking, first, end, std::move(regions));
  while (lower->Front() != nullptr || upper->Front() != nullptr)
  {
    const bool isUpper =
      lower->Front() == nullptr || (upper->Front() != nullptr && upper->Front()->pass < lower->Front()->pass);
    flood.Meet((isUpper ? upper : lower)->Pop(), isUpper ? upperOffset : 0);
  }
  return flood.Finish();
}
} // namespace

void
RankPassesInSlabs(Context &                                             context,
                  const SlabGraphStore &                                parts,
                  const std::function<std::vector<uint64_t>(int64_t)> & regionsOf,
                  Rank                                                  rank,
                  const std::string &                                   scratchDirectory,
                  const std::function<void(const RankedPass &)> &       visit)
{
  Ranking ranking{ context, parts, regionsOf, rank, scratchDirectory, visit };
  FloodSpan(ranking, 0, parts.Count());
}
} // namespace cudaseg::watershed
