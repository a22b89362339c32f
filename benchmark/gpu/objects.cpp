// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/components/components.h"
#include "cudaseg/filters/distance/distance.h"
#include "cudaseg/filters/expansion/expansion.h"
#include "cudaseg/filters/objects/objects.h"
#include "cudaseg/filters/relabel/relabel.h"
#include "cudaseg/filters/threshold/local_threshold.h"
#include "cudaseg/filters/threshold/threshold.h"
#include "gpu/check.h"
#include "support/reliefs.h"

#include <cmath>

namespace cudaseg::bench
{
namespace
{
void
CheckImage(GpuCheck & check, const std::string & name, const std::vector<uint8_t> & image, const Shape & shape)
{
  check.Compare<float>("distance map of " + name, image, [&](Context & context, const uint8_t * input, float * output) {
    SignedDistanceToContour(context, input, output, shape, { 0, { 0.7, 0.7, 1.3 } });
  });
  const auto label = [&](Context & context, const uint8_t * input, uint32_t * labels) {
    LabelComponents(context, input, std::nullopt, labels, shape, {});
  };
  check.Compare<uint32_t>("components of " + name, image, label);

  Context               cpu({ Backend::Cpu, 0, -1, {}, nullptr });
  std::vector<uint32_t> labels(image.size());
  label(cpu, image.data(), labels.data());
  check.Compare<uint32_t>(
    "relabelling of " + name, labels, [&](Context & context, const uint32_t * input, uint32_t * output) {
      Relabelling(context, input, shape.Count(), ElementType::Of<uint32_t>(), {}).Write(output);
    });
  check.Compare<uint8_t>(
    "filled holes of " + name, image, [&](Context & context, const uint8_t * input, uint8_t * output) {
      FillHoles(context, input, output, shape, {});
    });
  check.Compare<uint32_t>(
    "large objects of " + name, labels, [&](Context & context, const uint32_t * input, uint32_t * output) {
      RemoveSmallObjects(context, input, output, shape, { 64 });
    });
  check.Compare<uint32_t>(
    "inner objects of " + name, labels, [&](Context & context, const uint32_t * input, uint32_t * output) {
      ClearBorder(context, input, output, shape, {});
    });
  check.Compare<uint32_t>(
    "expanded labels of " + name, labels, [&](Context & context, const uint32_t * input, uint32_t * output) {
      ExpandLabels(context, input, output, shape, { 5 });
    });
}

void
CheckThresholds(GpuCheck & check, const Shape & shape)
{
  const auto noise = test::Noise<float>(shape, 1000, 1);
  check.Compare<uint8_t>("Otsu threshold", noise, [&](Context & context, const float * input, uint8_t * output) {
    MarkAbove(context, input, output, shape.Count(), OtsuThreshold(context, input, shape.Count()));
  });
  check.Compare<uint8_t>("local threshold", noise, [&](Context & context, const float * input, uint8_t * output) {
    MarkAboveLocalMean(context, input, output, shape, { { 15, 15, 5 } });
  });
}

void
Check(GpuCheck & check)
{
  const Shape          shape = check.Volume();
  std::vector<uint8_t> blobs(shape.Count());
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    blobs[i] = std::sin(0.11 * at.x) + std::sin(0.13 * at.y) + std::sin(0.17 * at.z) > 1.5;
  }
  CheckImage(check, "blobs", blobs, shape);
  CheckImage(check, "noise", test::Noise<uint8_t>(shape, 2, 1), shape);
  CheckThresholds(check, shape);
}

const GpuCases g_Cases("objects", Check);
} // namespace
} // namespace cudaseg::bench
