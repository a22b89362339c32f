// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/moves.h"
#include "nuclei/process/outline.h"
#include "nuclei/map/planes.h"
#include "nuclei/survey/setting.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/for_each_pixel.h"

/** The steps on either side of the birth and death process. Before it, they turn a tile's planes into the map. After
 * it, they give each surviving ellipse an outline and measures. */
namespace cudaseg::nuclei
{
/** Writes the amount of stain to the planes' `first`, and its strength (see map.h) to their `second`. */
template <typename TExecutor>
void
FindStrengths(TExecutor executor, const Planes & planes, const Calibration & calibration)
{
  float * const       first = planes.first.Data();
  float * const       second = planes.second.Data();
  const float * const probability = planes.probability.Data();
  const int64_t       count = planes.box.Count();
  if (calibration.isColour)
  {
    ForEach(executor, "nuclei: stain", count, [=] CUDASEG_LAMBDA(int64_t i) {
      first[i] = calibration.Haematoxylin(first[i], second[i]);
      second[i] = calibration.StrengthOfHaematoxylin(first[i]);
    });
  }
  if (planes.probability.Count() > 0)
  {
    executor.context.Copy(second, probability, planes.probability.Bytes());
  }
  else if (!calibration.isColour)
  {
    ForEach(executor, "nuclei: stain", count, [=] CUDASEG_LAMBDA(int64_t i) {
      second[i] = calibration.StrengthOfBrightness(first[i]);
    });
  }
}

/** The map's words, `stride` by `rows`: the strengths smoothed by [1 2 1] each way, and repeated beyond the planes. */
template <typename TExecutor>
void
PackStrengths(TExecutor executor, const Planes & planes, uint32_t * words, int stride, int rows)
{
  const auto             width = static_cast<int>(planes.box.width);
  const auto             height = static_cast<int>(planes.box.height);
  const float * const    strengths = planes.second.Data();
  const Presence * const presence = planes.presence.Data();

  // Each pass is narrower than the one before, so only the first has borders to mind.
  const int              wide = stride + 3;
  const Buffer<uint16_t> paddedBuffer(executor.context, int64_t{ wide } * (rows + 3));
  const Buffer<uint8_t>  smoothBuffer(executor.context, int64_t{ wide } * (rows + 1));
  uint16_t * const       padded = paddedBuffer.Data();
  uint8_t * const        smooth = smoothBuffer.Data();
  ForEachPixel(executor, "nuclei: pad", wide, rows + 3, [=] CUDASEG_LAMBDA(int x, int y) {
    const int   from = Clamp(y - MapMargin - 1, 0, height - 1) * width + Clamp(x - MapMargin - 1, 0, width - 1);
    const float strength = presence[from] == Presence::Few ? 0 : strengths[from];
    padded[y * wide + x] =
      static_cast<uint16_t>(static_cast<int>(16 * Clamp(strength * BytesPerStrength + ByteOfZero, 0.0F, 255.0F)));
  });
  ForEachPixel(executor, "nuclei: smooth", stride + 1, rows + 1, [=] CUDASEG_LAMBDA(int x, int y) {
    const uint16_t * at = padded + y * wide + x;
    const auto       row = [&](int i) { return at[i * wide] + 2 * at[i * wide + 1] + at[i * wide + 2]; };
    smooth[y * wide + x] = static_cast<uint8_t>((row(0) + 2 * row(1) + row(2) + 128) >> 8);
  });
  ForEachPixel(executor, "nuclei: pack", stride, rows, [=] CUDASEG_LAMBDA(int x, int y) {
    const uint8_t * at = smooth + y * wide + x;
    words[y * stride + x] = at[0] | at[1] << 8 | at[wide] << 16 | static_cast<uint32_t>(at[wide + 1]) << 24;
  });
}

/** One tile, ready to have ellipses rated against it and measured. */
template <typename TExecutor>
class Field
{
public:
  /** Builds the map. It overwrites the planes, which must outlive it. */
  Field(TExecutor executor, const Planes & planes, const Setting & setting)
    : m_Executor(executor)
    , m_Planes(planes)
    , m_Words(executor.context, planes.box.Grown(MapMargin).Count())
  {
    const Box  padded = planes.box.Grown(MapMargin);
    const auto end = [](const Axis & axis, int64_t first, int64_t count) {
      const int64_t length = std::min(count * Steps, axis.size * Axis::One * Steps / axis.step - first * Steps);
      return Corner + static_cast<int32_t>(length);
    };
    m_Map = { m_Words.Data(),
              static_cast<int32_t>(padded.width),
              Corner,
              end(setting.grid.x, planes.box.x, planes.box.width),
              end(setting.grid.y, planes.box.y, planes.box.height) };
    FindStrengths(executor, planes, setting.calibration);
    PackStrengths(executor, planes, m_Words.Data(), m_Map.stride, static_cast<int>(padded.height));
  }

