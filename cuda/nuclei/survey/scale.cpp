// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/scale.h"

#include "nuclei/process/detection.h"
#include "nuclei/survey/survey.h"
#include "nuclei/survey/value_range.h"

namespace cudaseg::nuclei
{
namespace
{
constexpr double UsualRadius = 7.5; // Of fluorescent nuclei, in working pixels.

/** What a search of a few patches finds on one grid. */
struct Trial
{
  double merit = 0;  ///< The share of the patches under nuclei, weighted by their scores.
  double radius = 0; ///< Their median by that weight, in working pixels.
};

Trial
TryGrid(Context & context, const NucleusSource & source, Setting setting)
{
  constexpr size_t Searched = 4;
  StainSurvey      survey = SurveyStain(context, source, setting.stain, setting.grid, 2 * Searched);
  setting.calibration = survey.calibration;
  survey.patches.resize(std::min(survey.patches.size(), Searched));
  std::vector<std::pair<double, double>> found;
  double                                 total = 0;
  double                                 explained = 0;
  double                                 stained = 0;
  for (const Box & patch : survey.patches)
  {
    const Planes planes(context, source, setting.stain, setting.grid, patch);
    for (const Record & record : Detect(context, planes, setting))
    {
      const double squared =
        (record.mean * record.mean - record.stretch * record.stretch - record.shear * record.shear) /
        double{ Steps * Steps };
      found.emplace_back(std::sqrt(squared), std::sqrt(squared) * record.score);
      explained += squared * record.score;
      total += found.back().second;
    }
    std::vector<float> strengths(patch.Count());
    context.CopyOut(strengths.data(), planes.second.Data(), planes.second.Bytes());
    stained += static_cast<double>(
      std::count_if(strengths.begin(), strengths.end(), [](float strength) { return strength > 0.5F; }));
  }
  std::sort(found.begin(), found.end());
  double sum = 0;
  for (const auto & [radius, weight] : found)
  {
    if (sum += weight; 2 * sum >= total)
    {
      // A few finds may be whole colonies or the shading of the field, so a small count lowers the merit.
      const auto count = static_cast<double>(found.size());
      return { explained / (stained + 100) * count / (count + 10), radius };
    }
  }
  return {};
}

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

/** The working pixel that gives fluorescent nuclei their usual radius, from searches on grids an octave apart. */
double
EstimatePixel(Context & context, const NucleusSource & source, const NucleusOptions & options, const ValueAxis & values)
{
  const double unit = std::max(PixelSizeOf(options)[0], PixelSizeOf(options)[1]);
  Setting      setting{ Stain::Fluorescence, {}, {}, ModelFor({ Stain::Fluorescence }, source.hasProbability), 0 };
  std::vector<Trial> trials;
  double             best = 0;
  for (int octave = 0; (1 << octave) * LeastEstimatedRatio <= GreatestEstimatedRatio; ++octave)
  {
    const double pixel = unit * LeastEstimatedRatio * (1 << octave);
    setting.grid = GridFor(source, options, values, pixel);
    if (octave > 1 && static_cast<double>(std::max(setting.grid.x.Count(), setting.grid.y.Count())) < 4 * UsualRadius)
    {
      break;
    }
    Trial & trial = trials.emplace_back(TryGrid(context, source, setting));
    trial.radius *= pixel;
    best = std::max(best, trial.merit);
  }
  // A grid that is too coarse scores well too, by taking clumps for nuclei. So the finest good grid is chosen.
  const auto good =
    std::find_if(trials.begin(), trials.end(), [&](const Trial & trial) { return trial.merit > 0.7 * best; });
  return good == trials.end()
           ? unit
           : std::clamp(good->radius / UsualRadius, unit * LeastEstimatedRatio, unit * GreatestEstimatedRatio);
}
} // namespace

double
WorkingPixel(const NucleusOptions & options, double preferred)
{
  const double least = options.minimumRadius;
  const double greatest = options.maximumRadius;
  if (least == 0 || greatest == 0)
  {
    // The energy is fitted to nuclei of one size, so a bound that is merely loose must not move the grid.
    return greatest > 0 ? std::min(preferred, greatest / 4) : std::max(preferred, least / (LargestRadius / 2.0));
  }
  const double pixel = std::clamp(preferred, least / (LargestRadius / 2.0), least / SmallestRadius);
  return std::clamp(pixel, greatest / LargestRadius, greatest / 4);
}

Setting
ChooseSetting(Context & context, const NucleusSource & source, const NucleusOptions & options)
{
  const bool      isColour = options.stain == Stain::HE;
  const ValueAxis values = isColour ? ValueAxis{} : ChooseValueAxis(context, source);
  // Nuclei of cultured cells are several times as wide as those of tissue, so fluorescence is always measured.
  const double pixel = WorkingPixel(options, isColour ? TissuePixel : EstimatePixel(context, source, options, values));
  Setting      setting{
    options.stain, GridFor(source, options, values, pixel), {}, ModelFor(options, source.hasProbability), options.seed
  };
  setting.calibration = SurveyStain(context, source, options.stain, setting.grid, PatchesForSlide).calibration;
  if (options.minimumRadius > 0)
  {
    setting.leastRadius = std::max(static_cast<float>(options.minimumRadius / pixel), 1.0F);
  }
  if (options.maximumRadius > 0)
  {
    setting.greatestRadius = std::min(static_cast<float>(options.maximumRadius / pixel), float{ LargestRadius });
  }
  return setting;
}
} // namespace cudaseg::nuclei
