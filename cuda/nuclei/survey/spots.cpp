// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/spots.h"

#include "cudaseg/nuclei/box.h"

namespace cudaseg::nuclei
{
Spots
FindSpots(const std::vector<float> & values, const std::vector<int32_t> & places, float threshold)
{
  constexpr int        Area = SamplesAcross * SamplesAcross;
  Spots                spots{ {}, std::vector<int32_t>(values.size(), -1) };
  std::vector<int32_t> waiting(places.empty() ? 0 : (places.back() / Area + 1) * Area, -1);
  for (size_t i = 0; i < values.size(); ++i)
  {
    waiting[places[i]] = values[i] > threshold ? static_cast<int32_t>(i) : -1;
  }
  std::vector<int32_t> stack;
  const auto           take = [&](bool isInPatch, int32_t place) {
    if (isInPatch && waiting[place] >= 0)
    {
      stack.push_back(waiting[place]);
      waiting[place] = -1;
    }
  };
  for (const int32_t start : places)
  {
    Spots::Spot spot{};
    Box         box;
    for (take(true, start); !stack.empty();)
    {
      const int32_t sample = stack.back();
      const int32_t place = places[sample];
      const int32_t x = place % SamplesAcross;
      const int32_t y = place % Area / SamplesAcross;
      stack.pop_back();
      spots.of[sample] = static_cast<int32_t>(spots.all.size());
      box = box.With({ x, y, 1, 1 });
      spot = { spot.count + 1, spot.sum + values[sample], 2 * std::max(box.width, box.height) >= SamplesAcross };
      take(x > 0, place - 1);
      take(x + 1 < SamplesAcross, place + 1);
      take(y > 0, place - SamplesAcross);
      take(y + 1 < SamplesAcross, place + SamplesAcross);
    }
    if (spot.count > 0)
    {
      spots.all.push_back(spot);
    }
  }
  return spots;
}
} // namespace cudaseg::nuclei
