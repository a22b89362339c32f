// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/ellipse.h"

namespace cudaseg::nuclei
{
/** What turns a slide's colours into stain, and stain into the strengths of the map. */
struct Calibration
{
  bool  isColour = false;
  float white = 255; ///< The value of clear glass, at the most.
  float eosin = 0;   ///< The density in red that is taken away for each unit of density in green.
  float zero = 0;    ///< The stain of the usual background.
  float unit = 1;    ///< How much more the usual nucleus has.
  float noise = 0;   ///< The strength that noise reaches. No ellipse is born below it.

  /** Optical density, with an allowance for stray light that keeps the noise of dark pixels down. */
  CUDASEG_HD float
  Density(float value) const
  {
    return -portable::Log(Clamp(value / white, 0.0F, 1.0F) * (255.0F / 263) + 8.0F / 263);
  }

  /** Haematoxylin absorbs red and green, and eosin mainly green. What absorbs red far more than green is marking ink.
   */
  CUDASEG_HD float
  Haematoxylin(float red, float green) const
  {
    const float inRed = Density(red);
    const float inGreen = Density(green);
    return Min(inRed, Max(3.2F * inGreen - inRed, 0.0F)) - eosin * inGreen;
  }

  CUDASEG_HD float
  StrengthOfHaematoxylin(float stain) const
  {
    return (stain - zero) / unit;
  }

  /** Nuclei of one image differ greatly in brightness, and the logarithm gives them like edges. */
  CUDASEG_HD float
  StrengthOfBrightness(float brightness) const
  {
    constexpr float Knee = 0.7F; // Below this share of the usual brightness, the strength is nearly in proportion.
    return portable::Log(1 + Clamp((brightness - zero) / (unit * Knee), -0.5F, 1e6F)) / portable::Log(1 + 1 / Knee);
  }
};
} // namespace cudaseg::nuclei
