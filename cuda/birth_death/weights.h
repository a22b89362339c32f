// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/energy.h"

// Written by benchmark/fitting/fit.py.
namespace cudaseg::nuclei
{
// clang-format off
inline constexpr float HaematoxylinWeights[FeatureCount] = {
  -0.974F, -1.306F, 2.330F, 0.805F, 0.390F, -1.721F, -2.109F, -1.125F, 1.290F,
  -0.014F, 0.021F, 0.744F, 0.851F, 1.348F, 4.752F, 2.294F, 3.134F, 1.422F,
  -4.594F, 0.351F, -0.536F, -3.056F, -2.843F, -0.914F, -5.509F, -2.857F
};
inline constexpr float FluorescenceWeights[FeatureCount] = {
  -2.606F, -4.306F, 1.777F, 0.418F, 3.235F, 0.577F, 0.142F, -0.404F, 1.327F,
  -17.104F, 0.278F, 1.846F, 0.196F, 1.588F, 12.877F, -0.253F, 10.481F, -4.723F,
  -1.458F, 2.378F, -1.332F, -2.679F, -1.119F, -0.987F, -1.333F, -0.081F
};
inline constexpr float ProbabilityWeights[FeatureCount] = {
  -6.710F, -1.051F, -0.141F, 5.051F, 3.527F, -10.294F, 2.077F, -0.267F, 3.650F,
  -6.413F, 0.366F, 1.225F, 1.226F, -1.966F, 8.981F, -1.633F, 9.271F, -14.589F,
  3.049F, 2.370F, 0.446F, -2.730F, 0.589F, -0.282F, -2.812F, 0.111F
};
// clang-format on
} // namespace cudaseg::nuclei
