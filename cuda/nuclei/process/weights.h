// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/energy.h"

// Written by benchmark/fitting/fit.py.
namespace cudaseg::nuclei
{
// clang-format off
inline constexpr float HaematoxylinWeights[FeatureCount] = {
  -1.481F, -1.126F, 2.288F, 0.664F, 0.344F, -1.638F, -2.421F, -1.149F, 0.557F,
  0.630F, 0.016F, 0.904F, 1.220F, 1.138F, 5.911F, 2.040F, 3.352F, 1.497F,
  -4.429F, 0.672F, -0.518F, -2.850F, -2.834F, -0.976F, -6.012F, -2.983F
};
inline constexpr float FluorescenceWeights[FeatureCount] = {
  -0.669F, -3.116F, 0.565F, 0.134F, 2.906F, -0.292F, -1.458F, -0.002F, -2.265F,
  -10.730F, 0.301F, 1.906F, 0.844F, 0.684F, 12.048F, -0.079F, 9.096F, -0.184F,
  -2.851F, 1.774F, -0.837F, -3.753F, -3.877F, -0.656F, -2.166F, 0.303F
};
inline constexpr float ProbabilityWeights[FeatureCount] = {
  -7.984F, -1.282F, 0.631F, 6.115F, 3.699F, -10.820F, 1.668F, -0.455F, 5.601F,
  -6.459F, 0.352F, 0.872F, 1.050F, -2.182F, 8.595F, -1.944F, 9.650F, -16.850F,
  4.142F, 2.327F, 1.147F, -2.441F, 0.717F, -0.263F, -2.881F, 0.146F
};
// clang-format on
} // namespace cudaseg::nuclei
