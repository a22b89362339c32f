// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/ellipse.h"

/** How the colours of bright field become amounts of stain. */
namespace cudaseg::nuclei
{
/** Optical density to the base e, with an allowance for stray light that keeps the noise of dark pixels down. `white`
 * is the top of the range of values. */
CUDASEG_HD inline float
Density(float value, float white)
{
  return -portable::Log(Clamp(value / white, 0.0F, 1.0F) * (255.0F / 263) + 8.0F / 263);
}

struct Densities
{
  float red;
  float green;
  float blue;

  /** The amount of DAB, to the base 10 as in QuPath. It is unmixed from haematoxylin (0.651, 0.701, 0.290) and from a
   * residue at right angles to both, with Ruifrok and Johnston's (0.269, 0.568, 0.778) for DAB. */
  CUDASEG_HD float
  Dab() const
  {
    return (-0.6954F * red + 0.0210F * green + 1.5105F * blue) * 0.43429448F;
  }

  /** Haematoxylin's density in red: that of the pixel, less the share of DAB or of a usual eosin. */
  CUDASEG_HD float
  Haematoxylin(bool hasDab) const
  {
    return hasDab ? red - 0.269F / 0.43429448F * Dab() : red - 0.15F * green;
  }
};
} // namespace cudaseg::nuclei