  const Map &
  GetMap() const
  {
    return m_Map;
  }

  /** Outlines and measures the candidates that are more likely nuclei than not, and returns their records in order. */
  std::vector<Record>
  Describe(const Round & round, const Candidate * candidates, int64_t count) const
  {
    const Buffer<Record>   buffer(m_Executor.context, count);
    Record * const         out = buffer.Data();
    const Map              map = m_Map;
    const Box              box = m_Planes.box;
    const float * const    stain = m_Planes.first.Data();
    const Presence * const presence = m_Planes.presence.Data();
    ForEachCostly<16>(m_Executor, "nuclei: outline", count, [=] CUDASEG_LAMBDA(int64_t i) {
      // The energy tolerates a loose fit, so the ellipse is fitted to the edge, and the edge is then sought again.
      Ellipse e = candidates[i].ellipse;
      for (int pass = 0; pass < 2; ++pass)
      {
        uint8_t rough[Directions];
        RefineOutline(map, e, rough);
        const Ellipse fitted = FitEllipse(e, rough);
        e = round.Allows(fitted) ? fitted : e;
      }
      Record record{ static_cast<int32_t>(box.x * Steps) + e.x - Corner,
                     static_cast<int32_t>(box.y * Steps) + e.y - Corner,
                     static_cast<int16_t>(e.mean),
                     static_cast<int16_t>(e.stretch),
                     static_cast<int16_t>(e.shear),
                     0,
                     0,
                     -candidates[i].energy,
                     0,
                     0,
                     {} };
      RefineOutline(map, e, record.outline);
      // Calls visit(index in the planes) over an ellipse.
      const auto scan = [&](const Ellipse & area, const auto & visit) {
        for (int side = -1; side <= 1; side += 2)
        {
          ScanHalf(area, side, 0, 1, [&](int x, int y) {
            visit(ClampIndex(y - MapMargin, box.height) * box.width + ClampIndex(x - MapMargin, box.width));
          });
        }
      };
      float pixels = 0;
      scan(e, [&](int64_t at) {
        record.stain += presence[at] != Presence::Few ? stain[at] : 0;
        pixels += presence[at] != Presence::Few ? 1 : 0;
      });
      record.stain /= Max(pixels, 1.0F);
      scan({ e.x, e.y, e.mean + 5 * Steps, e.stretch, e.shear },
           [&](int64_t at) { record.isNearAbsence |= presence[at] != Presence::All ? 1 : 0; });
      // What is absent looks like background, so an outline stops just short of it.
      scan({ e.x, e.y, e.mean + 3 * Steps / 2, e.stretch, e.shear },
           [&](int64_t at) { record.isCut |= presence[at] == Presence::Few ? 1 : 0; });
      out[i] = record;
    });
    std::vector<Record> records(count);
    m_Executor.context.CopyOut(records.data(), out, buffer.Bytes());
    records.erase(std::remove_if(records.begin(), records.end(), [](const Record & r) { return r.score <= 0; }),
                  records.end());
    std::sort(records.begin(), records.end());
    return records;
  }

private:
  /** Where the planes begin in the map, whose whole numbers are the centres of pixels. */
  static constexpr int32_t Corner = MapMargin * Steps - Steps / 2;

  TExecutor        m_Executor;
  const Planes &   m_Planes;
  Buffer<uint32_t> m_Words;
  Map              m_Map{};
};
} // namespace cudaseg::nuclei
