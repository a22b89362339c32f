// SPDX-License-Identifier: Apache-2.0

#include "nuclei/probability.h"

#include "cudaseg/nuclei/box.h"
#include "runtime/message.h"

namespace cudaseg::nuclei
{
namespace
{
double
CertaintyOfType(const ImageSource & map)
{
  if (!map.scales.empty())
  {
    return 1;
  }
  return map.type == ElementType::Of<uint8_t>() ? UINT8_MAX : map.type == ElementType::Of<uint16_t>() ? UINT16_MAX : 1;
}
} // namespace

std::shared_ptr<const InputReader>
ProbabilityReader(ImageSource map, std::optional<double> certainty, Spelling spelling)
{
  if (const double divisor = certainty.value_or(CertaintyOfType(map)); divisor != 1)
  {
    const ValueScale own = map.ScaleOf(0);
    map.scales = { { own.factor / divisor, own.offset / divisor } };
  }
  const InputRules rules(map, ImageRole::Probability, {}, spelling);
  return std::make_shared<InputReader>(std::move(map), rules, ImageRole::Probability, false);
}

void
CheckProbabilityScale(Context & context, const ImageSource & source, Spelling spelling)
{
  const double certainty = CertaintyOfType(source);
  if (certainty == 1)
  {
    return;
  }
  constexpr int64_t Side = 512;
  constexpr int64_t EnoughHighPixels = 8; // Fewer may be hot pixels.
  const Box         whole{ 0, 0, source.shape.nx, source.shape.ny };
  const InputReader map(source, InputRules(source, ImageRole::Measurements, {}), ImageRole::Measurements, false);
  Context           host(OptionsFor(context, HostPlace));
  int64_t           highPixels = 0;
  float             lowPeak = 0;
  for (int64_t y = 0; y < whole.height; y += Side)
  {
    for (int64_t x = 0; x < whole.width; x += Side)
    {
      context.Tick();
      const Box            box = Box{ x, y, Side, Side }.Within(whole);
      const PreparedPixels pixels = map.Read(host, { source.shape, { box.x, box.y }, { box.width, box.height } });
      std::for_each_n(pixels.values.As<float>(), box.Count(), [&](float value) {
        highPixels += value > certainty / 2 ? 1 : 0;
        lowPeak = value > certainty / 2 ? lowPeak : std::max(lowPeak, value);
      });
      if (highPixels >= EnoughHighPixels)
      {
        return;
      }
    }
  }
  Require(lowPeak == 0,
          source.name,
          " has integers out of ",
          certainty,
          ", but all or nearly all are at most ",
          lowPeak,
          ", so it shows no nucleus; give its value for certainty with ",
          Spell("probability_max", spelling),
          ": 1 for a mask, 100 for percentages, or ",
          certainty,
          " if it is meant so");
}
} // namespace cudaseg::nuclei
