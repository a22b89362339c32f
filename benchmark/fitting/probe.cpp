// SPDX-License-Identifier: Apache-2.0

// What fit.py needs of the engine's insides, with C linkage.
#include "nuclei/painting/nucleus_polygon.h"
#include "nuclei/process/process.h"
#include "nuclei/survey/scale.h"
#include "nuclei/tiles/tiles.h"

#include <map>

namespace
{
using namespace cudaseg;
using namespace cudaseg::nuclei;

/** As fit.py declares it. */
struct Picture
{
  const uint8_t *  pixels;
  const float *    probability;
  const uint16_t * truth;
  const float *    weights;
  int64_t          width;
  int64_t          height;
  int64_t          bands;
  double           pixelSize;
};

struct Scene
{
  explicit Scene(const Picture & given)
    : picture(given)
  {
    source.read = [this](const Box & box) {
      pixels.clear();
      probability.clear();
      for (int64_t y = box.y; y < box.Bottom(); ++y)
      {
        const int64_t at = y * picture.width + box.x;
        pixels.insert(
          pixels.end(), picture.pixels + at * picture.bands, picture.pixels + (at + box.width) * picture.bands);
        if (source.hasProbability)
        {
          probability.insert(probability.end(), picture.probability + at, picture.probability + at + box.width);
        }
      }
      return NucleusPixels{ pixels.data(), nullptr, probability.data() };
    };
    setting = ChooseSetting(context, source, options);
    std::copy_n(picture.weights, FeatureCount, setting.model.energy.weights);
  }

  Picture              picture;
  Context              context{ { Backend::Cpu, 0, -1, {}, nullptr } };
  NucleusSource        source{ picture.width, picture.height, picture.bands, false, picture.probability != nullptr };
  NucleusOptions       options{ picture.bands == 3 ? Stain::HE : Stain::Fluorescence,
                                NucleusEnergy::Combined,
                                { picture.pixelSize, picture.pixelSize } };
  Setting              setting{};
  std::vector<uint8_t> pixels;
  std::vector<float>   probability;
};

/** The best intersection over union of an ellipse with a true nucleus. */
float
Agreement(const Scene & scene, const std::vector<int> & areas, const Ellipse & e)
{
  constexpr int32_t Corner = MapMargin * Steps - Steps / 2;
  Record            record{ e.x - Corner,
                            e.y - Corner,
                            static_cast<int16_t>(e.mean),
                            static_cast<int16_t>(e.stretch),
                            static_cast<int16_t>(e.shear),
                            0,
                            0,
                            0,
                            0,
                            0,
                            {} };
  std::fill_n(record.outline, Directions, Record::OnEllipse);
  const NucleusPolygon polygon = PolygonOf(record, scene.setting.grid);
  const Box            box = polygon.box.Within(scene.source.Whole());
  std::map<int, int>   shared;
  int                  area = 0;
  for (int64_t y = box.y; y < box.Bottom(); ++y)
  {
    for (int64_t x = box.x; x < box.Right(); ++x)
    {
      if (polygon.Covers(x, y))
      {
        ++area;
        ++shared[scene.picture.truth[y * scene.picture.width + x]];
      }
    }
  }
  float best = 0;
  for (const auto & [label, count] : shared)
  {
    best =
      label != 0 ? std::max(best, static_cast<float>(count) / static_cast<float>(area + areas[label] - count)) : best;
  }
  return best;
}
} // namespace

extern "C" {
int
CountFeatures()
{
  return FeatureCount;
}

/** Anneals on a whole picture. For a share of the ellipses that are rated on the way, writes a row with the features
 * and then the agreement with the truth. Returns how many rows there are, which is at most `room`. */
int
Sample(const Picture * picture, float * rows, int room, int seed)
{
  Scene scene(*picture);
  scene.setting.seed = seed;
  // The size of fluorescent nuclei is only estimated, so the weights must bear with an error.
  if (Grid & grid = scene.setting.grid; scene.options.stain == Stain::Fluorescence)
  {
    constexpr double Errors[] = { 1, 0.75, 1.3 };
    grid = { Axis::For(grid.x.size, grid.x.Ratio() * Errors[seed % 3]),
             Axis::For(grid.y.size, grid.y.Ratio() * Errors[seed % 3]),
             grid.values };
  }
  std::vector<int> areas(1 << 16);
  std::for_each_n(picture->truth, picture->width * picture->height, [&](uint16_t label) { ++areas[label]; });
  const Planes planes(scene.context, scene.source, scene.options.stain, scene.setting.grid, scene.setting.grid.Whole());
  const Field<Cpu> field({ scene.context }, planes, scene.setting);
  Process<Cpu>     process({ scene.context }, field.GetMap(), planes.box, scene.setting);
  int              count = 0;
  process.Anneal([&] {
    for (int64_t i = 0; i < process.Count() && count < room; ++i)
    {
      const Candidate & candidate = process.Candidates()[i];
      if ((candidate.id + process.GetRound().iteration) % 6 == 0)
      {
        const Features features = FeaturesOf(SumRays(field.GetMap(), candidate.ellipse), candidate.ellipse);
        *std::copy_n(features.of, FeatureCount, rows + count++ * (FeatureCount + 1)) =
          Agreement(scene, areas, candidate.ellipse);
      }
    }
    process.ApplyDeathsInParallel();
  });
  return count;
}

int
Label(const Picture * picture, uint16_t * labels)
{
  Scene        scene(*picture);
  const Nuclei found(SearchTiles(scene.context, scene.source, scene.setting, {}), {});
  found.Paint(scene.context, scene.source, scene.source.Whole(), labels);
  return static_cast<int>(found.Count());
}
}
