// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/setting.h"
#include "nuclei/process/weights.h"

namespace cudaseg::nuclei
{
Model
ModelFor(const NucleusOptions & options, bool hasProbability)
{
  const bool isColour = options.stain == Stain::HE;
  const auto strictness = static_cast<float>(1 - 2 * options.sensitivity);
  const bool isBorder = options.energy == NucleusEnergy::Border;
  // A Bhattacharyya distance, or the log odds that an ellipse is a nucleus.
  const float threshold = isBorder ? 1.1F * portable::Exp(strictness) : -1.3F + 2 * strictness;
  Model       model{ { isBorder, threshold, {} }, (isColour || hasProbability ? 0.25F : 0.12F) + 0.1F * strictness };
  std::copy_n(hasProbability ? ProbabilityWeights : (isColour ? HaematoxylinWeights : FluorescenceWeights),
              FeatureCount,
              model.energy.weights);
  return model;
}
} // namespace cudaseg::nuclei
