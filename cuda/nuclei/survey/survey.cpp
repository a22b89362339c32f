// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/survey.h"

#include "nuclei/map/resampling.h"
#include "nuclei/survey/colours.h"
#include "nuclei/tiles/batch.h"

#include <numeric>
#include <utility>

namespace cudaseg::nuclei
{
namespace
{
struct Samples
{
  std::vector<Patch> patches;
  bool               areCounts = false;
};

/** Two of every 13 pixels of each box, if both are present. All the boxes come back from a device in one copy. */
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
    for (int64_t i = 0; i < count; i += 13)
    {
      const int64_t next = std::min(i + 1, count - 1);
      if (static_cast<Presence>(std::max(presence[i], presence[next])) != Presence::Few)
      {
        patch.push_back({ red[i], red[count + i], red[2 * count + i] });
        patch.push_back({ red[next], red[count + next], red[2 * count + next] });
      }
    }
    red += 4 * count;
  }
  return samples;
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
  constexpr int64_t Side = 64;
  constexpr size_t  Enough = 16;
  // A small biopsy on a large slide must be found too. More are read only while all have been absent or black.
  const auto         mostEven = std::max<size_t>(256, grid.Whole().Count() / (Side * Side) / 16);
  std::vector<Patch> patches;
  Patch              grounds;
  bool               isLit = false;
  bool               areCounts = false;
  std::vector<Box>   boxes;
  const auto         sampleBoxes = [&] {
    Samples samples = Sample(context, source, grid, std::exchange(boxes, {}));
    areCounts = samples.areCounts;
    for (Patch & patch : samples.patches)
    {
      if (IsEven(patch))
      {
        grounds.push_back(patch.empty() ? Colour{} : patch.front());
        isLit = isLit || grounds.back() != Colour{};
      }
      else
      {
        patches.push_back(std::move(patch));
        isLit = true;
      }
    }
    return patches.size() < Enough && (grounds.size() < mostEven || !isLit);
  };
  // Boxes are gathered until the last of them is one that could end the survey, so none is read in vain.
  ForEachPatch(context, source, grid, Side, [&](const Box & box) {
    boxes.push_back(box);
    return (patches.size() + boxes.size() < Enough && grounds.size() + boxes.size() < mostEven) || sampleBoxes();
  });
  if (!boxes.empty())
  {
    sampleBoxes();
  }
  const float white = WhiteOf(patches, grounds, areCounts);
  if (!source.hasProbability)
  {
    CheckStain(std::move(patches), stain, white, areCounts);
  }
  return white;
}
} // namespace cudaseg::nuclei
