// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "primitives/atomic.h"
#include "primitives/for_each_pixel.h"
#include "ray_tracing/tracking/steps.h"

/** The rules of TrackingSteps, for both back ends. */
namespace cudaseg::ray_tracing
{
template <typename TLabel>
struct SampleRegion
{
  Lattice        lattice;
  const TLabel * labels;
  Sample *       samples;

  CUDASEG_HD void
  operator()(int32_t x, int32_t y) const
  {
    samples[y * lattice.nx + x] = { static_cast<uint32_t>(labels[lattice.PixelOf(x, y)]), {} };
  }
};

/** More than three bands are averaged in three groups of neighbours. A pixel with a label has finite values. */
template <typename T>
struct SampleValues
{
  Lattice   lattice;
  const T * values;
  int       bands;
  int       used;
  Sample *  samples;

  CUDASEG_HD void
  operator()(int32_t x, int32_t y) const
  {
    Sample &  sample = samples[y * lattice.nx + x];
    const T * pixel = values + lattice.PixelOf(x, y) * bands;
    for (int c = 0; c < Look::ValueChannels && sample.track != 0; ++c)
    {
      const int first = c * used / Look::ValueChannels;
      const int end = (c + 1) * used / Look::ValueChannels;
      double    sum = 0;
      for (int band = first; band < end; ++band)
      {
        sum += Clamp<double>(pixel[band], -1e30, 1e30);
      }
      sample.look[c] = static_cast<float>(end - first > 1 ? sum / (end - first) : sum);
    }
  }
};

template <typename T>
struct SampleDepth
{
  Lattice   lattice;
  const T * depth;
  Sample *  samples;

  CUDASEG_HD void
  operator()(int32_t x, int32_t y) const
  {
    if (Sample & sample = samples[y * lattice.nx + x]; sample.track != 0)
    {
      sample.look[Look::Depth] =
        portable::Log(static_cast<float>(Clamp<double>(depth[lattice.PixelOf(x, y)], 1e-30, 1e30)));
    }
  }
};

struct AverageCell
{
  Lattice        lattice;
  const Sample * samples;
  Cell *         cells;

  CUDASEG_HD void
  operator()(int32_t across, int32_t down) const
  {
    const int32_t side = lattice.cellSide;
    Look          sum{};
    float         count = 0;
    for (int32_t y = down * side; y < Min((down + 1) * side, lattice.ny); ++y)
    {
      for (int32_t x = across * side; x < Min((across + 1) * side, lattice.nx); ++x)
      {
        const Sample & sample = samples[y * lattice.nx + x];
        count += sample.track != 0 ? 1.0F : 0.0F;
        for (int c = 0; c < Look::Channels; ++c)
        {
          sum[c] += sample.look[c]; // It is 0 in a hole.
        }
      }
    }
    for (float & channel : sum.channels)
    {
      channel /= Max(count, 1.0F);
    }
    cells[down * lattice.cellsX + across] = { sum, count > 0 };
  }
};

/** The samples of one row within one tile, which have one shift. A thread sums each run in it before it adds that to a
 * table, which saves most of the atomic operations. */
struct Stretch
{
  int32_t y, begin, end;
  int32_t tile;

  static int64_t
  Count(const Lattice & lattice)
  {
    return int64_t{ lattice.ny } * Motion::TilesASide;
  }

  CUDASEG_HD static Stretch
  At(const Lattice & lattice, int64_t index)
  {
    const auto y = static_cast<int32_t>(index / Motion::TilesASide);
    const auto across = static_cast<int32_t>(index % Motion::TilesASide);
    return { y,
             Motion::StartOf(across, lattice.nx),
             Motion::StartOf(across + 1, lattice.nx),
             Motion::TileOf(y, lattice.ny) * Motion::TilesASide + across };
  }
};

/** Sums of looks in a fixed order, which a thread then rounds and adds to shared sums. */
struct RunSums
{
  uint64_t samples = 0;
  Look     looks{};

  CUDASEG_HD void
  Add(const Look & look, const Look & from)
  {
    ++samples;
    for (int c = 0; c < Look::Channels; ++c)
    {
      looks[c] += look[c] - from[c];
    }
  }

