// SPDX-License-Identifier: Apache-2.0
#include "outputs/outlines.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace cudaseg::app
{
namespace
{

/** The ends of the horizontal edges, sorted down each column, are joined in pairs by the vertical ones. Where a label
 * touches itself at a corner, the edge with the label below it takes the upper of the two, so that each ring goes round
 * one connected part of what is outside. */
std::vector<Ring>
JoinEdges(const std::vector<OutlineTracer::Edge> & edges)
{
  // End 2e is where edge e starts, and 2e + 1 where it stops.
  std::vector<std::uint32_t> ends(2 * edges.size());
  std::iota(ends.begin(), ends.end(), 0);
  const auto place = [&](std::uint32_t end) {
    const auto & edge = edges[end / 2];
    const bool   isLower = edge.from == edge.to ? edge.isOnRightSide == (end % 2 == 1) : edge.from > edge.to;
    return std::tuple(end % 2 == 0 ? edge.from : edge.to, edge.y, isLower);
  };
  std::sort(ends.begin(), ends.end(), [&](std::uint32_t a, std::uint32_t b) { return place(a) < place(b); });

  constexpr std::uint32_t    Taken = UINT32_MAX;
  std::vector<std::uint32_t> next(edges.size());
  for (std::size_t i = 0; i < ends.size(); i += 2)
  {
    const std::size_t stop = ends[i] % 2 == 1 ? i : i + 1;
    next[ends[stop] / 2] = ends[stop ^ 1U] / 2;
  }

  std::vector<Ring> rings;
  for (std::uint32_t first = 0; first < edges.size(); ++first)
  {
    if (next[first] == Taken)
    {
      continue;
    }
    Ring & ring = rings.emplace_back();
    for (std::uint32_t at = first; next[at] != Taken; at = std::exchange(next[at], Taken))
    {
      for (const std::uint32_t x : { edges[at].from, edges[at].to })
      {
        if (ring.empty() || ring.back().x != x || ring.back().y != edges[at].y)
        {
          ring.push_back({ x, edges[at].y });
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

} // namespace

OutlineTracer::OutlineTracer(std::size_t width, Sink sink)
  : m_Sink(std::move(sink))
  , m_Above(width, 0)
{}

template <typename TVisit>
void
OutlineTracer::ForEachBorder(const std::uint32_t * row, const std::uint32_t * other, const TVisit & visit) const
{
  const auto width = static_cast<std::uint32_t>(m_Above.size());
  for (std::uint32_t x = 0; x < width;)
  {
    const std::uint32_t first = x++;
    const std::uint32_t label = row[first];
    if (label != 0 && other[first] != label)
    {
      while (x < width && row[x] == label && other[x] == other[first])
      {
        ++x;
      }
      visit(label, first, x);
    }
  }
}

void
OutlineTracer::AddJunctions(const std::uint32_t * labels)
{
  for (std::uint32_t x = 1; x < m_Above.size(); ++x)
  {
    const bool leftGoesOn = labels[x - 1] == m_Above[x - 1];
    if (leftGoesOn == (labels[x] == m_Above[x]) || labels[x - 1] == labels[x] || m_Above[x - 1] == m_Above[x])
    {
      continue;
    }
    if (const std::uint32_t label = labels[leftGoesOn ? x - 1 : x]; label != 0)
    {
      m_Open[label].edges.push_back({ x, x, m_Y, leftGoesOn });
      ++m_HeldEdges;
    }
  }
}

void
OutlineTracer::AddRow(const std::uint32_t * labels)
{
  AddJunctions(labels);
  ForEachBorder(labels, m_Above.data(), [this](std::uint32_t label, std::uint32_t first, std::uint32_t end) {
    Outline & outline = m_Open[label];
    outline.edges.push_back({ first, end, m_Y });
    outline.openPixels += end - first;
    ++m_HeldEdges;
  });
  ForEachBorder(m_Above.data(), labels, [this](std::uint32_t label, std::uint32_t first, std::uint32_t end) {
    Outline & outline = m_Open[label];
    outline.edges.push_back({ end, first, m_Y });
    outline.openPixels -= end - first;
    ++m_HeldEdges;
    if (outline.openPixels == 0)
    {
      m_Sink(label, JoinEdges(outline.edges));
      m_HeldEdges -= outline.edges.size();
      m_Open.erase(label);
    }
  });
  std::copy_n(labels, m_Above.size(), m_Above.begin());
  ++m_Y;
}

void
OutlineTracer::Finish()
{
  AddRow(std::vector<std::uint32_t>(m_Above.size(), 0).data());
}

} // namespace cudaseg::app
