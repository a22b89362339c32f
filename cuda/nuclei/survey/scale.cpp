// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/scale.h"

#include "nuclei/survey/large_nuclei.h"
#include "nuclei/survey/survey.h"
#include "nuclei/survey/value_range.h"

namespace cudaseg::nuclei
{
namespace
{
/** Pixels of unknown size are 1 by 1. */
std::array<double, 2>
PixelSizeOf(const NucleusOptions & options)
{
  return options.pixelSize[0] > 0 ? options.pixelSize : std::array<double, 2>{ 1, 1 };
}

Grid
GridFor(const NucleusSource & source, const NucleusOptions & options, const ValueAxis & values, double pixel)
{
  const auto axis = [&](int64_t size, int index) {
    return Axis::For(size, std::clamp(pixel / PixelSizeOf(options)[index], LeastRatio, GreatestRatio));
  };
  return { axis(source.width, 0), axis(source.height, 1), values };
}
} // namespace

double
WorkingPixel(const NucleusOptions & options)
{
  constexpr double FinestForFluorescence = 0.25; // It gives the smallest nuclei a radius of a few pixels.
  const bool       isColour = options.stain != Stain::Fluorescence;
  const double     least = options.minimumRadius;
  const double     greatest = options.maximumRadius;
  const auto [width, height] = PixelSizeOf(options);
  // The networks know nuclei of certain sizes, so a bound that is merely loose must not move the grid.
  double pixel = std::max(isColour ? TissuePixel : std::max({ width, height, FinestForFluorescence }),
                          least / (LargestRadius / 2.0));
  if (greatest > 0)
  {
    pixel = least > 0 ? std::min(pixel, least / SmallestRadius) : pixel;
    pixel = std::clamp(pixel, greatest / (isColour ? LargestRadius : LargestOfAllScales), greatest / 4);
  }
  return pixel;
}

Setting
ChooseSetting(Context & context, const NucleusSource & masked, const NucleusOptions & options)
{
  const NucleusSource source = masked.Unmasked();
  const bool          isColour = options.stain != Stain::Fluorescence;
  const ValueAxis     values = isColour ? ValueAxis{} : ChooseValueAxis(context, source);
  const double        pixel =
    isColour || options.pixelSize[0] > 0 ? WorkingPixel(options) : CoarseningFor(context, source, values);
  Setting setting{ options.stain, GridFor(source, options, values, pixel), 0, ModelFor(options), options.seed };
  if (source.bands - (source.hasAlpha ? 1 : 0) == 3)
  {
    setting.white = SurveyColours(context, source, options.stain, setting.grid);
  }
  setting.greatestRadius = isColour ? LargestRadius : LargestOfAllScales;
  if (options.minimumRadius > 0)
  {
    setting.leastRadius = std::max(static_cast<float>(options.minimumRadius / pixel), 1.0F);
  }
  if (options.maximumRadius > 0)
  {
    setting.greatestRadius = std::min(static_cast<float>(options.maximumRadius / pixel), setting.greatestRadius);
  }
  return setting;
}
} // namespace cudaseg::nuclei
