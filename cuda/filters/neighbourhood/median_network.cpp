// SPDX-License-Identifier: Apache-2.0
#include "filters/neighbourhood/median_network.h"

#include <algorithm>
#include <map>

namespace cudaseg::neighbourhood
{
namespace
{
/** A value, read `shift` keys further along x. */
struct Wire
{
  int32_t value;
  int32_t shift;
};

using Wires = std::vector<Wire>;

/** Comparators in the order in which they can run. Values 0 .. inputs - 1 are rows; then each comparator makes two. */
class Graph
{
public:
  struct Comparator
  {
    Wire    a;
    Wire    b;
    int32_t minimum; ///< The maximum is the next value.
  };

  explicit Graph(const Shape & extent)
    : m_Inputs(static_cast<int32_t>(extent.Rows()))
  {
    const auto width = static_cast<int32_t>(extent.nx);
    const auto middle = static_cast<int32_t>(extent.Count() / 2);
    if (width == 1)
    {
      m_Median = Run(1)[middle];
    }
    else
    {
      const auto [left, right] = Halves(width);
      m_Median = Select(left, right, middle);
    }
  }

  const std::vector<Comparator> &
  Comparators() const
  {
    return m_Comparators;
  }
  int32_t
  Values() const
  {
    return m_Inputs + 2 * static_cast<int32_t>(m_Comparators.size());
  }
  Wire
  Median() const
  {
    return m_Median;
  }

private:
  std::pair<Wire, Wire>
  Compare(Wire a, Wire b)
  {
    const int32_t minimum = Values();
    m_Comparators.push_back({ a, b, minimum });
    return { { minimum, 0 }, { minimum + 1, 0 } };
  }

  static Wires
  EverySecond(const Wires & wires, size_t first)
  {
    Wires some;
    for (size_t i = first; i < wires.size(); i += 2)
    {
      some.push_back(wires[i]);
    }
    return some;
  }

  /** Batcher's odd-even merge, for any two lengths. */
  Wires
  Merge(const Wires & a, const Wires & b)
  {
    if (a.empty() || b.empty())
    {
      return a.empty() ? b : a;
    }
    if (a.size() == 1 && b.size() == 1)
    {
      const auto [low, high] = Compare(a[0], b[0]);
      return { low, high };
    }
    const Wires even = Merge(EverySecond(a, 0), EverySecond(b, 0));
    const Wires odd = Merge(EverySecond(a, 1), EverySecond(b, 1));
    Wires       merged{ even[0] };
    size_t      i = 0;
    for (; i < odd.size() && i + 1 < even.size(); ++i)
    {
      const auto [low, high] = Compare(odd[i], even[i + 1]);
      merged.push_back(low);
      merged.push_back(high);
    }
    if (merged.size() < a.size() + b.size())
    {
      merged.push_back(i < odd.size() ? odd.back() : even.back());
    }
    return merged;
  }

  Wires
  Sort(int32_t first, int32_t count)
  {
    if (count == 1)
    {
      return { { first, 0 } };
    }
    const Wires left = Sort(first, count / 2);
    return Merge(left, Sort(first + count / 2, count - count / 2));
  }

  /** The sorted keys of `width` cross-sections. */
  Wires
  Run(int32_t width)
  {
    if (m_Runs.count(width) == 0)
    {
      if (width == 1)
      {
        m_Runs[width] = Sort(0, m_Inputs);
      }
      else
      {
        const auto [left, right] = Halves(width);
        m_Runs[width] = Merge(left, right);
      }
    }
    return m_Runs[width];
  }

  /** The longest run that is a power of two and leaves something, and the rest. */
  std::pair<Wires, Wires>
  Halves(int32_t width)
  {
    int32_t split = 1;
    while (2 * split < width)
    {
      split *= 2;
    }
    Wires right = Run(width - split);
    for (Wire & wire : right)
    {
      wire.shift += split;
    }
    return { Run(split), right };
  }

  /** The key of a rank in two sorted lists: over all ways to take rank + 1 keys from their starts, the least largest.
   * `a` must be longer than the rank, and `b` no longer. */
  Wire
  Select(const Wires & a, const Wires & b, int32_t rank)
  {
    Wire least = a[rank];
    for (size_t i = 0; i < b.size(); ++i)
    {
      least = Compare(least, Compare(a[rank - 1 - i], b[i]).second).first;
    }
    return least;
  }

  int32_t                  m_Inputs;
  std::vector<Comparator>  m_Comparators;
  std::map<int32_t, Wires> m_Runs;
  Wire                     m_Median{};
};

/** How often each value is read on the way to the median. */
std::vector<int32_t>
CountReads(const Graph & graph)
{
  std::vector<int32_t> reads(graph.Values());
  reads[graph.Median().value] = 1;
  for (auto at = graph.Comparators().rbegin(); at != graph.Comparators().rend(); ++at)
  {
    if (reads[at->minimum] + reads[at->minimum + 1] > 0)
    {
      ++reads[at->a.value];
      ++reads[at->b.value];
    }
  }
  return reads;
}
} // namespace

MedianNetwork::MedianNetwork(const Shape & extent, int32_t length)
{
  const Graph          graph(extent);
  std::vector<int32_t> reads = CountReads(graph);
  std::vector<int32_t> positions(graph.Values(), Unused);
  std::vector<int32_t> vacant;
  const auto           place = [&](int32_t value) {
    if (reads[value] > 0)
    {
      if (vacant.empty())
      {
        vacant.push_back(length * slots++);
      }
      positions[value] = vacant.back();
      vacant.pop_back();
    }
    return positions[value];
  };
  const auto read = [&](const Wire & wire) {
    if (--reads[wire.value] == 0)
    {
      vacant.push_back(positions[wire.value]);
    }
    return positions[wire.value] + wire.shift;
  };

  for (int32_t row = 0; row < extent.Rows(); ++row)
  {
    place(row);
  }
  for (const Graph::Comparator & comparator : graph.Comparators())
  {
    if (reads[comparator.minimum] + reads[comparator.minimum + 1] > 0)
    {
      // A braced list is evaluated in order, so the results can take the sources' slots.
      steps.push_back(
        { read(comparator.a), read(comparator.b), place(comparator.minimum), place(comparator.minimum + 1) });
    }
  }
  result = read(graph.Median());
}
} // namespace cudaseg::neighbourhood
