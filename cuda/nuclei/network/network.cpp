// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/network.h"

namespace cudaseg::nuclei
{
Network
NetworkFor(bool isColour)
{
  // CMake writes these lists from the files of weights.
  static constexpr uint32_t Tissue[] = {
#include "tissue.inc"
  };
  static constexpr uint32_t Fluorescence[] = {
#include "fluorescence.inc"
  };
  return isColour ? Network{ Tissue, std::size(Tissue) } : Network{ Fluorescence, std::size(Fluorescence) };
}
} // namespace cudaseg::nuclei
