// SPDX-License-Identifier: Apache-2.0
// Region growing on made-up scenes. benchmark/commands/growing.py has the real ones, beside GRASS.
#include "cudaseg/region_growing/region_growing.h"

#include "cpu/bench.h"
#include "cudaseg/runtime/buffer.h"
#include "itkMultiThreaderBase.h"
#include "support/reliefs.h"

#include <cstdio>

namespace cudaseg::bench
{
namespace
{
struct Scene
{
  const char *        name;
  std::vector<double> scales;
  double              shape;
  float (*value)(int64_t x, int64_t y, uint32_t random);
};

void
RunScaling(const Volumes &)
{
  const Scene scenes[] = {
    { "Constant", { 100 }, 0.1, [](int64_t, int64_t, uint32_t) { return 7.0F; } },
    { "Constant, shape 0", { 100 }, 0, [](int64_t, int64_t, uint32_t) { return 7.0F; } },
    { "Linear ramp", { 100 }, 0.1, [](int64_t x, int64_t y, uint32_t) { return static_cast<float>(3 * x + 2 * y); } },
    { "Curved ramp",
      { 100 },
      0.1,
      [](int64_t x, int64_t y, uint32_t) { return static_cast<float>(x * x + y * y) / 1000; } },
    { "Noise", { 100 }, 0.1, [](int64_t, int64_t, uint32_t random) { return static_cast<float>(random); } },
    { "One large segment among specks",
      { 1, 1e4 },
      0,
      [](int64_t x, int64_t y, uint32_t random) {
        return x % 3 == 1 && y % 3 == 1 ? static_cast<float>(100 + random) : 0;
      } }
  };
  std::printf("\n| Region growing, four bands | ns a pixel at 0.5 Mpixel | At 5 Mpixel | Best fit, at 5 Mpixel | Bytes "
              "a pixel |\n"
              "| --- | --: | --: | --: | --: |\n");
  for (const Scene & scene : scenes)
  {
    std::printf("| %s |", scene.name);
    double bytes = 0;
    for (const auto & [side, rule] : { std::pair{ 707, MergeRule::MutualBestFit },
                                       { 2236, MergeRule::MutualBestFit },
                                       { 2236, MergeRule::BestFit } })
    {
      const Shape        shape{ side, side };
      std::vector<float> pixels = test::Noise<float>({ 4 * shape.Count() }, 1000, 1);
      for (int64_t k = 0; k < 4 * shape.Count(); ++k)
      {
        pixels[k] = scene.value(k / 4 % shape.nx, k / 4 / shape.nx, static_cast<uint32_t>(pixels[k]));
      }
      GrowingOptions options{ scene.scales, scene.shape };
      options.rule = rule;
      const auto run = [&] {
        EmptyPool();
        Context                context({ Backend::Cpu,
                                         static_cast<int>(itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads()),
                                         -1,
                                         {},
                                         nullptr });
        const Buffer<uint32_t> labels(context, shape.Count());
        GrowRegions(
          context, { pixels.data(), 4 }, shape, options, std::vector<Pixels>(options.scales.size(), labels.Data()));
      };
      std::printf(" %.0f |", Seconds(run) * 1e9 / static_cast<double>(shape.Count()));
      bytes =
        side > 1000 && bytes == 0 ? static_cast<double>(PeakBytes(run)) / static_cast<double>(shape.Count()) : bytes;
    }
    std::printf(" %.0f |\n", bytes);
    std::fflush(stdout);
  }
}

const Section g_Section("growing-scaling", RunScaling);
} // namespace
} // namespace cudaseg::bench
