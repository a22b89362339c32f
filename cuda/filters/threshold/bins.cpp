// SPDX-License-Identifier: Apache-2.0
#include "filters/threshold/bins.h"

#include "cudaseg/filters/threshold/threshold.h"

#include <algorithm>
#include <cmath>

// The greatest variance often wins by less than the rounding error of a float. To choose the bin that scikit-image
// chooses, this file rounds where it does: counts are floats, and values are floats for float pixels and else doubles.
namespace cudaseg::threshold
{
namespace
{
template <typename TReal>
void
DivideRange(double minimum, double maximum, Bins & bins)
{
  // Huge values are divided by a power of two, which changes no digit and keeps their sums finite.
  const TReal unit = std::max(-minimum, maximum) > std::numeric_limits<TReal>::max() / 4 ? 4 : 1;
  const TReal low = static_cast<TReal>(minimum) / unit;
  const TReal high = static_cast<TReal>(maximum) / unit;
  const TReal step = (high - low) / static_cast<TReal>(bins.count);
  const auto  edge = [&](int64_t bin) {
    return bin == bins.count ? high : std::min(static_cast<TReal>(bin) * step + low, high);
  };
  for (int64_t bin = 0; bin < bins.count; ++bin)
  {
    // Between two neighbouring floats, the middle may round to the next bin's first value.
    const TReal middle = (edge(bin) + edge(bin + 1)) / 2;
    bins.edges.push_back(edge(bin) * unit);
    bins.centres.push_back((middle < edge(bin + 1) ? middle : edge(bin)) * unit);
  }
  bins.edges.push_back(maximum);
}

/** The last bin of the lower class. `valueOf(bin)` is the value that stands for a bin. */
template <typename TReal, typename TValueOf>
size_t
BestCut(const std::vector<uint64_t> & counts, const TValueOf & valueOf)
{
  std::vector<size_t> used; // An empty bin has the variance of the bin before, which wins the tie.
  for (size_t bin = 0; bin < counts.size(); ++bin)
  {
    if (counts[bin] != 0)
    {
      used.push_back(bin);
    }
  }
  int exponent = 0; // Values are scaled to about 1, so that their squares neither overflow nor vanish.
  std::frexp(std::max(-valueOf(used.front()), valueOf(used.back())), &exponent);

  struct Class
  {
    float weight = 0;
    TReal sum = 0;
  };
  const auto with = [&](Class pixels, size_t bin) {
    const auto count = static_cast<float>(counts[bin]);
    return Class{ pixels.weight + count, pixels.sum + count * static_cast<TReal>(std::ldexp(valueOf(bin), -exponent)) };
  };
  std::vector<Class> above(used.size());
  for (size_t i = used.size() - 1; i > 0; --i)
  {
    above[i - 1] = with(above[i], used[i]);
  }
  Class  below;
  size_t best = 0;
  TReal  greatest = -1;
  for (size_t i = 0; i + 1 < used.size(); ++i)
  {
    below = with(below, used[i]);
    const TReal apart = below.sum / below.weight - above[i].sum / above[i].weight;
    const TReal variance = static_cast<TReal>(below.weight * above[i].weight) * (apart * apart);
    if (variance > greatest)
    {
      greatest = variance;
      best = i;
    }
  }
  return used[best];
}
} // namespace

Bins::Bins(ElementType pixelType, double minimum, double maximum)
  : type(pixelType)
{
  if (type.isFloat)
  {
    (type.bytes == sizeof(float) ? DivideRange<float> : DivideRange<double>)(minimum, maximum, *this);
    return;
  }
  first = static_cast<int64_t>(minimum);
  const int64_t span = static_cast<int64_t>(maximum) - first;
  while (span >> shift >= OtsuHistogram::MaximumBins)
  {
    ++shift;
  }
  count = (span >> shift) + 1;
}

double
Bins::Otsu(const std::vector<uint64_t> & counts) const
{
  // An integer bin stands for its greatest value, so that all of it is at or below the threshold.
  const auto valueOf = [&](size_t bin) {
    return type.isFloat ? centres[bin] : static_cast<double>(first + (static_cast<int64_t>(bin + 1) << shift) - 1);
  };
  return valueOf(type == ElementType::Of<float>() ? BestCut<float>(counts, valueOf) : BestCut<double>(counts, valueOf));
}
} // namespace cudaseg::threshold
