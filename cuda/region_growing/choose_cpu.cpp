// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/region_growing/passes.h"

namespace cudaseg::growing
{
namespace
{
/** Lists the pairs of several nodes, and then weighs them all in a loop whose branches do not depend on the data. The
 * records arrive meanwhile, and the processor overlaps the square roots of several pairs. */
template <int TBands>
class Chooser
{
public:
  explicit Chooser(const Round & round)
    : m_Round(round)
  {}

  void
  Add(uint32_t node)
  {
    const Round & round = m_Round;
    const bool    afresh = round.ChoosesAfresh(node);
    const int64_t recordBytes = (HeadDoubles + 2 * int64_t{ TBands != 0 ? TBands : 8 }) * sizeof(double);
    const auto    place = static_cast<uint32_t>(m_NodeCount++);
    m_Nodes[place] = node;
    m_Choices[place] = round.Incumbent(node, afresh);
    round.graph.ForEachSlot(node, [&](const Edge & edge) {
      m_Edges[m_PairCount] = edge;
      m_Places[m_PairCount] = place;
      Prefetch(&round.graph[edge.to], recordBytes);
      m_PairCount += (edge.length != 0) & (afresh | (round.stamps[edge.to] > round.now));
      if (m_PairCount == MostPairs)
      {
        WeighPairs();
      }
    });
    if (m_NodeCount == MostNodes)
    {
      Finish();
    }
  }

  void
  Finish()
  {
    WeighPairs();
    for (int64_t place = 0; place < m_NodeCount; ++place)
    {
      m_Round.Decide(m_Nodes[place], m_Choices[place]);
    }
    m_NodeCount = 0;
  }

private:
  static constexpr int MostNodes = 48;
  static constexpr int MostPairs = 512;

  void
  WeighPairs()
  {
    const Round round = m_Round;
    float       costs[MostPairs];
    for (int64_t k = 0; k < m_PairCount; ++k)
    {
      costs[k] = round.Weigh<TBands>(m_Nodes[m_Places[k]], m_Edges[k]);
    }
    for (int64_t k = 0; k < m_PairCount; ++k)
    {
      round.Consider(m_Nodes[m_Places[k]], m_Edges[k].to, costs[k], m_Choices[m_Places[k]]);
    }
    m_PairCount = 0;
  }

  Round    m_Round;
  int64_t  m_NodeCount = 0;
  int64_t  m_PairCount = 0;
  uint32_t m_Nodes[MostNodes];
  Choice   m_Choices[MostNodes];
  uint32_t m_Places[MostPairs];
  Edge     m_Edges[MostPairs];
};
} // namespace

void
ChooseAll(Cpu cpu, const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow)
{
  WithBands(round.graph.model, [&](auto bands) {
    ParallelRanges(cpu.context, count, WorkGrain(cpu.context, count), [&](int64_t begin, int64_t end) {
      Chooser<decltype(bands)::value> chooser(round);
      for (int64_t i = begin; i < end; ++i)
      {
        FetchNode(round, nodes[std::min(i + 2 * FetchAhead, end - 1)], false);
        FetchNode(round, nodes[std::min(i + FetchAhead, end - 1)], true);
        if (round.stamps[nodes[i]] > round.now || overflow.Tidied<Cpu>(round.graph, nodes[i]))
        {
          chooser.Add(nodes[i]);
        }
      }
      chooser.Finish();
    });
  });
}
} // namespace cudaseg::growing