  /** `offset` is taken from the look of each sample. */
  template <typename TExecutor>
  CUDASEG_HD void
  AddTo(SampleSums & shared, const Look & offset, const Look & tolerance) const
  {
    Atomic<TExecutor>::Add(&shared.samples, samples);
    for (int c = 0; c < Look::Channels; ++c)
    {
      const float parts = (looks[c] - offset[c] * static_cast<float>(samples)) / tolerance[c] * PartsOfTolerance;
      if (const auto whole = static_cast<int64_t>(Clamp(parts, -1e9F, 1e9F)); whole != 0)
      {
        Atomic<TExecutor>::Add(&shared.looks[c], static_cast<uint64_t>(whole));
      }
    }
  }
};

template <typename TExecutor>
struct SumRegionsInStretch
{
  Lattice        lattice;
  const Sample * samples;
  Comparison     comparison;
  RegionSums *   regions;

  CUDASEG_HD void
  operator()(int64_t index) const
  {
    const Stretch  stretch = Stretch::At(lattice, index);
    const Sample * row = samples + stretch.y * lattice.nx;
    for (int32_t x = stretch.begin; x < stretch.end;)
    {
      const uint32_t region = row[x].track;
      RunSums        run;
      uint64_t       columns = 0;
      for (; x < stretch.end && row[x].track == region; ++x)
      {
        run.Add(row[x].look, comparison.origin);
        columns += x;
      }
      if (region != 0)
      {
        RegionSums & shared = regions[region - 1];
        run.AddTo<TExecutor>(shared.sums, {}, comparison.tolerance);
        Atomic<TExecutor>::Add(&shared.x, columns);
        Atomic<TExecutor>::Add(&shared.y, run.samples * stretch.y);
      }
    }
  }
};

/** The slot that an overlap gets depends on the order of the threads, and so does whether the table counts as too full.
 * Neither changes a label: the host sorts the overlaps, and sums them again in a larger table if it must. */
template <typename TExecutor>
struct SumOverlapsInStretch
{
  static constexpr int MostTries = 64;

  FramePair  pair;
  Comparison comparison;
  Overlap *  table;
  uint32_t   slots;

  CUDASEG_HD void
  operator()(int64_t index) const
  {
    const Lattice & lattice = pair.lattice;
    const Stretch   stretch = Stretch::At(lattice, index);
    const Shift     shift = pair.motion.shifts[stretch.tile];
    if (stretch.y + shift.y < 0 || stretch.y + shift.y >= lattice.ny)
    {
      return;
    }
    const Sample * row = pair.present + stretch.y * lattice.nx;
    const int32_t  end = Min(stretch.end, lattice.nx - shift.x);
    for (int layer = 0; layer < 2; ++layer)
    {
      const Sample * earlier = pair.earlier + int64_t{ layer } * lattice.Samples() + (stretch.y + shift.y) * lattice.nx;
      for (int32_t x = Max(stretch.begin, -shift.x); x < end;)
      {
        const uint32_t region = row[x].track;
        const uint32_t track = earlier[x + shift.x].track;
        RunSums        run;
        for (; x < end && row[x].track == region && earlier[x + shift.x].track == track; ++x)
        {
          run.Add(row[x].look, earlier[x + shift.x].look);
        }
        if (region != 0 && track != 0)
        {
          Insert(Overlap::KeyOf(region, track), run);
        }
      }
    }
  }

  CUDASEG_HD void
  Insert(uint64_t key, const RunSums & run) const
  {
    const auto hash = static_cast<uint32_t>((key ^ key >> 29U) * 0x9e3779b97f4a7c15U >> 32U);
    for (uint32_t attempt = 0; attempt < MostTries; ++attempt)
    {
      Overlap & slot = table[(hash + attempt) & (slots - 1)];
      uint64_t  held = Atomic<TExecutor>::Load(&slot.key);
      held = held != 0 ? held : Atomic<TExecutor>::CompareAndSwap(&slot.key, uint64_t{ 0 }, key);
      if (held == 0 || held == key)
      {
        run.AddTo<TExecutor>(slot.sums, comparison.offset, comparison.tolerance);
        return;
      }
    }
    Atomic<TExecutor>::Exchange(&table[slots].key, key);
  }
};

/** Of two lost tracks in one place, the one that was lost later is kept. */
struct CarryLostTracksInStretch
{
  FramePair        pair;
  const uint32_t * renumbered;

