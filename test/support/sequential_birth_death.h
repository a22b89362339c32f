// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/process.h"
#include "nuclei/survey/scale.h"
#include "nuclei/tiles/tiles.h"
#include "support/tissue.h"

#include <numeric>

namespace cudaseg::test
{
/** The paper's original death step. The map counts the ellipses on each pixel, and they are taken from the worst to the
 * best. `scan(item, visit)` visits an item's pixels, and `dies(item, shared, area)` decides. Leaves the survivors. */
template <typename TItem, typename TScan, typename TDies>
void
KillInOrder(std::vector<TItem> & items, std::vector<int> & counts, const TScan & scan, const TDies & dies)
{
  std::sort(items.begin(), items.end(), [](const TItem & a, const TItem & b) {
    return std::pair(a.energy, a.id) > std::pair(b.energy, b.id);
  });
  std::fill(counts.begin(), counts.end(), 0);
  for (const TItem & item : items)
  {
    scan(item, [&](int64_t at) { ++counts[at]; });
  }
  std::vector<TItem> kept;
  for (const TItem & item : items)
  {
    int shared = 0;
    int area = 0;
    scan(item, [&](int64_t at) {
      shared += counts[at] > 1 ? 1 : 0;
      ++area;
    });
    if (dies(item, shared, area))
    {
      scan(item, [&](int64_t at) { --counts[at]; });
    }
    else
    {
      kept.push_back(item);
    }
  }
  items = kept;
}

/** FindNuclei on the CPU, with the same births and energy but the original death step. */
inline Nuclei
FindWithSequentialDeath(Context & context, const NucleusSource & source, const NucleusOptions & options)
{
  using namespace nuclei;
  const auto detect = [](Context & cpu, std::vector<Planes> & tiles, const Setting & setting) {
    const Fields     fields(Cpu{ cpu }, tiles, setting); // A CPU's batch has one tile.
    Process<Cpu>     process({ cpu }, fields, setting);
    std::vector<int> counts(tiles.front().box.Grown(MapMargin).Count());
    process.Anneal([&] {
      const Group all = process.Candidates().front();
      const auto  scan = [&](const Candidate & candidate, const auto & visit) {
        for (const int side : { -1, 1 })
        {
          ScanHalf(candidate.ellipse, side, 0, 1, [&](int x, int y) { visit(y * all.round.map.stride + x); });
        }
      };
      std::vector<Candidate> living(all.candidates, all.candidates + all.count);
      KillInOrder(living, counts, scan, [&](const Candidate & c, int shared, int area) {
        return all.round.Dies(c, shared, area);
      });
      std::map<uint32_t, bool> survives;
      std::for_each(living.begin(), living.end(), [&](const Candidate & c) { survives[c.id] = true; });
      std::for_each_n(all.candidates, all.count, [&](Candidate & c) { c.isAlive = survives[c.id] ? 1 : 0; });
      MarkOverlaps(Cpu{ cpu }, { all }); // It only steers the next births.
    });
    return Describe(Cpu{ cpu }, fields, process.Candidates(), setting);
  };
  return { SearchTiles(context, source, ChooseSetting(context, source, options), {}, detect), options };
}

/** The paper's sequential algorithm, which shares no code with the engine: uniform births at full resolution, the
 * border term, and the death step above. Its schedule is the paper's as far as that is given: 20,000 births on 1024 x
 * 1024 pixels at first, and a sixteenth of that after 540 iterations. */
class OriginalBirthDeath
{
public:
  /** `darkness` is about 1 in a nucleus and 0 around it. The radii are in pixels. */
  OriginalBirthDeath(std::vector<float> darkness, int64_t width, double leastRadius, double greatestRadius)
    : m_Darkness(std::move(darkness))
    , m_Width(width)
    , m_Height(static_cast<int64_t>(m_Darkness.size()) / width)
    , m_Least(leastRadius)
    , m_Greatest(greatestRadius)
  {
    for (int k = 0; k < Points; ++k)
    {
      m_Circle[k] = { std::cos(2 * Pi * k / Points), std::sin(2 * Pi * k / Points) };
    }
  }

