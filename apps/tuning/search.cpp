// SPDX-License-Identifier: Apache-2.0
#include "tuning/search.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <random>

namespace cudaseg::app
{
namespace
{

double
ThreeDigits(double value)
{
  std::array<char, 32> text;
  const char * const   end =
    std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 3).ptr;
  std::from_chars(text.data(), end, value);
  return value;
}

/** A place in the unit cube: scale, shape, compactness, and any weights. */
using Genes = std::vector<double>;

class Search
{
public:
  Search(GrowingOptions start, const SearchOptions & search, std::function<Disparity(const GrowingOptions &)> evaluate)
    : m_Start(std::move(start))
    , m_Search(search)
    , m_Evaluate(std::move(evaluate))
    , m_Random(search.seed)
  {}

  std::vector<Trial>
  Run()
  {
    Bracket();
    Evolve();
    return std::move(m_Trials);
  }

private:
  bool
  IsSpent() const
  {
    return m_Trials.size() >= m_Search.trials;
  }

  /** The standard's distributions differ between libraries, and its engines do not. */
  double
  Uniform()
  {
    return static_cast<double>(m_Random() >> 11U) * 0x1p-53;
  }

  Disparity
  Try(const GrowingOptions & options)
  {
    for (const Trial & trial : m_Trials)
    {
      const GrowingOptions & seen = trial.options;
      if (seen.scales == options.scales && seen.shape == options.shape && seen.compactness == options.compactness &&
          seen.bandWeights == options.bandWeights)
      {
        return trial.disparity;
      }
    }
    return m_Trials.emplace_back(Trial{ options, m_Evaluate(options) }).disparity;
  }

  void
  Bracket()
  {
    constexpr std::size_t MostSteps = 16;
    GrowingOptions        options = m_Start;
    const auto            isTooFine = [&] {
      const Disparity disparity = Try(options);
      return disparity.missed > disparity.excess;
    };
    const bool rises = isTooFine();
    while (!IsSpent() && m_Trials.size() < MostSteps && BestOf(m_Trials).disparity.Rbsb() > 0 && options.scales[0] > 0)
    {
      options.scales = { ThreeDigits(options.scales[0] * (rises ? 2 : 0.5)) };
      if (isTooFine() != rises)
      {
        break;
      }
    }
    m_Centre = BestOf(m_Trials).options.scales[0];
  }

  /** Colour usually outweighs shape by far, so shape matters most near 1, and the scale that gives segments of one size
   * falls with the weight that is left for colour. */
  GrowingOptions
  Express(const Genes & genes) const
  {
    GrowingOptions options = m_Start;
    const auto     square = [](double value) { return value * value; };
    options.shape = m_Search.holdsShape ? m_Start.shape : ThreeDigits(1 - square(1 - 0.9 * genes[1]));
    options.compactness = m_Search.holdsCompactness ? m_Start.compactness : ThreeDigits(genes[2]);
    const double colour = std::sqrt((1 - 0.9 * options.shape) / (1 - 0.9 * m_Start.shape));
    options.scales = { ThreeDigits(m_Centre * colour * square(0.5 + 1.1 * genes[0])) };
    for (std::size_t band = 0; band + 3 < genes.size(); ++band)
    {
      options.bandWeights[band] = ThreeDigits(2 * genes[band + 3] * m_Start.bandWeights[band]);
    }
    return options;
  }

  /** Storn and Price's scheme, with each step drawn towards the best member. */
  void
  Evolve()
  {
    const std::size_t  length = 3 + (m_Search.variesWeights ? m_Start.bandWeights.size() : 0);
    const std::size_t  size = std::clamp<std::size_t>(m_Search.trials / 10, 6, 40);
    std::vector<Genes> members(size, Genes(length));
    for (std::size_t gene = 0; gene < length; ++gene)
    {
      // A Latin hypercube: one member in each slice of each axis.
      for (std::size_t i = 0; i < size; ++i)
      {
        members[i][gene] = (static_cast<double>(i) + Uniform()) / static_cast<double>(size);
        std::swap(members[i][gene], members[m_Random() % (i + 1)][gene]);
      }
    }
    std::vector<double> scores;
    while (scores.size() < size && !IsSpent())
    {
      scores.push_back(Try(Express(members[scores.size()])).Rbsb());
    }
    // A search that has converged proposes only what it has tried.
    for (std::size_t step = 0; !IsSpent() && step / 10 < m_Search.trials; ++step)
    {
      const std::size_t target = step % size;
      const Genes &     best = members[std::min_element(scores.begin(), scores.end()) - scores.begin()];
      const std::size_t one = m_Random() % size;
      const std::size_t other = (one + 1 + m_Random() % (size - 1)) % size;
      const std::size_t forced = m_Random() % length;
      const double      weight = 0.4 + 0.5 * Uniform();
      Genes             child = members[target];
      for (std::size_t gene = 0; gene < length; ++gene)
      {
        if (gene == forced || Uniform() < 0.8)
        {
          const double moved =
            child[gene] + weight * (best[gene] - child[gene] + members[one][gene] - members[other][gene]);
          child[gene] = moved < 0 ? child[gene] / 2 : moved > 1 ? (child[gene] + 1) / 2 : moved;
        }
      }
      if (const double score = Try(Express(child)).Rbsb(); score <= scores[target])
      {
        members[target] = child;
        scores[target] = score;
      }
    }
  }

  GrowingOptions                                   m_Start;
  SearchOptions                                    m_Search;
  std::function<Disparity(const GrowingOptions &)> m_Evaluate;
  std::mt19937_64                                  m_Random;
  double                                           m_Centre = 0;
  std::vector<Trial>                               m_Trials;
};

} // namespace

std::vector<Trial>
SearchParameters(const GrowingOptions &                                   start,
                 const SearchOptions &                                    search,
                 const std::function<Disparity(const GrowingOptions &)> & evaluate)
{
  return Search(start, search, evaluate).Run();
}

const Trial &
BestOf(const std::vector<Trial> & trials)
{
  return *std::min_element(trials.begin(), trials.end(), [](const Trial & a, const Trial & b) {
    return a.disparity.Rbsb() < b.disparity.Rbsb();
  });
}

} // namespace cudaseg::app