  CUDASEG_HD void
  operator()(int64_t index) const
  {
    const Lattice & lattice = pair.lattice;
    const Stretch   stretch = Stretch::At(lattice, index);
    const Shift     shift = pair.motion.shifts[stretch.tile];
    const int32_t   y = stretch.y + shift.y;
    for (int32_t x = stretch.begin; x < stretch.end; ++x)
    {
      Sample lost{};
      if (x + shift.x >= 0 && x + shift.x < lattice.nx && y >= 0 && y < lattice.ny)
      {
        const Sample * seen = pair.earlier + y * lattice.nx + x + shift.x;
        lost = renumbered[seen->track] != 0 ? *seen : seen[lattice.Samples()];
        lost.track = renumbered[lost.track];
      }
      pair.present[lattice.Samples() + stretch.y * lattice.nx + x] = lost;
    }
  }
};

template <typename TLabel>
struct ReplaceLabel
{
  TLabel *         labels;
  const uint64_t * replacements;

  CUDASEG_HD void
  operator()(int64_t pixel) const
  {
    labels[pixel] = static_cast<TLabel>(replacements[labels[pixel]]);
  }
};

template <typename TExecutor>
void
TrackingSteps<TExecutor>::TakeSamples(TExecutor        executor,
                                      const RayFrame & frame,
                                      ConstPixels      labels,
                                      const Lattice &  lattice,
                                      Sample *         samples,
                                      Cell *           cells)
{
  const auto sample = [&](const char * name, const auto & rule) {
    ForEachPixel(executor, name, lattice.nx, lattice.ny, rule);
  };
  labels.Visit(LabelTypes{}, [&](const auto * typed) {
    sample("tracking: sample regions", SampleRegion<Pointee<decltype(typed)>>{ lattice, typed, samples });
  });
  if (const std::optional<ConstPixels> & values = frame.values || frame.depth ? frame.values : frame.edges)
  {
    const int bands = frame.values ? frame.bands : 1;
    values->Visit(PixelTypes{}, [&](const auto * typed) {
      sample("tracking: sample values",
             SampleValues<Pointee<decltype(typed)>>{ lattice, typed, bands, frame.isColour ? 3 : bands, samples });
    });
  }
  if (frame.depth)
  {
    frame.depth->Visit(PixelTypes{}, [&](const auto * typed) {
      sample("tracking: sample depth", SampleDepth<Pointee<decltype(typed)>>{ lattice, typed, samples });
    });
  }
  ForEachPixel(executor, "tracking: thumbnail", lattice.cellsX, lattice.cellsY, AverageCell{ lattice, samples, cells });
}

template <typename TExecutor>
void
TrackingSteps<TExecutor>::SumRegions(TExecutor          executor,
                                     const Lattice &    lattice,
                                     const Sample *     samples,
                                     const Comparison & comparison,
                                     RegionSums *       sums)
{
  const SumRegionsInStretch<TExecutor> rule{ lattice, samples, comparison, sums };
  ForEachCostly(executor, "tracking: sum regions", Stretch::Count(lattice), rule);
}

template <typename TExecutor>
void
TrackingSteps<TExecutor>::SumOverlaps(TExecutor          executor,
                                      const FramePair &  pair,
                                      const Comparison & comparison,
                                      Overlap *          table,
                                      uint32_t           slots)
{
  const SumOverlapsInStretch<TExecutor> rule{ pair, comparison, table, slots };
  ForEachCostly(executor, "tracking: sum overlaps", Stretch::Count(pair.lattice), rule);
}

template <typename TExecutor>
void
TrackingSteps<TExecutor>::CarryLostTracks(TExecutor executor, const FramePair & pair, const uint32_t * renumbered)
{
  ForEachCostly(
    executor, "tracking: carry lost", Stretch::Count(pair.lattice), CarryLostTracksInStretch{ pair, renumbered });
}

template <typename TExecutor>
void
TrackingSteps<TExecutor>::Relabel(TExecutor executor, Pixels labels, int64_t count, const uint64_t * replacements)
{
  labels.Visit(LabelTypes{}, [&](auto * typed) {
    ForEach(executor, "tracking: relabel", count, ReplaceLabel<Pointee<decltype(typed)>>{ typed, replacements });
  });
}
} // namespace cudaseg::ray_tracing
