// SPDX-License-Identifier: Apache-2.0
#include "region_growing/grower.h"
#include "runtime/message.h"

#include <ostream>

namespace cudaseg
{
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
    Require(scale >= 0 && std::isfinite(scale), "a scale must be a finite number of 0 or more, not ", scale);
    Require(
      index == 0 || scale > options.scales[index - 1], "each scale must be larger than the one before, not ", scale);
  }
  Require(options.shape >= 0 && options.shape <= 1, "the shape weight must be from 0 to 1, not ", options.shape);
  Require(options.compactness >= 0 && options.compactness <= 1,
          "the compactness must be from 0 to 1, not ",
          options.compactness);
  Require(
    options.unit >= 0 && std::isfinite(options.unit), "the unit must be a finite number above 0, not ", options.unit);
  Require(bands >= 1 && bands <= 1 << 20, "the number of bands must be from 1 to 2^20, not ", bands);
  if (!options.bandWeights.empty() && static_cast<int64_t>(options.bandWeights.size()) != bands)
  {
    throw Error(ErrorKind::InvalidInput,
                "there are " + std::to_string(options.bandWeights.size()) + " band weights for " +
                  std::to_string(bands) + " bands; give one for each band");
  }
  for (const double weight : options.bandWeights)
  {
    Require(weight >= 0 && std::isfinite(weight), "a band weight must be a finite number of 0 or more, not ", weight);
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
  const double weight = options.shape * (options.unit > 0 ? options.unit : 1);
  return { nullptr,
           weight * options.compactness,
           weight * (1 - options.compactness),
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
    steps.push_back({ GivenPhase, /* endsScale */ false });
  }
  for (const double scale : options.scales)
  {
    // After the first scale no segment with a neighbour is too small, so only the first needs a step for the size.
    const bool mergesSmall = minimumSize > 1 && scale == options.scales.front();
    Phase      phase{ scale * scale };
    steps.push_back({ phase, /* endsScale */ !mergesSmall });
    if (mergesSmall)
    {
      phase.minimumSize = minimumSize;
      steps.push_back({ phase, /* endsScale */ true });
    }
  }
  return steps;
}
} // namespace region_growing
} // namespace cudaseg
