// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/relabel/sequence.h"

#include <array>
#include <cstring>
#include <numeric>

namespace cudaseg::relabel
{
namespace
{
constexpr int64_t Grain = 1 << 17;

/** The voxel before `begin` must exist. */
template <typename T>
Survey
SurveyRange(const T * labels, int64_t begin, int64_t end)
{
  T        largest = 0;
  uint32_t runs = 0;
  for (int64_t i = begin; i < end; ++i)
  {
    largest = std::max(largest, labels[i]);
    runs += uint32_t{ labels[i] != labels[i - 1] } & uint32_t{ labels[i] != 0 };
  }
  return { largest, runs };
}

/** Counts in a small cache, so that threads seldom meet at a large object's slot. */
template <typename T>
void
CountRange(const T * at, const T * end, const Table & table)
{
  struct Entry
  {
    T        label;
    uint32_t count;
  };
  std::array<Entry, 1024> cache{};
  const auto              flush = [&](const Entry & entry) {
    if (entry.label != 0)
    {
      table.Add<Cpu>(entry.label, entry.count);
    }
  };
  const auto add = [&](T label, uint32_t count) {
    Entry & entry = cache[Hash(label) >> 54];
    if (entry.label != label)
    {
      flush(entry);
      entry = { label, 0 };
    }
    entry.count += count;
  };
  constexpr int step = 8;
  for (; end - at > step; at += step)
  {
    if (std::memcmp(at, at + 1, step * sizeof(T)) == 0)
    {
      add(*at, step);
      continue;
    }
    for (int i = 0; i < step; ++i)
    {
      add(at[i], 1);
    }
  }
  for (; at != end; ++at)
  {
    add(*at, 1);
  }
  std::for_each(cache.begin(), cache.end(), flush);
}
} // namespace

Survey
SurveyLabels(Cpu cpu, ConstPixels labels, int64_t count)
{
  Survey whole;
  labels.Visit(LabelTypes{}, [&](const auto * data) {
    whole = { count > 0 ? data[0] : 0U, 1 };
    std::vector<Survey> parts(DivideUp(count, Grain));
    ParallelRanges(cpu.context, count, Grain, [&](int64_t begin, int64_t end) {
      parts[begin / Grain] = SurveyRange(data, std::max<int64_t>(begin, 1), end);
    });
    for (const Survey & part : parts)
    {
      whole = { std::max(whole.largest, part.largest), whole.runs + part.runs };
    }
  });
  return whole;
}

void
CountVoxels(Cpu cpu, ConstPixels labels, int64_t count, const Table & table)
{
  ParallelRanges(cpu.context, count, Grain, [&](int64_t begin, int64_t end) {
    labels.Visit(LabelTypes{}, [&](const auto * data) { CountRange(data + begin, data + end, table); });
  });
}

/** A radix sort on the bytes in which the keys differ. */
void
StableSort(Cpu cpu, uint64_t * keys, uint64_t * items, int64_t count)
{
  const uint64_t differing = std::accumulate(
    keys, keys + count, uint64_t{}, [&](uint64_t bits, uint64_t key) { return bits | (key ^ keys[0]); });
  const Buffer<uint64_t> spare(cpu.context, 2 * count);
  uint64_t *             from[2] = { keys, items };
  uint64_t *             to[2] = { spare.Data(), spare.Data() + count };
  for (int shift = 0; shift < 64; shift += 8)
  {
    if ((differing >> shift & 255) == 0)
    {
      continue;
    }
    std::array<int64_t, 256> next{};
    std::for_each(from[0], from[0] + count, [&](uint64_t key) { ++next[key >> shift & 255]; });
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{});
    for (int64_t i = 0; i < count; ++i)
    {
      const int64_t place = next[from[0][i] >> shift & 255]++;
      to[0][place] = from[0][i];
      to[1][place] = from[1][i];
    }
    std::swap(from, to);
    cpu.context.Tick();
  }
  if (from[1] != items)
  {
    std::copy_n(from[1], count, items);
  }
}

Relabelling::Objects
Measure(Cpu cpu, ConstPixels labels, int64_t count, const RelabelOptions & options)
{
  return MeasurePhases(cpu, labels, count, options);
}

void
Write(Cpu cpu, ConstPixels labels, Pixels output, int64_t count, const Table & table)
{
  WritePhase(cpu, labels, output, count, table);
}
} // namespace cudaseg::relabel
