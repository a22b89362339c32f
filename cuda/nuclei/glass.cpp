// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/glass.h"

namespace cudaseg
{
std::function<bool(const Window &)>
GlassTest(const std::vector<SlideLevel> & levels, double pixelWidth, ReadSlideLevel read)
{
  // Slides that do not say are taken to be at 20x, the coarser of the usual two.
  constexpr double CoarsestOverview = 4.2;
  const double     pixel = pixelWidth > 0 && pixelWidth < CoarsestOverview ? pixelWidth : 0.5;
  int              overview = 0;
  for (int level = 1; level < static_cast<int>(levels.size()); ++level)
  {
    // With Debian 12's libtiff, a deflated level that is lower than its tiles reads as noise.
    if (levels[level].height >= levels[level].tileHeight && levels[level].downsample * pixel <= CoarsestOverview)
    {
      overview = level;
    }
  }
  if (overview == 0)
  {
    return nullptr;
  }
  return [overview, scale = levels[overview].downsample, read = std::move(read)](const Window & box) {
    constexpr int DarkestGlass = 220;
    constexpr int WidestRange = 20; // In red. A pale counterstain may be as bright as dim glass, but is not as even.
    const auto    at = [&](int64_t length) { return static_cast<int64_t>(static_cast<double>(length) / scale); };
    const std::vector<uint8_t> pixels =
      read(overview, { at(box.corner.x), at(box.corner.y), at(box.size.nx) + 2, at(box.size.ny) + 2 });
    int lowest = 255;
    int highest = 0;
    for (size_t i = 0; i + 1 < pixels.size(); i += 4)
    {
      lowest = std::min<int>(lowest, pixels[i]);
      highest = std::max<int>(highest, pixels[i]);
      if (pixels[i] * pixels[i + 1] < DarkestGlass * DarkestGlass || highest - lowest > WidestRange)
      {
        return false;
      }
    }
    return true;
  };
}
} // namespace cudaseg
