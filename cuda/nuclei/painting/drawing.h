// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/painting/nucleus_polygon.h"
#include "nuclei/map/resampling.h"
#include "primitives/atomic.h"
#include "cudaseg/primitives/for_each.h"

#include <optional>

/** The part of painting that runs on either back end. It decides which polygon owns each pixel. */
namespace cudaseg::nuclei
{
/** Writes one of an array of labels, each of which has `bytes` bytes. */
CUDASEG_HD inline void
StoreLabel(void * labels, int bytes, int64_t at, uint64_t label)
{
  if (bytes == 2)
  {
    static_cast<uint16_t *>(labels)[at] = static_cast<uint16_t>(label);
  }
  else if (bytes == 4)
  {
    static_cast<uint32_t *>(labels)[at] = static_cast<uint32_t>(label);
  }
  else
  {
    static_cast<uint64_t *>(labels)[at] = label;
  }
}

/** The polygons of one piece of the image, in a context's memory. */
struct Drawing
{
  Box                    image;
  Box                    piece;
  const NucleusPolygon * polygons;
  const uint32_t *       rivals;
  int64_t                count;
  Box                    maybeAbsent; ///< Only pixels inside this box can be absent.

  /** To paint, `labels` covers `box` and starts as all 0. */
  Box    box;
  void * labels;
  int    labelBytes;

  /** To measure instead, this has two numbers for each polygon that start as 0: its area, and whether it is cut. */
  uint32_t * measures;

  CUDASEG_HD bool
  Owns(int64_t index, int64_t x, int64_t y) const
  {
    const NucleusPolygon & polygon = polygons[index];
    for (uint32_t r = polygon.firstRival; r < polygon.endRival; ++r)
    {
      if (const NucleusPolygon & rival = polygons[rivals[r]]; rival.Covers(x, y))
      {
        const float own = polygon.RelativeRadius(polygon.Place(x, y));
        const float other = rival.RelativeRadius(rival.Place(x, y));
        if (other < own || (other == own && rivals[r] < index))
        {
          return false;
        }
      }
    }
    return true;
  }

  /** Draws the share of a polygon of one of `lanes` threads. Each pixel has one owner, so writes never race. */
  template <typename TExecutor>
  CUDASEG_HD void
  Draw(int64_t index, int lane, int lanes, const uint8_t * present) const
  {
    const NucleusPolygon polygon = polygons[index];
    const int64_t        right = Min(polygon.box.Right(), piece.Right());
    const int64_t        bottom = Min(polygon.box.Bottom(), piece.Bottom());
    uint32_t             area = 0;
    bool                 isCut = false;
    for (int64_t y = Max(polygon.box.y, piece.y); y < bottom; ++y)
    {
      for (int64_t x = Max(polygon.box.x, piece.x) + lane; x < right; x += lanes)
      {
        if (!polygon.Covers(x, y) || !Owns(index, x, y))
        {
          continue;
        }
        if (x >= maybeAbsent.x && x < maybeAbsent.Right() && y >= maybeAbsent.y && y < maybeAbsent.Bottom() &&
            present[(y - maybeAbsent.y) * maybeAbsent.width + x - maybeAbsent.x] == 0)
        {
          isCut = true;
        }
        else if (measures == nullptr)
        {
          StoreLabel(labels, labelBytes, (y - box.y) * box.width + x - box.x, polygon.label);
        }
        else
        {
          ++area;
          isCut = isCut || x == 0 || y == 0 || x == image.width - 1 || y == image.height - 1;
        }
      }
    }
    if (measures != nullptr)
    {
      Atomic<TExecutor>::Add(measures + 2 * index, area);
      Atomic<TExecutor>::Add(measures + 2 * index + 1, isCut ? 1U : 0U);
    }
  }
};

/** It is no lambda, because two files of kernels use it. */
template <typename T>
struct PresenceRule
{
  SourcePixels<T> source;
  uint8_t *       present;

  CUDASEG_HD void
  operator()(int64_t i) const
  {
    present[i] = source.IsPresent(i) ? 1 : 0;
  }
};

template <typename TExecutor, typename T>
void
MarkPresent(TExecutor executor, const SourcePixels<T> & source, uint8_t * present)
{
  ForEach(executor, "nuclei: presence", source.box.Count(), PresenceRule<T>{ source, present });
}

/** Paints or measures a drawing. `maybeAbsent` holds the pixels of Drawing::maybeAbsent, unless that box is empty. */
template <typename TExecutor>
void
DrawOn(TExecutor executor, const Drawing & drawing, const std::optional<Reading> & maybeAbsent)
{
  const Buffer<uint8_t> buffer(executor.context, drawing.maybeAbsent.Count());
  uint8_t * const       present = buffer.Data();
  if (maybeAbsent)
  {
    maybeAbsent->Visit([&](const auto & source) { MarkPresent(executor, source, present); });
  }
  constexpr int Threads = std::is_same_v<TExecutor, Cpu> ? 1 : 32;
  ForEachCostly<16>(executor, "nuclei: labels", drawing.count * Threads, [=] CUDASEG_LAMBDA(int64_t i) {
    drawing.Draw<TExecutor>(i / Threads, static_cast<int>(i % Threads), Threads, present);
  });
}

void
DrawPolygons(Context & context, const Drawing & drawing, const std::optional<Reading> & maybeAbsent);

void
DrawPolygons(Cpu cpu, const Drawing & drawing, const std::optional<Reading> & maybeAbsent);
void
DrawPolygons(Gpu gpu, const Drawing & drawing, const std::optional<Reading> & maybeAbsent);
} // namespace cudaseg::nuclei
