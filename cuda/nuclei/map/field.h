// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/network/prediction.h"
#include "nuclei/process/moves.h"
#include "nuclei/process/outline.h"
#include "nuclei/map/planes.h"
#include "nuclei/survey/setting.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/for_each_pixel.h"

/** The steps on either side of the birth and death process. Before it, they turn a tile's planes into votes and a map.
 * After it, they give each surviving ellipse an outline and measures. */
namespace cudaseg::nuclei
{
/** The strengths that outlines follow under the network's energy: each pixel's chance of being in a nucleus. */
template <typename TExecutor>
Buffer<float>
Interiors(TExecutor executor, const Box & box, const Activations & cells)
{
  Buffer<float> chances(executor.context, box.Count());
  float * const out = chances.Data();
  const auto    width = static_cast<int>(box.width);
  const auto    height = static_cast<int>(box.height);
  ForEachPixel(executor, "nuclei: interiors", width, height, [=] CUDASEG_LAMBDA(int x, int y) {
    out[y * width + x] = cells.At(x >> 1, y >> 1)[Interior + (y & 1) * 2 + (x & 1)];
  });
  // A pass of its own is vectorised.
  ForEach(executor, "nuclei: chances", box.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    out[i] = ChanceOf(static_cast<int32_t>(out[i]));
  });
  return chances;
}

/** The map's words, `stride` by `rows`: the strengths smoothed by [1 2 1] each way, and repeated beyond the planes. */
template <typename TExecutor>
void
PackStrengths(TExecutor      executor,
              const Planes & planes,
              const float *  strengths,
              uint32_t *     words,
              int            stride,
              int            rows)
{
  const auto             width = static_cast<int>(planes.box.width);
  const auto             height = static_cast<int>(planes.box.height);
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
  /** Runs the network and builds the map. It overwrites the planes, which must outlive it. */
  Field(TExecutor executor, Planes & planes, const Setting & setting)
    : m_Executor(executor)
    , m_Planes(planes)
    , m_Stain(setting.stain)
    , m_Colours(TakeColours(executor, planes, setting.white))
    , m_Strengths(executor.context, 0)
    , m_Cells(Predict(executor, planes, m_Colours.view, setting, m_Strengths))
    , m_Words(executor.context, planes.box.Grown(MapMargin).Count())
  {
    const Box  padded = planes.box.Grown(MapMargin);
    const auto end = [](const Axis & axis, int64_t first, int64_t count) {
      const int64_t length = std::min(count * Steps, axis.size * Axis::One * Steps / axis.step - first * Steps);
      return MapCorner + static_cast<int32_t>(length);
    };
    m_Map = { m_Words.Data(),
              static_cast<int32_t>(padded.width),
              MapCorner,
              end(setting.grid.x, planes.box.x, planes.box.width),
              end(setting.grid.y, planes.box.y, planes.box.height) };
    if (planes.probability.Count() > 0)
    {
      LimitConfidence(executor, planes, m_Cells.view);
    }
    if (!setting.model.energy.isBorder)
    {
      m_Strengths = Interiors(executor, planes.box, m_Cells.view);
    }
    PackStrengths(executor, planes, m_Strengths.Data(), m_Words.Data(), m_Map.stride, static_cast<int>(padded.height));
    m_Strengths = Buffer<float>(executor.context, 0);
    ReturnFreedMemory();
  }

  Votes
  GetVotes() const
  {
    return { m_Cells.view };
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
    const Activations      colours = m_Colours.view;
    const float * const    brightness = m_Planes.first.Data();
    const auto             width = static_cast<int>(box.width);
    const Stain            stain = m_Stain;
    const Presence * const presence = m_Planes.presence.Data();
    ForEachCostly<16>(m_Executor, "nuclei: outline", count, [=] CUDASEG_LAMBDA(int64_t i) {
      // The paper's energy tolerates a loose fit, so the ellipse is fitted to the edge, and the edge is then sought
      // again.
      Ellipse e = candidates[i].ellipse;
      for (int pass = 0; pass < (round.energy.isBorder ? 2 : 0); ++pass)
      {
        uint8_t rough[Directions];
        RefineOutline(map, e, /* areChances */ false, rough);
        const Ellipse fitted = FitEllipse(e, rough);
        e = round.Allows(fitted) ? fitted : e;
      }
      Record record{ static_cast<int32_t>(box.x * Steps) + e.x - MapCorner,
                     static_cast<int32_t>(box.y * Steps) + e.y - MapCorner,
                     static_cast<int16_t>(e.mean),
                     static_cast<int16_t>(e.stretch),
                     static_cast<int16_t>(e.shear),
                     0,
                     0,
                     -candidates[i].energy,
                     0,
                     0,
                     0,
                     {} };
      RefineOutline(map, e, !round.energy.isBorder, record.outline);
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
        if (presence[at] == Presence::Few)
        {
          return;
        }
        ++pixels;
        if (stain == Stain::Fluorescence)
        {
          record.stain += brightness[at];
          return;
        }
        const Densities densities =
          ColourInput::DensitiesOf(colours.At(static_cast<int>(at) % width, static_cast<int>(at) / width));
        record.stain += densities.Haematoxylin(stain == Stain::HDab);
        record.other += stain == Stain::HDab ? densities.Dab() : 0;
      });
      record.stain /= Max(pixels, 1.0F);
      record.other /= Max(pixels, 1.0F);
      if (stain == Stain::Fluorescence)
      {
        record.other = record.stain;
        for (int k = 0; k < Directions; k += 4)
        {
          const Offset  far = Transform(e, Direction(k));
          const int64_t at =
            ClampIndex((e.y + static_cast<int32_t>(1.3F * far.y) - MapCorner) >> StepBits, box.height) * box.width +
            ClampIndex((e.x + static_cast<int32_t>(1.3F * far.x) - MapCorner) >> StepBits, box.width);
          record.other = presence[at] != Presence::Few ? Min(record.other, brightness[at]) : record.other;
        }
      }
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
  TExecutor        m_Executor;
  const Planes &   m_Planes;
  Stain            m_Stain;
  Tensor           m_Colours;
  Buffer<float>    m_Strengths; ///< Only while the map is built.
  Tensor           m_Cells;
  Buffer<uint32_t> m_Words;
  Map              m_Map{};
};
} // namespace cudaseg::nuclei
