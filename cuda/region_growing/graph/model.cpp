// SPDX-License-Identifier: Apache-2.0
#include "region_growing/grower.h"

#include <ostream>
#include <sstream>

namespace cudaseg
{
namespace
{
void
Require(bool condition, const char * rule, double value)
{
  if (!condition)
  {
    std::ostringstream message;
    message << rule << ", not " << value;
    throw Error(ErrorKind::InvalidInput, message.str());
  }
}
} // namespace

std::ostream &
operator<<(std::ostream & stream, ShapeFeatures features)
{
  return stream << (features == ShapeFeatures::Perimeter ? "perimeter" : "moments");
}

std::ostream &
operator<<(std::ostream & stream, MergeRule rule)
{
  return stream << (rule == MergeRule::MutualBestFit ? "mutual" : "best-fit");
}

void
CheckGrowing(const GrowingOptions & options, const Shape & shape, int64_t bands)
{
  if (options.scales.empty())
  {
    throw Error(ErrorKind::InvalidInput, "no scale is set");
  }
  for (size_t index = 0; index < options.scales.size(); ++index)
  {
    const double scale = options.scales[index];
    Require(scale >= 0 && std::isfinite(scale), "a scale must be a finite number of 0 or more", scale);
    Require(index == 0 || scale > options.scales[index - 1], "each scale must be larger than the one before", scale);
  }
  Require(options.shape >= 0 && options.shape <= 1, "the shape weight must be from 0 to 1", options.shape);
  Require(
    options.compactness >= 0 && options.compactness <= 1, "the compactness must be from 0 to 1", options.compactness);
  Require(bands >= 1 && bands <= 1 << 20, "the number of bands must be from 1 to 2^20", static_cast<double>(bands));
  if (!options.bandWeights.empty() && static_cast<int64_t>(options.bandWeights.size()) != bands)
  {
    throw Error(ErrorKind::InvalidInput,
                "there are " + std::to_string(options.bandWeights.size()) + " band weights for " +
                  std::to_string(bands) + " bands; give one for each band");
  }
  for (const double weight : options.bandWeights)
  {
    Require(weight >= 0 && std::isfinite(weight), "a band weight must be a finite number of 0 or more", weight);
  }
  // Nodes have 31 bits and perimeters 32. A segment of n has at most 2n + 2 edges, or 4n + 2 faces.
  if (const int bits = Squeezed(shape).ny > 1 ? 30 : 31; shape.Count() >= (int64_t{ 1 } << bits) - 1)
  {
    throw Error(ErrorKind::InvalidInput,
                "region growing takes fewer than 2^" + std::to_string(bits) + " pixels, and this image has " +
                  std::to_string(shape.Count()) + "; cut it into parts");
  }
}

namespace region_growing
{
Model
ModelFor(const GrowingOptions & options, const Shape & shape, int64_t bands)
{
  return { nullptr,
           options.shape * options.compactness,
           options.shape * (1 - options.compactness),
           static_cast<int32_t>(bands),
           options.shapeFeatures == ShapeFeatures::Moments,
           Squeezed(shape).ny > 1 };
}

std::vector<double>
BandWeightsFor(const GrowingOptions & options, int64_t bands)
{
  std::vector<double> weights = options.bandWeights;
  weights.resize(bands, 1);
  for (double & weight : weights)
  {
    weight *= 1 - options.shape;
  }
  return weights;
}

std::vector<Step>
StepsFor(const GrowingOptions & options, bool hasSegments)
{
  const auto        minimumSize = static_cast<uint32_t>(std::min<uint64_t>(options.minimumSize, None));
  std::vector<Step> steps;
  if (hasSegments)
  {
    steps.push_back({ GivenPhase, false });
  }
  for (const double scale : options.scales)
  {
    // After the first scale, no segment that has a neighbour is too small.
    const bool sizes = minimumSize > 1 && scale == options.scales.front();
    steps.push_back({ { scale * scale, 0, 0 }, !sizes });
    if (sizes)
    {
      steps.push_back({ { scale * scale, minimumSize, 0 }, true });
    }
  }
  return steps;
}
} // namespace region_growing
} // namespace cudaseg
