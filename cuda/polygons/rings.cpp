// SPDX-License-Identifier: Apache-2.0
#include "polygons/rings.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace cudaseg::polygons
{
namespace
{
/** Which way an outline goes on where the label touches itself at a corner. */
enum class Turn
{
  AroundOutside, ///< Each ring then goes round one connected part of what is outside, and so never touches itself.
  AroundLabel    ///< Each ring then stays with one part of the label.
};

/** The edge that follows each. The ends of the edges, sorted down each column, are joined in pairs by vertical lines.
 */
std::vector<uint32_t>
FindSuccessors(const std::vector<Edge> & edges, Turn turn)
{
  // End 2e is where edge e starts, and 2e + 1 where it stops.
  std::vector<uint32_t> ends(2 * edges.size());
  std::iota(ends.begin(), ends.end(), 0);
  const auto place = [&](uint32_t end) {
    const Edge & edge = edges[end / 2];
    const bool   isLower = edge.from == edge.to ? edge.isOnRightSide == (end % 2 == 1)
                                                : (edge.from > edge.to) == (turn == Turn::AroundOutside);
    return std::tuple(end % 2 == 0 ? edge.from : edge.to, edge.y, isLower);
  };
  std::sort(ends.begin(), ends.end(), [&](uint32_t a, uint32_t b) { return place(a) < place(b); });

  std::vector<uint32_t> next(edges.size());
  for (size_t i = 0; i < ends.size(); i += 2)
  {
    const size_t stop = ends[i] % 2 == 1 ? i : i + 1;
    next[ends[stop] / 2] = ends[stop ^ 1U] / 2;
  }
  return next;
}

constexpr uint32_t Taken = UINT32_MAX;
} // namespace

std::vector<CornerRing>
JoinEdges(const std::vector<Edge> & edges)
{
  std::vector<uint32_t>   next = FindSuccessors(edges, Turn::AroundOutside);
  std::vector<CornerRing> rings;
  for (uint32_t first = 0; first < edges.size(); ++first)
  {
    if (next[first] == Taken)
    {
      continue;
    }
    CornerRing & ring = rings.emplace_back();
    for (uint32_t at = first; next[at] != Taken; at = std::exchange(next[at], Taken))
    {
      const Edge & edge = edges[at];
      for (const Corner corner :
           { Corner{ edge.from, edge.y, edge.startsAtJunction }, Corner{ edge.to, edge.y, edge.endsAtJunction } })
      {
        if (ring.empty() || ring.back().x != corner.x || ring.back().y != corner.y)
        {
          ring.push_back(corner);
        }
      }
    }
    if (ring.back().x == ring.front().x && ring.back().y == ring.front().y)
    {
      ring.pop_back();
    }
  }
  return rings;
}

std::vector<std::vector<Edge>>
SplitIntoParts(const std::vector<Edge> & edges)
{
  // A ring's first edge is at its top. If it is linked to an earlier one, the ring is a hole in that one's part.
  const std::vector<uint32_t>    next = FindSuccessors(edges, Turn::AroundLabel);
  std::vector<uint32_t>          partOf(edges.size(), Taken);
  std::vector<std::vector<Edge>> parts;
  for (uint32_t first = 0; first < edges.size(); ++first)
  {
    if (partOf[first] == Taken)
    {
      const bool isHole = edges[first].linked != first;
      const auto part = isHole ? partOf[edges[first].linked] : static_cast<uint32_t>(parts.size());
      parts.resize(parts.size() + (isHole ? 0 : 1));
      for (uint32_t at = first; partOf[at] == Taken; at = next[at])
      {
        partOf[at] = part;
      }
    }
    parts[partOf[first]].push_back(edges[first]);
  }
  return parts;
}
} // namespace cudaseg::polygons
