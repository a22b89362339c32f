// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/large_nuclei.h"

#include "nuclei/network/network.h"
#include "nuclei/process/detection.h"
#include "nuclei/survey/survey.h"
#include "nuclei/tiles/overlaps.h"
#include "nuclei/tiles/seams.h"

namespace cudaseg::nuclei
{
namespace
{
constexpr float SureScore = 0.4F;

/** A box of a grid that has been searched at one scale. */
struct Trial
{
  Trial(Context & context, const NucleusSource & source, const Grid & grid, const Box & part)
    : box(part)
    , brightness(part.Count())
  {
    std::vector<Planes> batch;
    const Planes &      planes = batch.emplace_back(context, source, Stain::Fluorescence, grid, box);
    context.CopyOut(brightness.data(), planes.first.Data(), planes.first.Bytes());
    found = Detect(context, batch, { Stain::Fluorescence, grid, 0, ModelFor({ Stain::Fluorescence }), 0 }).front();
  }

  /** The brightness along an outline that is scaled about its centre, where that is in the box. */
  std::vector<float>
  Ring(const Record & record, float scale) const
  {
    std::vector<float> values;
    for (int k = 0; k < Directions; ++k)
    {
      const Offset corner = record.Corner(k);
      const Box    pixel{ (record.x + std::llround(scale * corner.x)) >> StepBits,
                          (record.y + std::llround(scale * corner.y)) >> StepBits,
                          1,
                          1 };
      if (pixel.Within(box).Count() > 0)
      {
        values.push_back(brightness[(pixel.y - box.y) * box.width + pixel.x - box.x]);
      }
    }
    return values;
  }

  /** Whether the brightness falls at the outline, and not all the way from the centre as shading does. That
   * spans the field, and a smaller nucleus may be blurred. */
  bool
  HasEdge(const Record & record) const
  {
    const auto level = [&](float scale) { return Quantile(Ring(record, scale), 0.4); };
    const bool spansField = 4 * record.mean > std::min(box.width, box.height) * Steps;
    return Ring(record, 1.3F).size() >= Directions / 3 &&
           level(0.85F) - level(1.15F) > (spansField ? 0.5F : 0.25F) * (level(0.3F) - level(1.3F));
  }

  Box                 box;
  std::vector<float>  brightness;
  std::vector<Record> found;
};

/** Whether the image's own pixels show ordinary nuclei in or around what a coarse trial takes for large ones. Spots of
 * chromatin do not count: they are few, and lie on the brightness of their nucleus. */
bool
HasOrdinaryNuclei(Context &             context,
                  const NucleusSource & source,
                  const Grid &          own,
                  const Trial &         coarse,
                  int                   factor,
                  const Record &        best)
{
  const auto isIn = [&](const Record & small, const Record & large, double share) {
    const int64_t dx = small.x / factor - large.x;
    const int64_t dy = small.y / factor - large.y;
    return std::sqrt(static_cast<double>(dx * dx + dy * dy)) < share * large.mean;
  };
  const auto around = [&](int64_t reach) {
    const Box box = Box{ best.x * factor / Steps, best.y * factor / Steps, 0, 0 }.Grown(reach).Within(own.Whole());
    return box.With({ box.x / CoarsestPixel * CoarsestPixel, box.y / CoarsestPixel * CoarsestPixel, 1, 1 });
  };
  const Trial inside(context, source, own, around(std::min(best.mean * factor / Steps / 2, 128)));
  double      covered = 0;
  for (const Record & record : inside.found)
  {
    covered += AreaOf(record) / (Steps * Steps) / static_cast<double>(inside.box.Count());
  }
  const float   middle = (Quantile(coarse.Ring(best, 0.6F), 0.5) + Quantile(coarse.Ring(best, 1.2F), 0.4)) / 2;
  constexpr int MostSpots = 15;
  const auto    isSure = [](const Record & record) { return record.score > SureScore; };
  if (std::count_if(inside.found.begin(), inside.found.end(), isSure) > MostSpots || covered > 0.3 ||
      (covered > 0.03 && Quantile(inside.brightness, 0.15) < middle))
  {
    return true;
  }
  const Trial nearby(context, source, own, around(TileSize / 2));
  const auto  outside = std::count_if(nearby.found.begin(), nearby.found.end(), [&](const Record & small) {
    return isSure(small) &&
           IsCentredIn(
             small,
             { coarse.box.x * factor, coarse.box.y * factor, coarse.box.width * factor, coarse.box.height * factor }) &&
           std::none_of(coarse.found.begin(), coarse.found.end(), [&](const Record & large) {
             return large.mean > best.mean / 2 && isIn(small, large, 1.3);
           });
  });
  return outside > 2 * std::count_if(coarse.found.begin(), coarse.found.end(), [&](const Record & large) {
                     return large.mean > best.mean / 2;
                   });
}
} // namespace

int
CoarseningFor(Context & context, const NucleusSource & source, const ValueAxis & values)
{
  constexpr int LargestServed = 56 * Steps; // The mean radius up to which the scales of the search are sure.
  constexpr int Patches = 4;
  const auto    gridAt = [&](int factor) {
    return Grid{ Axis::For(source.width, factor), Axis::For(source.height, factor), values };
  };
  int  chosen = 1;
  bool isRefuted = false;
  for (int coarsening = 2; coarsening <= MostCoarsening && !isRefuted; coarsening *= 2)
  {
    const int factor = coarsening << (Scales - 1);
    int       patches = 0;
    ForEachPatch(context, source, gridAt(factor), 128, [&](const Box & patch) {
      const Trial    coarse(context, source, gridAt(factor), patch);
      const Record * best = nullptr;
      for (const Record & record : coarse.found)
      {
        if (record.mean > std::max(LargestServed / factor, 5 * Steps) &&
            record.score > (best != nullptr ? best->score : SureScore) && coarse.HasEdge(record))
        {
          best = &record;
        }
      }
      if (best != nullptr)
      {
        isRefuted = HasOrdinaryNuclei(context, source, gridAt(1), coarse, factor, *best);
        chosen = isRefuted ? chosen : coarsening;
      }
      return best == nullptr && ++patches < Patches;
    });
  }
  return chosen;
}
} // namespace cudaseg::nuclei
