// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/gaussian/gaussian.h"
#include "watershed/run.h"
#include "reference.h"
#include "support/backends.h"
#include "support/reliefs.h"

#include <algorithm>

namespace cudaseg::test
{
using Labels = std::vector<uint64_t>;

/** Smoothed noise cut into a few levels: wide plateaus of every form, with and without exits. */
inline std::vector<uint8_t>
Terraces(const Shape & shape, uint32_t seed)
{
  Context                    context(On(Backend::Cpu));
  const std::vector<uint8_t> noise = Noise<uint8_t>(shape, 256, seed);
  std::vector<float>         smooth(noise.size());
  GaussianSmooth(context, noise.data(), smooth.data(), shape, { { 2, 2, 2 } });
  std::vector<uint8_t> levels(noise.size());
  std::transform(
    smooth.begin(), smooth.end(), levels.begin(), [](float value) { return static_cast<uint8_t>(value / 5); });
  return levels;
}

template <typename T>
std::vector<double>
Heights(const std::vector<T> & values)
{
  return { values.begin(), values.end() };
}

/** A landscape in a context's memory, in the given types. */
template <typename T = float, typename TLabel = uint32_t>
class Scene
{
public:
  Scene(const ContextOptions & where, const Landscape & land)
    : context(where)
    , m_Relief(context, std::vector<T>(land.relief.begin(), land.relief.end()))
    , m_Mask(context, land.mask)
    , m_Markers(context, std::vector<TLabel>(land.markers.begin(), land.markers.end()))
  {
    EmptyPool(); // The peak usage is then this run's.
    request.job = {
      land.shape, ElementType::Of<T>(), ElementType::Of<TLabel>(), !land.mask.empty(), !land.markers.empty()
    };
    request.options.fullyConnected = land.fullyConnected;
    request.options.slopeSpacing = land.spacing;
    request.pulledBytes = request.job.InputBytes();
  }

  WatershedInput
  From(int64_t slice) const
  {
    const int64_t skip = slice * Squeezed(request.job.shape).Slice();
    return { m_Relief.Data() + skip,
             request.job.hasMask ? m_Mask.Data() + skip : nullptr,
             ConstPixels(m_Markers.Data()) + skip };
  }

  void
  SetMarkers(const std::vector<uint64_t> & markers)
  {
    m_Markers = Buffer<TLabel>(context, std::vector<TLabel>(markers.begin(), markers.end()));
    run.ForgetMarkers();
  }

  SlabSource
  Source()
  {
    return { [this](int64_t first, int64_t) {
      ++slabsRead;
      return From(first);
    } };
  }

  /** In memory at depth 0, unless the request's budget is too small for that. */
  Labels
  Segment(int64_t depth, const Labelling & labelling = {})
  {
    run.Forget();
    request.slabDepth = depth;
    return Relabel(labelling);
  }

  /** With whatever the last run kept. */
  Labels
  Relabel(const Labelling & labelling)
  {
    request.labelling = labelling;
    run.Plan(context, request);
    std::vector<TLabel> labels(request.job.shape.Count());
    if (run.Streams())
    {
      count = run.SegmentInSlabs(context, Source());
      run.Write(context, 0, Squeezed(request.job.shape).nz, labels.data());
    }
    else
    {
      const Buffer<TLabel> output(context, request.job.shape.Count());
      count = run.Segment(context, From(0), output.Data());
      labels = ToVector(context, output);
    }
    return { labels.begin(), labels.end() };
  }

  Context          context;
  WatershedRequest request;
  WatershedRun     run;
  LabelCount       count;
  int              slabsRead = 0;

private:
  Buffer<T>       m_Relief;
  Buffer<uint8_t> m_Mask;
  Buffer<TLabel>  m_Markers;
};
} // namespace cudaseg::test
