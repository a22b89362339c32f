// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/watershed.h"

#include "cudaseg/filters/gaussian/gaussian.h"
#include "gpu/check.h"
#include "support/reliefs.h"

namespace cudaseg::bench
{
namespace
{
template <typename T>
void
CheckWatershed(GpuCheck &             check,
               const std::string &    name,
               const std::vector<T> & relief,
               const Shape &          shape,
               bool                   full = false)
{
  for (const Descent descent : { Descent::PointerJumping, Descent::PathFollowing })
  {
    const std::string variant = descent == Descent::PointerJumping ? ", pointer jumping" : ", path following";
    check.Compare<uint32_t>(std::string("watershed of ").append(name).append(variant),
                            relief,
                            [&](Context & context, const T * input, uint32_t * labels) {
                              Watershed(context, input, nullptr, labels, shape, { full, descent });
                            });
  }
}

void
Check(GpuCheck & check)
{
  const Shape                shape = check.Volume();
  const std::vector<int16_t> noise = test::Noise<int16_t>(shape, 1000, 1);
  check.Compare<float>("Gaussian smoothing", noise, [&](Context & context, const int16_t * input, float * output) {
    GaussianSmooth(context, input, output, shape, {});
  });
  const auto gradientOf = [&](Context & context, const int16_t * input, float * output) {
    GaussianGradientMagnitude(context, input, output, shape, {});
  };
  check.Compare<float>("Gaussian gradient", noise, gradientOf);

  Context            cpu({ Backend::Cpu, 0, -1, {}, nullptr });
  std::vector<float> gradient(noise.size());
  gradientOf(cpu, noise.data(), gradient.data());
  CheckWatershed(check, "a gradient", gradient, shape);
  CheckWatershed(check, "a gradient, fully connected", gradient, shape, true);
  CheckWatershed(check, "four levels of noise", test::Noise<uint8_t>(shape, 4, 2), shape);
  CheckWatershed(check, "low padding", test::Padded<uint8_t>(shape, 0, 3), shape);
  CheckWatershed(check, "high padding", test::Padded<uint8_t>(shape, 255, 3), shape);

  const int64_t side = 2 * check.Side() + 1;
  CheckWatershed(check, "a spiral plateau", test::SpiralPlateau<uint8_t>(side), { side, side });
  CheckWatershed(check, "a spiral valley", test::SpiralValley(side), { side, side });
}

const GpuCases g_Cases(Check);
} // namespace
} // namespace cudaseg::bench
