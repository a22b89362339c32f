// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include <map>

namespace cudaseg::app
{

/** How a segmentation differs from reference segments. Each is compared with the segment that overlaps it most, or of
 * equals the one with the least label. Both parts are means over the references, in units of each one's area. */
struct Disparity
{
  double missed = 0;
  double excess = 0;

  /** The Reference Bounded Segments Booster of Costa and others. 0 is a perfect match. */
  double
  Rbsb() const
  {
    return missed + excess;
  }
};

class DisparityMeter
{
public:
  explicit DisparityMeter(std::uint64_t segments)
    : m_Areas(segments + 1)
  {}

  /** Takes the same layers of two uint32 images. A pixel that is left out of the labels is in no reference. */
  void
  Add(const Image & labels, const Image & references);

  /** Forgets the references of fewer pixels, and returns the areas of the others in rising order. */
  std::vector<std::uint64_t>
  KeepReferences(std::uint64_t leastArea);

  /** There must be a reference. */
  Disparity
  Result() const;

private:
  std::vector<std::uint32_t>                                      m_Areas;
  std::map<std::uint32_t, std::map<std::uint32_t, std::uint32_t>> m_Overlaps; /**< By reference, then by label. */
};

} // namespace cudaseg::app
