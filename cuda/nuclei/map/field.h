// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/network/prediction.h"
#include "nuclei/map/planes.h"
#include "nuclei/survey/setting.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/for_each_pixel.h"

/** The step before the birth and death process turns each tile's planes into votes and a map. */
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

/** What the process and the outlines read of one tile. */
struct Field
{
  Box              box;
  Map              map;
  Votes            votes;
  Activations      colours;    ///< It has no channels for fluorescence.
  const float *    brightness; ///< Only for fluorescence.
  const Presence * presence;
};

/** A batch of tiles, ready to have ellipses rated against them and measured. */
class Fields
{
public:
  /** Runs the network and builds the maps. It overwrites the planes, which must outlive it. */
  template <typename TExecutor>
  Fields(TExecutor executor, std::vector<Planes> & tiles, const Setting & setting)
    : m_Prediction(Predict(executor, tiles, setting))
    , m_Words(executor.context,
              ListOf(tiles, [](const Planes & planes) { return planes.box.Grown(MapMargin).Count(); }))
  {
    const auto end = [](const Axis & axis, int64_t first, int64_t count) {
      const int64_t length = std::min(count * Steps, axis.size * Axis::One * Steps / axis.step - first * Steps);
      return MapCorner + static_cast<int32_t>(length);
    };
    for (size_t tile = 0; tile < tiles.size(); ++tile)
    {
      const Planes &      planes = tiles[tile];
      const Activations & cells = m_Prediction.cells.views[tile];
      const Box           padded = planes.box.Grown(MapMargin);
      const Map           map{ m_Words.Of(tile),
                               static_cast<int32_t>(padded.width),
                               MapCorner,
                               end(setting.grid.x, planes.box.x, planes.box.width),
                               end(setting.grid.y, planes.box.y, planes.box.height) };
      if (planes.probability.Count() > 0)
      {
        LimitConfidence(executor, planes, cells);
      }
      const Buffer<float> strengths =
        setting.model.energy.isBorder ? std::move(m_Prediction.stains[tile]) : Interiors(executor, planes.box, cells);
      PackStrengths(executor, planes, strengths.Data(), m_Words.Of(tile), map.stride, static_cast<int>(padded.height));
      m_Fields.push_back(
        { planes.box, map, { cells }, m_Prediction.colours[tile].view, planes.first.Data(), planes.presence.Data() });
    }
    ReturnFreedMemory();
  }

  const std::vector<Field> &
  All() const
  {
    return m_Fields;
  }

private:
  Prediction           m_Prediction;
  TileArrays<uint32_t> m_Words;
  std::vector<Field>   m_Fields;
};
} // namespace cudaseg::nuclei
