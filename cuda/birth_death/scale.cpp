// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/birth_death/scale.h"

#include "cudaseg/birth_death/detection.h"
#include "cudaseg/birth_death/survey.h"

namespace cudaseg::nuclei
{
namespace
{
constexpr double UsualRadius = 7.5; // What a trial should give, in working pixels. It leans to the larger nuclei.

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
  Survey           survey = TakeSurvey(context, source, setting.stain, setting.grid, 2 * Searched);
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
    std::vector<float> levels(patch.Count());
    context.CopyOut(levels.data(), planes.second.Data(), planes.second.Bytes());
    stained +=
      static_cast<double>(std::count_if(levels.begin(), levels.end(), [](float level) { return level > 0.5F; }));
  }
  std::sort(found.begin(), found.end());
  double sum = 0;
  for (const auto & [radius, weight] : found)
  {
    if (sum += weight; 2 * sum >= total)
    {
      // A few finds may be whole colonies, or the shading of the field.
      const auto count = static_cast<double>(found.size());
      return { explained / (stained + 100) * count / (count + 10), radius };
    }
  }
  return {};
}
} // namespace

double
WorkingPixel(const NucleusOptions & options, double preferred)
{
  const double least = options.minimumRadius;
  const double greatest = options.maximumRadius;
  double pixel = least > 0 ? std::clamp(preferred, least / (LargestRadius / 2.0), least / SmallestRadius) : preferred;
  return greatest > 0 ? std::clamp(pixel, greatest / LargestRadius, greatest / 4) : pixel;
}

Setting
Settle(Context & context, const NucleusSource & source, const NucleusOptions & options)
{
  const auto [width, height] = options.pixelSize[0] > 0 ? options.pixelSize : std::array<double, 2>{ 1, 1 };
  const auto gridFor = [&, width = width, height = height](double pixel) {
    const auto axis = [](int64_t size, double ratio) {
      return Axis::For(size, std::clamp(ratio, LeastRatio, GreatestRatio));
    };
    return Grid{ axis(source.width, pixel / width), axis(source.height, pixel / height) };
  };
  Setting setting{ options.stain, {}, {}, ModelFor(options, source.hasProbability), options.seed };
  double  pixel = TissuePixel;
  if (options.stain == Stain::Fluorescence)
  {
    // Nuclei of cultured cells are several times as wide as those of tissue, so the size is always measured.
    const double unit = std::max(width, height);
    Setting      trial = setting;
    trial.model = ModelFor({ Stain::Fluorescence }, source.hasProbability);
    double merit = 0;
    pixel = unit;
    for (int doublings = 0; (1 << doublings) * LeastEstimatedRatio <= GreatestEstimatedRatio; ++doublings)
    {
      const double tried = unit * LeastEstimatedRatio * (1 << doublings);
      trial.grid = gridFor(tried);
      if (doublings > 1 && std::max(trial.grid.x.Count(), trial.grid.y.Count()) < 4 * UsualRadius)
      {
        break;
      }
      if (const Trial result = TryGrid(context, source, trial); result.merit > merit)
      {
        merit = result.merit;
        pixel =
          std::clamp(tried * result.radius / UsualRadius, unit * LeastEstimatedRatio, unit * GreatestEstimatedRatio);
      }
    }
  }
  pixel = WorkingPixel(options, pixel);
  setting.grid = gridFor(pixel);
  setting.calibration = TakeSurvey(context, source, options.stain, setting.grid, PatchesForSlide).calibration;
  if (options.minimumRadius > 0)
  {
    setting.leastRadius = static_cast<float>(options.minimumRadius / pixel);
  }
  if (options.maximumRadius > 0)
  {
    setting.greatestRadius = std::min(static_cast<float>(options.maximumRadius / pixel), float{ LargestRadius });
  }
  return setting;
}
} // namespace cudaseg::nuclei
