// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/colours.h"

#include "nuclei/map/stains.h"
#include "nuclei/survey/survey.h"
#include "nuclei/tiles/batch.h"
#include "runtime/message.h"

namespace cudaseg::nuclei
{
namespace
{
float
Brightest(const Colour & colour)
{
  return *std::max_element(colour.begin(), colour.end());
}

float
BrightestOf(const std::vector<Patch> & patches)
{
  float brightest = 0;
  for (const Patch & patch : patches)
  {
    for (const Colour & colour : patch)
    {
      brightest = std::max(brightest, Brightest(colour));
    }
  }
  return brightest;
}

float
Grey(const Colour & colour)
{
  return (colour[0] + colour[1] + colour[2]) / 3;
}

/** The share of a patch's colours that pass a test. */
template <typename TTest>
double
ShareOf(const Patch & patch, const TTest & test)
{
  return static_cast<double>(std::count_if(patch.begin(), patch.end(), test)) / static_cast<double>(patch.size());
}

/** Fills and saturated pixels have exactly the same value in each colour. */
bool
IsNeutral(const Colour & colour)
{
  return colour[0] == colour[1] && colour[1] == colour[2];
}

/** The brightest value of the specimen and its glass, which leaves out fills, glints and hot pixels. It is 0 for a grey
 * image. `grounds` has a colour of each even patch. */
float
BrightestOfSpecimen(const std::vector<Patch> & patches, const Patch & grounds)
{
  std::vector<float> values;
  for (const Patch & patch : patches)
  {
    for (const Colour & colour : patch)
    {
      values.insert(values.end(), IsNeutral(colour) ? 0 : 1, Brightest(colour));
    }
  }
  const float limit = 1.25F * Quantile(values, 0.98);
  float       brightest = 0;
  for (const float value : values)
  {
    brightest = std::max(brightest, value <= limit ? value : 0);
  }
  for (const Colour & colour : grounds)
  {
    brightest = std::max(brightest, IsNeutral(colour) ? 0 : Brightest(colour));
  }
  return brightest;
}

/** Every stain absorbs some of every colour, so the colours of tissue rise and fall together. The channels of
 * fluorescence show different things. Noise is unrelated too, but neighbours do not share it. */
bool
HasUnrelatedColours(const Patch & patch)
{
  const auto            count = static_cast<double>(patch.size());
  std::array<double, 3> mean{};
  for (const Colour & colour : patch)
  {
    mean = { mean[0] + colour[0] / count, mean[1] + colour[1] / count, mean[2] + colour[2] / count };
  }
  // Between a sample and itself, or its neighbour.
  const auto covariance = [&](int a, int b, size_t apart) {
    double sum = 0;
    for (size_t i = 0; i < patch.size(); ++i)
    {
      sum += (patch[i][a] - mean[a]) * (patch[i ^ apart][b] - mean[b]);
    }
    return sum / count;
  };
  const double leastVariance = std::pow(0.1 * (mean[0] + mean[1] + mean[2]) / 3, 2);
  const auto   showsThings = [&](int a) {
    return covariance(a, a, 1) > std::max(leastVariance, covariance(a, a, 0) / 2);
  };
  const auto areUnrelated = [&](int a, int b) {
    return showsThings(a) && showsThings(b) &&
           covariance(a, b, 1) < 0.2 * std::sqrt(covariance(a, a, 1) * covariance(b, b, 1));
  };
  return count > 100 && (areUnrelated(0, 1) || areUnrelated(0, 2) || areUnrelated(1, 2));
}

/** Bytes, and real numbers up to 1, use their whole range. Deeper colours often do not, and their white is then near
 * the brightest. */
float
WhiteFor(float brightest, bool areCounts)
{
  for (const float white : { areCounts ? 255.0F : 1.0F, 255.0F, 1023.0F, 4095.0F, 16383.0F, 32767.0F, 65535.0F })
  {
    if (white <= 255 ? brightest <= 1.1F * white : (brightest <= 1.01F * white && brightest >= 0.85F * white))
    {
      return white;
    }
  }
  return 1.02F * brightest;
}
} // namespace

bool
IsEven(const Patch & patch)
{
  const std::vector<float> greys = ListOf(patch, Grey);
  const float              high = Quantile(greys, 0.995);
  return high - Quantile(greys, 0.005) <= 0.06F * std::abs(high);
}

float
WhiteOf(const std::vector<Patch> & patches, const Patch & grounds, bool areCounts)
{
  const float specimen = BrightestOfSpecimen(patches, grounds);
  return WhiteFor(specimen > 0 ? specimen : std::max(BrightestOf(patches), BrightestOf({ grounds })), areCounts);
}

/** Fluorescence has an even floor with brighter things on it, and tissue a bright ground with darker things. Ink, folds
 * and fills cover only some patches, and are not held against a stain. */
void
CheckStain(std::vector<Patch> patches, Stain stain, float white, bool areCounts)
{
  // A white fill far above the other values would pass for something bright on a dark ground.
  const auto hasFill = [&](const Patch & patch) {
    return ShareOf(patch, [&](const Colour & c) { return IsNeutral(c) && c[0] > 1.25F * white; }) > 0;
  };
  if (!std::all_of(patches.begin(), patches.end(), hasFill))
  {
    patches.erase(std::remove_if(patches.begin(), patches.end(), hasFill), patches.end());
  }
  white = std::max(white, WhiteFor(BrightestOf(patches), areCounts)); // Sparse bright nuclei are no glints.

  std::vector<float> greys;
  for (const Patch & patch : patches)
  {
    for (const Colour & colour : patch)
    {
      greys.insert(greys.end(), Grey(colour) > 0 ? 1 : 0, Grey(colour));
    }
  }
  if (greys.empty())
  {
    return;
  }
  const float middle = Quantile(greys, 0.5);
  const float below = middle - Quantile(greys, 0.05);
  const float above = Quantile(greys, 0.995) - middle;
  const auto  dark = static_cast<size_t>(std::count_if(patches.begin(), patches.end(), [&](const Patch & patch) {
    return ShareOf(patch, [&](const Colour & c) { return Brightest(c) < 0.25F * white; }) > 0.3;
  }));
  if (stain == Stain::Fluorescence)
  {
    Require(white != 255 || 2 * dark > patches.size() || middle < 0.33F * white || below < 0.4F * above,
            "the image has a bright ground, as stained tissue has and fluorescence has not; choose the stain he or "
            "hdab, or else choose the channel that shows bright nuclei");
    return;
  }
  // A camera adds an offset to deeper values, so their floor may be at any height.
  const bool hasFloor = below < 0.12F * above && (middle < 1.2F * above || white > 255);
  const auto unrelated = static_cast<size_t>(std::count_if(patches.begin(), patches.end(), HasUnrelatedColours));
  Require(10 * dark <= 9 * patches.size() && !hasFloor && (middle > 0.4F * white || 4 * unrelated <= patches.size()),
          "the image has a dark ground, as fluorescence has and stained tissue has not; choose the stain fluorescence, "
          "and the channel that shows the nuclei");
  double stained = 0;
  double pink = 0;
  for (const Patch & patch : patches)
  {
    stained += ShareOf(patch, [&](const Colour & c) { return Density(c[1], white) > 0.25F; });
    pink += ShareOf(patch, [&](const Colour & c) {
      return Density(c[1], white) > 0.18F + (Density(c[0], white) + Density(c[2], white)) / 2 && c[0] > 1.15F * c[1];
    });
  }
  Require(stain != Stain::HDab || pink <= 0.5 * stained + 0.1,
          "most of the tissue is pink with eosin, which would be mistaken for DAB; choose the stain he");
}
} // namespace cudaseg::nuclei
