// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/survey.h"

#include "nuclei/survey/spots.h"

#include <numeric>
#include <optional>

namespace cudaseg::nuclei
{
namespace
{
/** Every other pixel of every other row of some patches, if it is present. */
struct Samples
{
  std::vector<float>   first;
  std::vector<float>   second; ///< For fluorescence, the difference from a pixel nearby.
  std::vector<int32_t> places; ///< As FindSpots takes them.
  std::vector<Box>     patches;
  std::vector<size_t>  ends; ///< Of each patch's samples.
  bool                 areCounts = false;
  float                rounding = 0; ///< As in ValueAxis.

  void
  Add(Context & context, const Planes & planes, bool isColour)
  {
    const auto fetch = [&](const auto & buffer) {
      std::vector<Pointee<decltype(buffer.Data())>> values(buffer.Count());
      context.CopyOut(values.data(), buffer.Data(), buffer.Bytes());
      return values;
    };
    const auto  firsts = fetch(planes.first);
    const auto  seconds = fetch(planes.second);
    const auto  presence = fetch(planes.presence);
    const Box & box = planes.box;
    for (int64_t y = 0; y < box.height; y += 2)
    {
      for (int64_t x = 0; x < box.width; x += 2)
      {
        const int64_t at = y * box.width + x;
        const int64_t nearby = y * box.width + (x >= 3 ? x - 3 : std::min(x + 3, box.width - 1));
        if (presence[at] != Presence::Few)
        {
          first.push_back(firsts[at]);
          places.push_back(static_cast<int32_t>((patches.size() * SamplesAcross + y / 2) * SamplesAcross + x / 2));
          second.push_back(isColour ? seconds[at] : std::abs(firsts[at] - firsts[nearby]));
        }
      }
    }
    patches.push_back(box);
    ends.push_back(first.size());
    areCounts = planes.areCounts;
  }

