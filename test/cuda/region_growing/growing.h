// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/streaming/streamed.h"
#include "reference.h"
#include "support/backends.h"
#include "support/reliefs.h"

namespace cudaseg::test
{
using Labels = std::vector<uint64_t>;

struct Grown
{
  std::vector<Labels>       labels;
  std::vector<SegmentTable> tables;
  int                       stripRounds = -1;
};

/** In memory, or with a budget in strips. */
template <typename T = float, typename TLabel = uint32_t>
Grown
Grow(const ContextOptions & where, const Picture & picture, const GrowingOptions & options, uint64_t budget = 0)
{
  EmptyPool(); // The peak usage is then this run's.
  Context                context(where);
  const Buffer<T>        pixels(context, std::vector<T>(picture.values.begin(), picture.values.end()));
  const Buffer<uint8_t>  mask(context, picture.mask);
  const Buffer<uint32_t> segments(context, picture.segments);
  const Buffer<uint32_t> zones(context, picture.zones);
  const Shape            shape = Squeezed(picture.shape);
  const auto             from = [&](int64_t slice, int64_t) {
    const auto at = [&](const auto & buffer) {
      return buffer.Count() == 0 ? nullptr : buffer.Data() + slice * shape.Slice();
    };
    return GrowingInput{
      pixels.Data() + slice * shape.Slice() * picture.bands, picture.bands, at(mask), at(segments), at(zones)
    };
  };

  Grown               grown;
  const size_t        scales = options.scales.size();
  std::vector<TLabel> labels(scales * shape.Count());
  if (budget == 0)
  {
    const Buffer<TLabel> outputs(context, labels.size());
    std::vector<Pixels>  each;
    each.reserve(scales);
    for (size_t scale = 0; scale < scales; ++scale)
    {
      each.emplace_back(outputs.Data() + scale * shape.Count());
    }
    grown.tables = GrowRegions(context, from(0, shape.nz), picture.shape, options, each);
    labels = ToVector(context, outputs);
  }
  else
  {
    const GrowingJob job{ picture.shape,    ElementType::Of<T>(), picture.bands,
                          mask.Count() > 0, segments.Count() > 0, zones.Count() > 0 };
    StreamedSegments streamed(context, { from }, job, options, budget);
    for (size_t scale = 0; scale < scales; ++scale)
    {
      streamed.Write(2, scale, 0, shape.nz, labels.data() + scale * shape.Count());
    }
    grown.tables = streamed.Tables();
    grown.stripRounds = streamed.StripRounds();
  }
  for (size_t scale = 0; scale < scales; ++scale)
  {
    const Labels & added =
      grown.labels.emplace_back(labels.begin() + scale * shape.Count(), labels.begin() + (scale + 1) * shape.Count());
    EXPECT_EQ(grown.tables[scale].Count(), *std::max_element(added.begin(), added.end()));
  }
  return grown;
}

/** Fields of about `side` pixels a side, each with values of its own below 200, and noise below `noise`. */
inline Picture
Fields(const Shape & shape, int bands, int64_t side, uint32_t noise, uint32_t seed)
{
  Picture                   picture{ Noise<double>({ shape.Count() * bands }, noise, seed), shape, bands };
  const std::vector<double> tones = Noise<double>({ 997 }, 200, seed + 1);
  for (size_t k = 0; k < picture.values.size(); ++k)
  {
    const Voxel at = VoxelAt(shape, static_cast<int64_t>(k) / bands);
    picture.values[k] +=
      tones[((at.x + at.y / 3) / side * 31 + at.y / side * 57 + at.z / side * 101 + k % bands * 7) % 997];
  }
  return picture;
}
} // namespace cudaseg::test