  std::vector<uint32_t>
  Run(unsigned seed)
  {
    constexpr int     Iterations = 540;
    std::mt19937      random(seed);
    const auto        uniform = [&] { return static_cast<double>(random()) / 0x1p32; };
    const auto        scan = [this](const Mark & mark, const auto & visit) { this->Scan(mark, visit); };
    std::vector<int>  counts(m_Darkness.size());
    std::vector<Mark> marks;
    uint32_t          ids = 0;
    for (int iteration = 0; iteration < Iterations; ++iteration)
    {
      const double delta = std::pow(16.0, -1.0 * iteration / Iterations);
      const double beta = 10 * std::pow(1.01, iteration);
      for (int births =
             std::poisson_distribution<>(delta * 20000 / 1024 / 1024 * static_cast<double>(counts.size()))(random);
           births > 0;
           --births)
      {
        const double major = m_Least + uniform() * (m_Greatest - m_Least);
        const double least = std::max(m_Least, major / 2.5);
        const double angle = Pi * uniform();
        Mark         mark{ uniform() * static_cast<double>(m_Width),
                           uniform() * static_cast<double>(m_Height),
                           major,
                           least + uniform() * (major - least),
                           std::cos(angle),
                           std::sin(angle),
                           0,
                           ++ids };
        mark.energy = Energy(mark);
        marks.push_back(mark);
      }
      KillInOrder(marks, counts, scan, [&](const Mark & mark, int shared, int area) {
        const double a =
          std::exp(std::min(beta * (mark.energy + 4 * std::max(shared / (area + 1.0) - 0.1, 0.0)), 50.0));
        return uniform() < delta * a / (1 + delta * a);
      });
    }
    std::vector<uint32_t> labels(counts.size());
    for (size_t i = 0; i < marks.size(); ++i)
    {
      Scan(marks[i], [&](int64_t at) { labels[at] = static_cast<uint32_t>(i + 1); });
    }
    return labels;
  }

private:
  static constexpr double Pi = 3.14159265358979323846;
  static constexpr int    Points = 64;

  struct Mark
  {
    double   x;
    double   y;
    double   major;
    double   minor;
    double   cosine;
    double   sine;
    double   energy;
    uint32_t id;
  };

  /** The mean and the variance along the ellipse, grown by `offset`. */
  std::pair<double, double>
  Border(const Mark & mark, double offset) const
  {
    double sum = 0;
    double squares = 0;
    for (const auto & [c, s] : m_Circle)
    {
      const double along = (mark.major + offset) * c;
      const double across = (mark.minor + offset) * s;
      const double value =
        m_Darkness[ClampIndex(static_cast<int64_t>(mark.y + along * mark.sine + across * mark.cosine), m_Height) *
                     m_Width +
                   ClampIndex(static_cast<int64_t>(mark.x + along * mark.cosine - across * mark.sine), m_Width)];
      sum += value;
      squares += value * value;
    }
    return { sum / Points, squares / Points - sum * sum / Points / Points + 0.005 };
  }

  double
  Energy(const Mark & mark) const
  {
    constexpr double Threshold = 0.7;
    const auto [inside, insideVariance] = Border(mark, -2);
    const auto [outside, outsideVariance] = Border(mark, 2);
    const double variance = insideVariance + outsideVariance;
    const double distance = inside <= outside
                              ? 0
                              : (inside - outside) * (inside - outside) / (4 * variance) -
                                  std::log(2 * std::sqrt(insideVariance * outsideVariance) / variance) / 2;
    return distance < Threshold ? 1 - distance / Threshold : std::exp((Threshold - distance) / (3 * Threshold)) - 1;
  }

  template <typename TVisit>
  void
  Scan(const Mark & m, const TVisit & visit) const
  {
    const double tall = m.major * m.major * m.sine * m.sine + m.minor * m.minor * m.cosine * m.cosine;
    const double slant = (m.major * m.major - m.minor * m.minor) * m.sine * m.cosine / tall;
    const auto   pixel = [](double position, int64_t size) {
      return static_cast<int64_t>(std::clamp(position + 0.5, 0.0, static_cast<double>(size)));
    };
    for (int64_t y = pixel(m.y - std::sqrt(tall), m_Height), end = pixel(m.y + std::sqrt(tall), m_Height); y < end; ++y)
    {
      const double dy = static_cast<double>(y) + 0.5 - m.y;
      const double half = m.major * m.minor * std::sqrt(std::max(tall - dy * dy, 0.0)) / tall;
      for (int64_t x = pixel(m.x + slant * dy - half, m_Width), right = pixel(m.x + slant * dy + half, m_Width);
           x < right;
           ++x)
      {
        visit(y * m_Width + x);
      }
    }
  }

  std::vector<float>                            m_Darkness;
  int64_t                                       m_Width;
  int64_t                                       m_Height;
  double                                        m_Least;
  double                                        m_Greatest;
  std::array<std::pair<double, double>, Points> m_Circle{};
};

/** For OriginalBirthDeath: the optical density in red. */
inline std::vector<float>
DarknessOf(const std::vector<uint8_t> & rgb)
{
  std::vector<float> darkness(rgb.size() / 3);
  for (size_t i = 0; i < darkness.size(); ++i)
  {
    darkness[i] = -std::log((static_cast<float>(rgb[3 * i]) + 8) / 263);
  }
  return darkness;
}
} // namespace cudaseg::test
