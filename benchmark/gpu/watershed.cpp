// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/gaussian/gaussian.h"
#include "watershed/run.h"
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

/** With merging and lines, by slope, in memory and in slabs. */
template <typename T>
void
CheckRegions(GpuCheck &                    check,
             const std::string &           name,
             const std::vector<T> &        relief,
             const std::vector<uint32_t> & markers)
{
  const Shape shape = check.Volume();
  for (const int64_t depth : { int64_t{}, DivideUp(shape.nz, 4) })
  {
    WatershedRequest request;
    request.job = { shape, ElementType::Of<T>(), ElementType::Of<uint32_t>(), false, !markers.empty() };
    request.options.slopeSpacing = { 1, 1, 2 };
    request.labelling = { markers.empty() ? 1.0 : 0.0, 0, 0, true };
    request.slabDepth = depth;
    const auto segment = [&](Context & context, const T * input, uint32_t * labels) {
      const Buffer<uint32_t> seeds(context, markers);
      const auto             from = [&](int64_t z, int64_t) {
        return WatershedInput{ input + z * shape.Slice(), nullptr, ConstPixels(seeds.Data()) + z * shape.Slice() };
      };
      WatershedRun run;
      run.Plan(context, request);
      if (!run.Streams())
      {
        run.Segment(context, from(0, shape.nz), labels);
        return;
      }
      std::vector<uint32_t> host(shape.Count());
      run.SegmentInSlabs(context, { from });
      run.Write(context, 0, shape.nz, host.data());
      context.CopyIn(labels, host.data(), host.size() * sizeof(uint32_t));
    };
    check.Compare<uint32_t>("watershed of " + name + (depth == 0 ? "" : ", in slabs"), relief, segment);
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
  CheckRegions(check, "a gradient, merged", gradient, {});
  CheckRegions(
    check, "high padding, with markers", test::Padded<uint8_t>(shape, 255, 3), test::RandomMarkers(shape, 300, 1));

  const int64_t side = 2 * check.Side() + 1;
  CheckWatershed(check, "a spiral plateau", test::SpiralPlateau<uint8_t>(side), { side, side });
  CheckWatershed(check, "a spiral valley", test::SpiralValley(side), { side, side });
}

const GpuCases g_Cases("watershed", Check);
} // namespace
} // namespace cudaseg::bench
