// SPDX-License-Identifier: Apache-2.0

#include "nuclei/map/resampling.h"
#include "cudaseg/runtime/parallel.h"

namespace cudaseg::nuclei
{
namespace
{
template <typename T>
bool
AreAllPresent(const SourcePixels<T> & source, const Span & down)
{
  if (source.mask == nullptr && !source.hasAlpha && std::is_integral_v<T>)
  {
    return true;
  }
  for (int64_t i = source.IndexOf(source.box.x, down.First()), end = source.IndexOf(source.box.x, down.Last() + 1);
       i < end;
       ++i)
  {
    if (!source.IsPresent(i))
    {
      return false;
    }
  }
  return true;
}

/** The sums down every column, a whole row at a time. */
template <typename T, typename TConvert>
void
SumRows(const T * row, const Span & down, std::vector<float> & sums, const TConvert & convert)
{
  const size_t count = sums.size();
  float *      out = sums.data();
  std::fill_n(out, count, 0.0F);
  for (int64_t y = down.First(); y <= down.Last(); ++y, row += count)
  {
    const float share = down.Share(y);
    for (size_t i = 0; i < count; ++i)
    {
      out[i] += share * convert(row[i]);
    }
  }
}

template <typename T>
void
ResampleRows(const Resampling & shared, const SourcePixels<T> & source, int begin, int end)
{
  const Resampling   rule = shared;
  const int          bands = source.bands;
  const int          valueBands = bands - (source.hasAlpha ? 1 : 0);
  const int64_t      left = source.box.x;
  std::vector<float> samples(source.box.width * bands);
  std::vector<float> probabilities(source.box.width);
  for (int y = begin; y < end; ++y)
  {
    const Span down = rule.grid.y.Footprint(rule.rows.y + y);
    if (!AreAllPresent(source, down))
    {
      for (int x = 0; x < rule.rows.width; ++x)
      {
        rule(source, x, y);
      }
      continue;
    }
    const int64_t start = source.IndexOf(left, down.First());
    SumRows(
      source.values + start * bands, down, samples, [axis = source.axis](T value) { return axis.ToWorking(value); });
    if (rule.probability != nullptr)
    {
      SumRows(source.probability + start, down, probabilities, [](float value) { return Clamp(value, 0.0F, 1.0F); });
    }
    const auto    height = static_cast<float>(down.end - down.begin);
    const float * sums = samples.data();
    const float * chances = probabilities.data();
    for (int x = 0; x < rule.rows.width; ++x)
    {
      rule.Store(y * rule.rows.width + x, rule.grid.x.Footprint(rule.rows.x + x), height, [&](int64_t at) {
        Sums column{ 0, 0, 0, chances[at - left], height };
        rule.CombineBands(valueBands, [&](int band) { return sums[(at - left) * bands + band]; }, column);
        return column;
      });
    }
  }
}
} // namespace

void
Resample(Cpu cpu, const Resampling & resampling, const Reading & reading)
{
  reading.Visit([&](const auto & source) {
    ParallelRanges(cpu.context, resampling.rows.height, 16, [&](int64_t begin, int64_t end) {
      ResampleRows(resampling, source, static_cast<int>(begin), static_cast<int>(end));
    });
  });
}
} // namespace cudaseg::nuclei