  /** Forgets the last patch. */
  void
  Drop()
  {
    patches.pop_back();
    ends.pop_back();
    first.resize(ends.empty() ? 0 : ends.back());
    second.resize(first.size());
    places.resize(first.size());
  }
};

constexpr int64_t SamplesInPatch = PatchSize * PatchSize / 4;
static_assert(PatchSize == 2 * SamplesAcross);

float
Quantile(std::vector<float> values, double share)
{
  if (values.empty())
  {
    return 0;
  }
  const auto nth = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/** The means of the two classes that Otsu's method finds. The brightest thousandth count as no brighter. */
std::pair<float, float>
ClassMeans(const std::vector<float> & values)
{
  constexpr int Bins = 256;
  const float   low = values.empty() ? 0 : *std::min_element(values.begin(), values.end());
  const float   width = (Quantile(values, 0.999) - low) / Bins;
  if (!(width > 0))
  {
    return { low, low };
  }
  std::array<double, Bins> counts{};
  double                   total = 0;
  for (const float value : values)
  {
    const auto bin = static_cast<int>(std::min((value - low) / width, Bins - 1.0F));
    ++counts[bin];
    total += bin + 0.5;
  }
  std::pair<double, double> means{ 0, 0 };
  double                    best = 0;
  double                    count = 0;
  double                    sum = 0;
  for (int bin = 0; bin < Bins; ++bin)
  {
    count += counts[bin];
    sum += counts[bin] * (bin + 0.5);
    const double rest = static_cast<double>(values.size()) - count;
    const double lower = sum / std::max(count, 1.0);
    const double upper = (total - sum) / std::max(rest, 1.0);
    if (const double between = count * rest * (upper - lower) * (upper - lower); between > best)
    {
      best = between;
      means = { lower, upper };
    }
  }
  return { low + width * static_cast<float>(means.first), low + width * static_cast<float>(means.second) };
}

/** The top of the narrowest usual range that holds the samples from `first` on. */
float
WhiteOf(const Samples & samples, size_t first)
{
  float brightest = 0;
  for (size_t i = first; i < samples.first.size(); ++i)
  {
    brightest = std::max({ brightest, samples.first[i], samples.second[i] });
  }
  for (const float white : { samples.areCounts ? 255.0F : 1.0F, 255.0F, 1023.0F, 4095.0F, 16383.0F, 65535.0F })
  {
    if (brightest <= 1.1F * white)
    {
      return white;
    }
  }
  return brightest;
}

/** Neither glass, nor the black that fills what was not scanned. */
bool
IsTissue(float red, float green, float white)
{
  return red * green < 0.73F * white * white && red + green > 0.02F * white;
}

/** Keeps the elements whose indices pass a test. */
template <typename TKeeps, typename... T>
void
KeepIf(const TKeeps & keeps, std::vector<T> &... columns)
{
  const auto filter = [&](auto & column) {
    size_t kept = 0;
    for (size_t i = 0; i < column.size(); ++i)
    {
      column[kept] = column[i];
      kept += keeps(i) ? 1 : 0;
    }
    column.resize(kept);
  };
  (filter(columns), ...);
}

/** Ink and folds would pass for the class of nuclei. They are long, and are left out if they are far darker than the
 * short spots, or are most of a small class. Crowded nuclei are long too, but neither of those. */
void
DropInk(std::vector<float> & stains, std::vector<int32_t> & places)
{
  const auto [background, dark] = ClassMeans(stains);
  const Spots spots = FindSpots(stains, places, (background + dark) / 2);
  Spots::Spot longs{};
  Spots::Spot shorts{};
  for (const Spots::Spot & spot : spots.all)
  {
    (spot.isLong ? longs : shorts).count += spot.count;
    (spot.isLong ? longs : shorts).sum += spot.sum;
  }
  const bool areDarker = longs.sum * shorts.count > 1.5 * shorts.sum * longs.count;
  if (areDarker || (longs.count > 2 * shorts.count && 5 * longs.count < static_cast<double>(stains.size())))
  {
    KeepIf([&](size_t i) { return spots.of[i] < 0 || !spots.all[spots.of[i]].isLong; }, stains, places);
  }
}

Calibration
CalibrateColour(const Samples & samples)
{
  Calibration calibration;
  calibration.isColour = true;
  calibration.white = WhiteOf(samples, 0);
  std::vector<float>   reds;
  std::vector<float>   greens;
  std::vector<float>   values;
  std::vector<int32_t> places;
  for (size_t i = 0; i < samples.first.size(); ++i)
  {
    if (IsTissue(samples.first[i], samples.second[i], calibration.white))
    {
      places.push_back(samples.places[i]);
      reds.push_back(calibration.Density(samples.first[i]));
      greens.push_back(calibration.Density(samples.second[i]));
      values.push_back(reds.back() / std::max(greens.back(), 0.01F));
    }
  }
  // The pinkest tissue is eosin. Taking all of it away would add more noise than it removes.
  calibration.eosin = 0.5F * std::min(Quantile(values, 0.05), 0.55F);
  for (size_t i = 0; i < values.size(); ++i)
  {
    values[i] = reds[i] - calibration.eosin * greens[i];
  }
  DropInk(values, places);
  // The bounds are for tissue that is all nuclei, or has none.
  const auto [background, nuclei] = ClassMeans(values);
  calibration.zero = std::min(background, 0.55F * nuclei);
  calibration.unit = std::max(nuclei - calibration.zero, 0.25F);
  return calibration;
}

/** Nothing, unless something stands out from the noise. */
std::optional<Calibration>
CalibrateBrightness(const Samples & samples)
{
  const auto [dark, bright] = ClassMeans(samples.first);
  // A quarter of the differences between two normal deviates are below 0.45 of their deviation.
  const float        noise = std::max(Quantile(samples.second, 0.25) / 0.45F,
                                      samples.areCounts ? 0.7F : 1e-5F * std::abs(dark) + samples.rounding + 1e-30F);
  std::vector<float> values;
  std::copy_if(samples.first.begin(),
               samples.first.end(),
               std::back_inserter(values),
               [middle = (dark + bright) / 2](float v) { return v <= middle; });
  Calibration calibration;
  calibration.zero = Quantile(values, 0.4);
  values.clear();
  std::copy_if(samples.first.begin(),
               samples.first.end(),
               std::back_inserter(values),
               [least = std::max((dark + bright) / 2, calibration.zero + 6 * noise)](float v) { return v > least; });
  if (values.size() < 4)
  {
    return std::nullopt;
  }
  calibration.unit = Quantile(values, 0.5) - calibration.zero;
  calibration.noise = calibration.StrengthOfBrightness(calibration.zero + 3 * noise);

  // Clipped noise looks less than it is. Nuclei are either rare and far brighter than the rest, or level.
  const bool areRare = calibration.unit > 4 * (Quantile(samples.first, 0.9) - calibration.zero);
  values = samples.second;
  KeepIf([&, middle = (dark + bright) / 2](size_t i) { return samples.first[i] > middle; }, values);
  return areRare || Quantile(values, 0.5) < 0.5F * (bright - dark) ? std::optional(calibration) : std::nullopt;
}

/** A few bright specks would pass for the class of nuclei. They are left out if that shows many more spots, which cover
 * more of the image and are far dimmer. */
std::optional<Calibration>
CalibrateWithoutSpecks(const Samples & samples)
{
  const std::optional<Calibration> all = CalibrateBrightness(samples);
  if (!all)
  {
    return all;
  }
  const float top = all->zero + all->unit / 3;
  Samples     rest = samples;
  KeepIf([&](size_t i) { return samples.first[i] <= top; }, rest.first, rest.second, rest.places);
  const std::optional<Calibration> dimmer = CalibrateBrightness(rest);
  if (!dimmer || 4 * dimmer->unit > all->unit)
  {
    return all;
  }
  const Spots specks = FindSpots(samples.first, samples.places, top);
  const Spots others = FindSpots(rest.first, rest.places, dimmer->zero + dimmer->unit / 2);
  size_t      count = 0;
  double      area = 0;
  for (const Spots::Spot & spot : others.all)
  {
    count += spot.count >= 4 && !spot.isLong ? 1 : 0;
    area += spot.count >= 4 && !spot.isLong ? spot.count : 0;
  }
  const auto speckArea = static_cast<double>(samples.first.size() - rest.first.size());
  return count >= 5 * specks.all.size() && area >= 2 * speckArea ? dimmer : all;
}

/** How much of the last patch is tissue. For fluorescence it is all or none, by whether anything stands out. */
int64_t
TissueInLast(const Samples & samples, bool isColour)
{
  const size_t start = samples.ends.size() > 1 ? samples.ends[samples.ends.size() - 2] : 0;
  if (!isColour)
  {
    const auto    from = [&](const std::vector<float> & all) { return std::vector(all.begin() + start, all.end()); };
    const Samples last{ from(samples.first), from(samples.second), {}, {}, {}, samples.areCounts, samples.rounding };
    return CalibrateBrightness(last) ? static_cast<int64_t>(last.first.size()) : 0;
  }
  const float white = WhiteOf(samples, start);
  int64_t     count = 0;
  for (size_t i = start; i < samples.first.size(); ++i)
  {
    count += IsTissue(samples.first[i], samples.second[i], white) ? 1 : 0;
  }
  return count;
}
} // namespace

int64_t
GoldenStride(int64_t count)
{
  auto stride = static_cast<int64_t>(0.6180339887 * static_cast<double>(count));
  while (std::gcd(stride, count) != 1)
  {
    ++stride;
  }
  return stride;
}

StainSurvey
SurveyStain(Context & context, const NucleusSource & source, Stain stain, const Grid & grid, int enough)
{
  const bool    isColour = stain == Stain::HE;
  const Box     whole = grid.Whole();
  const int64_t columns = DivideUp(whole.width, PatchSize);
  const int64_t count = columns * DivideUp(whole.height, PatchSize);
  const int64_t stride = GoldenStride(count);
  Samples       samples;
  int64_t       tissue = 0;
  int64_t       barren = 0;
  samples.rounding = grid.values.rounding;
  // A slide with little tissue is not read twice for it.
  for (int64_t i = 0, index = 0;
       i < count && tissue < enough * SamplesInPatch && static_cast<int64_t>(samples.patches.size()) < 4 * enough &&
       (tissue < SamplesInPatch || i < std::max<int64_t>(count / 16, 4 * enough));
       ++i, index = (index + stride) % count)
  {
    const Box patch =
      Box{ index % columns * PatchSize, index / columns * PatchSize, PatchSize, PatchSize }.Within(whole);
    context.Tick();
    if (source.isEmpty && source.isEmpty(grid.SourceOf(patch)))
    {
      continue;
    }
    samples.Add(context, Planes(context, source, stain, grid, patch), isColour);
    const int64_t found = TissueInLast(samples, isColour);
    tissue += found;
    // Some patches without tissue show the white of the glass, or the noise.
    if (found == 0 && ++barren > enough)
    {
      samples.Drop();
    }
  }

  Calibration blank;
  blank.noise = std::numeric_limits<float>::infinity();
  const Calibration calibration = isColour ? CalibrateColour(samples) : CalibrateWithoutSpecks(samples).value_or(blank);
  StainSurvey       survey{ calibration, {} };
  survey.calibration.noise = source.hasProbability ? 0 : calibration.noise;
  std::vector<std::pair<int64_t, size_t>> ranks;
  for (size_t patch = 0; !isColour && patch < samples.patches.size(); ++patch)
  {
    const auto begin = samples.first.begin();
    ranks.emplace_back(-std::count_if(begin + (patch > 0 ? samples.ends[patch - 1] : 0),
                                      begin + samples.ends[patch],
                                      [&](float v) { return v > calibration.zero + calibration.unit / 2; }),
                       patch);
  }
  std::sort(ranks.begin(), ranks.end());
  for (const auto & rank : ranks)
  {
    survey.patches.push_back(samples.patches[rank.second]);
  }
  return survey;
}
} // namespace cudaseg::nuclei
