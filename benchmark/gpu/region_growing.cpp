// SPDX-License-Identifier: Apache-2.0
#include "region_growing/streaming/streamed.h"
#include "gpu/check.h"
#include "support/reliefs.h"

namespace cudaseg::bench
{
namespace
{
void
Check(GpuCheck & check)
{
  // Fields with noise, in a sixteenth of the usual pixels: the graph takes some 180 bytes for each.
  const int64_t         side = check.Side();
  const Shape           plane{ side + 3, side * side / 16 };
  const Shape           volume{ side / 2 + 1, side / 2 - 1, side / 4 };
  std::vector<uint16_t> values = test::Noise<uint16_t>(plane, 60, 1);
  for (int64_t i = 0; i < plane.Count(); ++i)
  {
    values[i] += (i % plane.nx / 23 * 7 + i / plane.nx / 17 * 13) % 19 * 40;
  }

  const auto compare =
    [&](const std::string & name, const Shape & shape, int64_t bands, const GrowingOptions & options) {
      std::vector<uint16_t> pixels(shape.Count() * bands);
      for (size_t k = 0; k < pixels.size(); ++k)
      {
        pixels[k] = values[(k / bands + k % bands * 23) % values.size()];
      }
      check.Compare<uint32_t>(
        "region growing, " + name,
        pixels,
        [&](Context & context, const uint16_t * input, uint32_t * labels) {
          GrowRegions(context, { input, bands }, shape, options, { labels });
        },
        static_cast<int>(bands));
    };
  compare("four bands", plane, 4, { { 50 } });
  compare("five bands, moments, best fit",
          plane,
          5,
          { { 50 }, 0.3, 0.5, {}, ShapeFeatures::Moments, MergeRule::BestFit, 20 });
  compare("3D", volume, 1, { { 30 } });
}

const GpuCases g_Cases("grow", Check);
} // namespace
} // namespace cudaseg::bench
