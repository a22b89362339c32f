// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/scale.h"

#include "nuclei/process/detection.h"
#include "nuclei/process/moves.h"
#include "nuclei/survey/survey.h"
#include "nuclei/survey/value_range.h"
#include "nuclei/tiles/overlaps.h"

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

/** Whether the finest grid has nuclei in what a coarse one takes for a single nucleus, whose centre is at x, y. */
bool
IsColony(Context & context, const NucleusSource & source, const Setting & finest, double x, double y, double radius)
{
  constexpr int64_t Alignment = CellSize << (Scales - 1);
  const auto        reach = static_cast<int64_t>(std::min(0.7 * radius, 96.0));
  const auto corner = [&](double centre) { return (static_cast<int64_t>(centre) - reach) / Alignment * Alignment; };
  const Box box = Box{ corner(x), corner(y), 2 * reach + Alignment, 2 * reach + Alignment }.Within(finest.grid.Whole());
  Planes    planes(context, source, finest.stain, finest.grid, box);
  double    covered = 0;
  for (const Record & record : Detect(context, planes, finest))
  {
    // A part of the large nucleus itself is no sign of a colony.
    covered += record.mean < 0.4 * radius * Steps ? AreaOf(record) * record.score / (Steps * Steps) : 0;
  }
  return covered > 0.06 * static_cast<double>(box.Count());
}

/** The working pixel of fluorescence. It is the finest, unless a few patches on far coarser grids show sure nuclei that
 * are too large for it. */
double
EstimatePixel(Context & context, const NucleusSource & source, const NucleusOptions & options, const ValueAxis & values)
{
  constexpr double LargestServed = 0.7 * LargestOfAllScales; // A mean radius, in working pixels.
  constexpr int    Patches = 4;
  const double     unit = std::max(PixelSizeOf(options)[0], PixelSizeOf(options)[1]);
  const double     pixel = FinestPixelFor(options);
  const auto       settingFor = [&](double size, float greatest) {
    const Grid grid = GridFor(source, options, values, size);
    return Setting{ Stain::Fluorescence, grid, 0, ModelFor({ Stain::Fluorescence }), 0, SmallestRadius, greatest };
  };
  double chosen = pixel;
  for (int factor = 8; factor <= MostCoarsening << (Scales - 1) && pixel * factor <= unit * GreatestRatio; factor *= 2)
  {
    const Setting       coarse = settingFor(pixel * factor, LargestRadius);
    std::vector<Record> large;
    int                 patches = 0;
    ForEachPatch(context, source, coarse.grid, 128, [&](const Box & patch) {
      Planes planes(context, source, coarse.stain, coarse.grid, patch);
      for (const Record & record : Detect(context, planes, coarse))
      {
        const bool isLarge = record.mean > std::max(LargestServed / factor, 5.0) * Steps;
        large.insert(large.end(), isLarge && record.score > 0.4F ? 1 : 0, record);
      }
      return ++patches < Patches;
    });
    const auto best = std::max_element(
      large.begin(), large.end(), [](const Record & a, const Record & b) { return a.score < b.score; });
    const double step = static_cast<double>(factor) / Steps;
    if (best != large.end() &&
        !IsColony(
          context, source, settingFor(pixel, LargestOfAllScales), best->x * step, best->y * step, best->mean * step))
    {
      chosen = pixel * factor / (1 << (Scales - 1));
    }
  }
  return chosen;
}
} // namespace

double
FinestPixelFor(const NucleusOptions & options)
{
  constexpr double Finest = 0.25; // In micrometres. It gives the smallest nuclei a radius of a few pixels.
  return std::max({ PixelSizeOf(options)[0], PixelSizeOf(options)[1], Finest });
}

double
WorkingPixel(const NucleusOptions & options, double preferred)
{
  const double least = options.minimumRadius;
  const double greatest = options.maximumRadius;
  if (least == 0 || greatest == 0)
  {
    // The networks know nuclei of certain sizes, so a bound that is merely loose must not move the grid.
    return greatest > 0 ? std::min(preferred, greatest / 4) : std::max(preferred, least / (LargestRadius / 2.0));
  }
  const double pixel = std::clamp(preferred, least / (LargestRadius / 2.0), least / SmallestRadius);
  return std::clamp(pixel, greatest / LargestRadius, greatest / 4);
}

Setting
ChooseSetting(Context & context, const NucleusSource & source, const NucleusOptions & options)
{
  const bool      isColour = options.stain != Stain::Fluorescence;
  const ValueAxis values = isColour ? ValueAxis{} : ChooseValueAxis(context, source);
  const double pixel = WorkingPixel(options, isColour ? TissuePixel : EstimatePixel(context, source, options, values));
  Setting      setting{ options.stain, GridFor(source, options, values, pixel), 0, ModelFor(options), options.seed };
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
