// SPDX-License-Identifier: Apache-2.0
#include "region_growing/rounds/passes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "region_growing/rounds/choose_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::region_growing::HWY_NAMESPACE
{
/** Lists the pairs of several nodes, and then weighs them all in a loop whose branches do not depend on the data, so
 * that the processor overlaps the square roots of several pairs. */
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
    const auto    place = static_cast<uint32_t>(m_NodeCount++);
    m_Nodes[place] = node;
    m_Choices[place] = round.Incumbent(node, afresh);
    const uint32_t since = afresh ? 0 : round.now + 1;
    for (uint32_t block = node; block != None; block = round.graph.nextBlocks[block])
    {
      const Edge * edges = round.graph.Block(block);
      round.graph.blockSlots == 4 ? List<4>(edges, place, since) : List<6>(edges, place, since);
    }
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

  /** Lists the edges of a block whose ends have a stamp of at least `since`. Every load comes before the stores, whose
   * addresses depend on them, so that none has to wait for one. */
  template <int TSlots>
  void
  List(const Edge * block, uint32_t place, uint32_t since)
  {
    Edge edges[TSlots];
    bool isWanted[TSlots];
    for (int k = 0; k < TSlots; ++k)
    {
      edges[k] = block[k];
      isWanted[k] = (edges[k].length != 0) & (m_Round.stamps[edges[k].to] >= since);
    }
    int64_t count = m_PairCount;
    for (int k = 0; k < TSlots; ++k)
    {
      m_Edges[count] = edges[k];
      m_Places[count] = place;
      count += isWanted[k];
    }
    m_PairCount = count;
    if (count > MostPairs - TSlots)
    {
      WeighPairs();
    }
  }

  void
  FetchEnd(const Round & round, int64_t pair) const
  {
    constexpr int64_t bytes = (HeadDoubles + 2 * int64_t{ TBands != 0 ? TBands : 8 }) * sizeof(double);
    Prefetch(&round.graph[m_Edges[std::min(pair, m_PairCount - 1)].to], bytes);
  }

  /** Round::Weigh for the usual model, in two loops: the bands of a pair fill a vector, and then several pairs do. */
  void
  WeighByPerimeters(const Round & round, float * costs) const
  {
    const int64_t count = m_PairCount;
    const Model & given = round.graph.model;
    const Model   model{
      given.bandWeights, given.compactWeight, given.smoothWeight, TBands != 0 ? TBands : given.bands, 0, 0
    };
    const auto record = [&](uint32_t node) -> const Segment & {
      return *reinterpret_cast<const Segment *>(round.graph.records + node * model.RecordDoubles());
    };
    double  colours[MostPairs];
    double  parts[MostPairs];
    double  perimeters[MostPairs];
    int32_t areas[2][MostPairs];
    int32_t sides[2][MostPairs];
    for (int64_t k = 0; k < count; ++k)
    {
      FetchEnd(round, k + 16);
      const Segment & a = record(m_Nodes[m_Places[k]]);
      const Segment & b = record(m_Edges[k].to);
      colours[k] = model.UnitedColour<TBands>(a, b);
      parts[k] = a.heterogeneity + b.heterogeneity;
      perimeters[k] = a.perimeter + b.perimeter - 2 * m_Edges[k].length;
      areas[0][k] = static_cast<int32_t>(a.area);
      areas[1][k] = static_cast<int32_t>(b.area);
      sides[0][k] = Model::UnitedSide(a, b, 0);
      sides[1][k] = Model::UnitedSide(a, b, 2);
    }
    const Phase phase = round.phase;
    for (int64_t k = 0; k < count; ++k)
    {
      const double box[3] = { static_cast<double>(sides[0][k]), 1, static_cast<double>(sides[1][k]) };
      const double merged = colours[k] + model.ShapeTerm(areas[0][k] + areas[1][k], perimeters[k], box, nullptr);
      costs[k] = phase.Rate(Model::Rise(parts[k], merged), std::min(areas[0][k], areas[1][k]));
    }
  }

  HWY_NOINLINE HWY_FLATTEN void
  WeighPairs()
  {
    const Round round = m_Round;
    float       costs[MostPairs];
    if (round.phase.givenOnly == 0 && round.graph.model.moments == 0 && round.graph.model.volumetric == 0)
    {
      WeighByPerimeters(round, costs);
    }
    else
    {
      for (int64_t k = 0; k < m_PairCount; ++k)
      {
        FetchEnd(round, k + 16);
        costs[k] = round.Weigh<TBands>(m_Nodes[m_Places[k]], m_Edges[k]);
      }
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

template <int TBands>
HWY_FLATTEN void
ChooseRange(const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow)
{
  Chooser<TBands> chooser(round);
  for (int64_t i = 0; i < count; ++i)
  {
    FetchNode(round, nodes[std::min(i + 2 * FetchAhead, count - 1)], false);
    FetchNode(round, nodes[std::min(i + FetchAhead, count - 1)], true);
    if (round.stamps[nodes[i]] > round.now || overflow.Tidied<Cpu>(round.graph, nodes[i]))
    {
      chooser.Add(nodes[i]);
    }
  }
  chooser.Finish();
}
} // namespace cudaseg::region_growing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::region_growing
{
namespace
{
template <int TBands>
void
ChooseWithBands(const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow)
{
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(ChooseRange<TBands>)(round, nodes, count, overflow);
}
} // namespace

void
ChooseAll(Cpu cpu, const Round & round, const uint32_t * nodes, int64_t count, const Overflow & overflow)
{
  WithBands(round.graph.model, [&](auto bands) {
    ParallelRanges(cpu.context, count, WorkGrain(cpu.context, count), [&](int64_t begin, int64_t end) {
      ChooseWithBands<decltype(bands)::value>(round, nodes + begin, end - begin, overflow);
    });
  });
}
} // namespace cudaseg::region_growing
#endif
