// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "cudaseg/runtime/executor.h"

namespace cudaseg::nuclei
{
/** A pixel with a working value beyond this is absent, as the 1e36 that fills gaps in some files should be. The sums
 * of the others are then finite. */
inline constexpr float LargestWorkingValue = 1e24F;

/** Tells which pixels of a box of the source are present. */
template <typename T>
struct SourcePixels
{
  const T *       values;
  const uint8_t * mask;
  const float *   probability;
  Box             box;
  int             bands;
  bool            hasAlpha;
  ValueAxis       axis;

  CUDASEG_HD int64_t
  IndexOf(int64_t x, int64_t y) const
  {
    return (y - box.y) * box.width + x - box.x;
  }

  CUDASEG_HD bool
  IsPresent(int64_t index) const
  {
    bool isPresent = (mask == nullptr || mask[index] != 0) && (!hasAlpha || values[(index + 1) * bands - 1] != 0);
    if constexpr (std::is_floating_point_v<T>)
    {
      for (int band = 0; band < bands; ++band)
      {
        isPresent = isPresent && fabsf(axis.ToWorking(values[index * bands + band])) < LargestWorkingValue;
      }
    }
    return isPresent;
  }
};

/** A box that has been read, before its type is known. */
struct Reading
{
  NucleusPixels pixels;
  Box           box;
  int           bands;
  bool          hasAlpha;
  ValueAxis     axis;

  static Reading
  Of(const NucleusSource & source, const ValueAxis & axis, const Box & box)
  {
    return { source.read(box), box, static_cast<int>(source.bands), source.hasAlpha, axis };
  }

  /** Calls `function` with the SourcePixels. */
  template <typename TFunction>
  void
  Visit(const TFunction & function) const
  {
    pixels.pixels.Visit(PixelTypes{}, [&](const auto * values) {
      function(
        SourcePixels<Pointee<decltype(values)>>{ values, pixels.mask, pixels.probability, box, bands, hasAlpha, axis });
    });
  }
};

/** Weighted sums over present pixels. */
struct Sums
{
  float first = 0;
  float green = 0;
  float blue = 0;
  float probability = 0;
  float weight = 0;
};

/** Fills some rows of the planes. Each value is a mean over a footprint, summed down the columns and then across. */
struct Resampling
{
  Grid       grid;
  Box        rows;
  float *    first;
  float *    green; ///< Null for fluorescence.
  float *    blue;
  float *    probability;
  Presence * presence;

  /** `sumOf(band)` is a band's sum down the column. */
  template <typename TSumOf>
  CUDASEG_HD void
  CombineBands(int valueBands, const TSumOf & sumOf, Sums & column) const
  {
    column.first = sumOf(0);
    if (green != nullptr)
    {
      column.green = sumOf(1);
      column.blue = sumOf(2);
    }
    else if (valueBands > 1)
    {
      for (int band = 1; band < valueBands; ++band)
      {
        column.first += sumOf(band);
      }
      column.first /= static_cast<float>(valueBands);
    }
  }

  template <typename T>
  CUDASEG_HD Sums
  Column(const SourcePixels<T> & source, int64_t x, const Span & down) const
  {
    const auto sum = [&](const auto & valueAt) {
      float total = 0;
      for (int64_t y = down.First(); y <= down.Last(); ++y)
      {
        const int64_t index = source.IndexOf(x, y);
        total += source.IsPresent(index) ? down.Share(y) * valueAt(index) : 0;
      }
      return total;
    };
    Sums column;
    CombineBands(
      source.bands - (source.hasAlpha ? 1 : 0),
      [&](int band) {
        return sum([&](int64_t index) { return source.axis.ToWorking(source.values[index * source.bands + band]); });
      },
      column);
    if (probability != nullptr)
    {
      column.probability = sum([&](int64_t index) { return Clamp(source.probability[index], 0.0F, 1.0F); });
    }
    column.weight = sum([](int64_t) { return 1.0F; });
    return column;
  }

  /** `columnAt(x)` gives the Sums of a column of the image, whose `height` is that of the footprint. */
  template <typename TColumnAt>
  CUDASEG_HD void
  Store(int64_t index, const Span & across, float height, const TColumnAt & columnAt) const
  {
    Sums total;
    bool isWhole = true;
    for (int64_t x = across.First(); x <= across.Last(); ++x)
    {
      const Sums  column = columnAt(x);
      const float share = across.Share(x);
      total = { total.first + share * column.first,
                total.green + share * column.green,
                total.blue + share * column.blue,
                total.probability + share * column.probability,
                total.weight + share * column.weight };
      isWhole = isWhole && column.weight == height;
    }
    const float scale = 1 / Max(total.weight, 1.0F);
    first[index] = total.first * scale;
    if (green != nullptr)
    {
      green[index] = total.green * scale;
      blue[index] = total.blue * scale;
    }
    if (probability != nullptr)
    {
      probability[index] = total.probability * scale;
    }
    const bool isMost = 2 * total.weight > height * static_cast<float>(across.end - across.begin);
    presence[index] = isWhole && total.weight > 0 ? Presence::All : (isMost ? Presence::Most : Presence::Few);
  }

  template <typename T>
  CUDASEG_HD void
  operator()(const SourcePixels<T> & source, int x, int y) const
  {
    const Span down = grid.y.Footprint(rows.y + y);
    Store(y * rows.width + x,
          grid.x.Footprint(rows.x + x),
          static_cast<float>(down.end - down.begin),
          [&](int64_t column) { return Column(source, column, down); });
  }
};

/** Fills all the rows of a resampling from the source, in as many reads as that takes. It returns whether the image's
 * pixels are integers. */
bool
ReadAndResample(Context & context, const NucleusSource & source, const Resampling & all);

void
Resample(Cpu cpu, const Resampling & resampling, const Reading & reading);
void
Resample(Gpu gpu, const Resampling & resampling, const Reading & reading);
} // namespace cudaseg::nuclei
