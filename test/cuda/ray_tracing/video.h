// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/tracker.h"
#include "tracing.h"

namespace cudaseg::test
{
struct Card
{
  int64_t left, top, width, height;
  float   value;
};

/** Cards on a ground, with later ones in front. A card of the value 0 is masked. */
struct Scene
{
  Shape             shape;
  float             ground;
  std::vector<Card> cards;

  Scene
  Moved(int64_t right, int64_t down) const
  {
    Scene moved = *this;
    for (Card & card : moved.cards)
    {
      card.left += right;
      card.top += down;
    }
    return moved;
  }

  std::vector<float>
  Values() const
  {
    std::vector<float> values(shape.Count(), ground);
    for (const Card & card : cards)
    {
      for (int64_t y = std::max<int64_t>(card.top, 0); y < std::min(card.top + card.height, shape.ny); ++y)
      {
        for (int64_t x = std::max<int64_t>(card.left, 0); x < std::min(card.left + card.width, shape.nx); ++x)
        {
          values[y * shape.nx + x] = card.value;
        }
      }
    }
    return values;
  }
};

/** A tracker that is shown scenes. */
class Video
{
public:
  explicit Video(Backend first)
    : backend(first)
  {
    options.seedSpacing = 4;
  }

  /** Returns the label in the middle of each card, and then that of the last pixel. */
  template <typename TLabel = uint32_t>
  Labels
  Show(const Scene & scene)
  {
    Shot                     shot(On(backend), scene.shape);
    const std::vector<float> values = scene.Values();
    std::vector<uint8_t>     mask(values.size());
    std::transform(values.begin(), values.end(), mask.begin(), [](float value) { return value != 0; });
    (isDepth ? shot.frame.depth : shot.frame.values) = shot.Keep(values);
    shot.frame.mask = shot.Keep(mask);
    const Buffer<TLabel> buffer(shot.context, scene.shape.Count());
    tracker.Segment(shot.context, shot.frame, scene.shape, options, buffer.Data());
    const std::vector<TLabel> typed = ToVector(shot.context, buffer);
    labels.assign(typed.begin(), typed.end());

    Labels found;
    for (const Card & card : scene.cards)
    {
      found.push_back(labels.at((card.top + card.height / 2) * scene.shape.nx + card.left + card.width / 2));
    }
    found.push_back(labels.back());
    return found;
  }

  Backend    backend;
  bool       isDepth = false;
  RayOptions options = Seeing({ 100, 100, 48, 36 }, 100);
  Tracker    tracker;
  Labels     labels;
};

/** Three cards, whose labels in a first frame are 2, 3 and 4 on a ground of 1. */
inline Scene
ThreeCards()
{
  return { { 96, 72 }, 100, { { 6, 6, 20, 18, 160 }, { 40, 14, 18, 22, 220 }, { 14, 42, 26, 16, 40 } } };
}
} // namespace cudaseg::test
