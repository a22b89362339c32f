// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/setting.h"

namespace cudaseg::nuclei
{
Model
ModelFor(const NucleusOptions & options)
{
  const auto  strictness = static_cast<float>(1 - 2 * options.sensitivity);
  const float support = 0.45F * portable::Exp(0.6F * strictness);
  if (options.energy == NucleusEnergy::Border)
  {
    return { { true, 1.1F * portable::Exp(strictness) }, support / 2 };
  }
  // A newborn finds its nucleus at once, so the process can cool fast.
  Model model{ { false, support }, support / 2 };
  model.freeOverlap = 0.3F;
  model.birthsFactor = 0.5F;
  model.beta = 300;
  model.betaFactor = 3;
  model.coveredBirths = 0.15F;
  model.poorEnergy = 0.02F;
  model.leastIterations = 2;
  model.mostIterations = 3;
  return model;
}
} // namespace cudaseg::nuclei
