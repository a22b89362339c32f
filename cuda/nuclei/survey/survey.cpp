// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/survey.h"

#include "nuclei/map/resampling.h"
#include "nuclei/map/stains.h"
#include "nuclei/tiles/batch.h"
#include "runtime/message.h"

#include <numeric>
#include <utility>

namespace cudaseg::nuclei
{
namespace
{
using Colour = std::array<float, 3>;
using Patch = std::vector<Colour>;

struct Samples
{
  std::vector<Patch> patches;
  bool               areCounts = false;
};

/** Every seventh pixel of each box, if it is present. All the boxes come back from a device in one copy. */
Samples
Sample(Context & context, const NucleusSource & source, const Grid & grid, const std::vector<Box> & boxes)
{
  // A box has its planes of red, green and blue, and then room for a fourth that holds the presence.
  const TileArrays<float> planes(context, ListOf(boxes, [](const Box & box) { return 4 * box.Count(); }));
  Samples                 samples;
  for (size_t i = 0; i < boxes.size(); ++i)
  {
    const auto plane = [&](int index) { return planes.Of(i) + index * boxes[i].Count(); };
    samples.areCounts = ReadAndResample(
      context,
      source,
      { grid, boxes[i], plane(0), plane(1), plane(2), nullptr, reinterpret_cast<Presence *>(plane(3)) });
  }
  std::vector<float> copy(context.OnDevice() ? planes.All().Count() : 0);
  context.CopyOut(copy.data(), planes.All().Data(), copy.size() * sizeof(float));
  const float * red = context.OnDevice() ? copy.data() : planes.All().Data();
  for (const Box & box : boxes)
  {
    const int64_t count = box.Count();
    const auto *  presence = reinterpret_cast<const uint8_t *>(red + 3 * count);
    Patch &       patch = samples.patches.emplace_back();
    for (int64_t i = 0; i < count; i += 7)
    {
      if (static_cast<Presence>(presence[i]) != Presence::Few)
      {
        patch.push_back({ red[i], red[count + i], red[2 * count + i] });
      }
    }
    red += 4 * count;
  }
  return samples;
}

float
Brightest(const Colour & colour)
{
  return *std::max_element(colour.begin(), colour.end());
}

/** The share of a patch's colours that pass a test. */
template <typename TTest>
double
ShareOf(const Patch & patch, const TTest & test)
{
  return static_cast<double>(std::count_if(patch.begin(), patch.end(), test)) / static_cast<double>(patch.size());
}

/** Bytes, and real numbers up to 1, use their whole range. Deeper colours often do not, and their white is then near
 * the brightest. */
float
WhiteOf(float brightest, bool areCounts)
{
  for (const float white : { areCounts ? 255.0F : 1.0F, 255.0F, 1023.0F, 4095.0F, 16383.0F, 32767.0F, 65535.0F })
  {
    if (brightest <= 1.1F * white && (white <= 255 || brightest >= 0.85F * white))
    {
      return white;
    }
  }
  return 1.02F * brightest;
}

/** Fluorescence has an even floor with brighter things on it, and tissue a bright ground with darker things. Ink, folds
 * and fills cover only some patches, and are not held against a stain. */
void
CheckStain(const std::vector<Patch> & patches, Stain stain, float white)
{
  std::vector<float> greys;
  for (const Patch & patch : patches)
  {
    for (const auto & [red, green, blue] : patch)
    {
      greys.insert(greys.end(), red + green + blue > 0 ? 1 : 0, (red + green + blue) / 3);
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
  Require(10 * dark <= 9 * patches.size() && !hasFloor,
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
} // namespace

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

void
ForEachPatch(Context &                                context,
             const NucleusSource &                    source,
             const Grid &                             grid,
             int64_t                                  side,
             const std::function<bool(const Box &)> & visit)
{
  const Box     whole = grid.Whole();
  const int64_t columns = DivideUp(whole.width, side);
  const int64_t count = columns * DivideUp(whole.height, side);
  // A step near the golden section visits each patch once, and spreads any first few of them evenly.
  auto stride = static_cast<int64_t>(0.6180339887 * static_cast<double>(count));
  while (std::gcd(stride, count) != 1)
  {
    ++stride;
  }
  for (int64_t i = 0, index = 0; i < count; ++i, index = (index + stride) % count)
  {
    const Box patch = Box{ index % columns * side, index / columns * side, side, side }.Within(whole);
    context.Tick();
    if (!(source.isEmpty && source.isEmpty(grid.SourceOf(patch))) && !visit(patch))
    {
      return;
    }
  }
}

float
SurveyColours(Context & context, const NucleusSource & source, Stain stain, const Grid & grid)
{
  constexpr size_t   Enough = 16;
  constexpr size_t   MostFlat = 256; // More are read only while all have been absent or black.
  std::vector<Patch> patches;
  float              brightest = 0;
  bool               areCounts = false;
  size_t             flat = 0;
  std::vector<Box>   boxes;
  const auto         sampleBoxes = [&] {
    Samples samples = Sample(context, source, grid, std::exchange(boxes, {}));
    areCounts = samples.areCounts;
    bool goesOn = true;
    for (Patch & patch : samples.patches)
    {
      for (const Colour & colour : patch)
      {
        brightest = std::max(brightest, Brightest(colour));
      }
      // Glass and fills tell nothing of the stain.
      if (std::adjacent_find(patch.begin(), patch.end(), std::not_equal_to()) != patch.end())
      {
        patches.push_back(std::move(patch));
        goesOn = patches.size() < Enough;
      }
      else
      {
        goesOn = ++flat < MostFlat || brightest == 0;
      }
    }
    return goesOn;
  };
  // Boxes are gathered until the last of them is one that could end the survey, so none is read in vain.
  ForEachPatch(context, source, grid, 64, [&](const Box & box) {
    boxes.push_back(box);
    return (patches.size() + boxes.size() < Enough && flat + boxes.size() < MostFlat) || sampleBoxes();
  });
  if (!boxes.empty())
  {
    sampleBoxes();
  }
  const float white = WhiteOf(brightest, areCounts);
  if (!source.hasProbability)
  {
    CheckStain(patches, stain, white);
  }
  return white;
}
} // namespace cudaseg::nuclei
