// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/ray_tracing.h"
#include "support/backends.h"
#include "support/scenes.h"

#include <map>

namespace cudaseg::test
{
using Labels = std::vector<uint32_t>;

/** A frame in a context's memory, and a tracer. */
class Shot
{
public:
  Shot(const ContextOptions & where, const Shape & size)
    : context(where)
    , shape(size)
  {}

  template <typename T>
  Shot(const ContextOptions & where, const Patches<T> & patches)
    : Shot(where, patches.shape)
  {
    frame.values = Keep(patches.pixels);
    frame.bands = patches.bands;
    frame.isColour = patches.bands == 3;
  }

  template <typename T>
  const T *
  Keep(const std::vector<T> & values)
  {
    char * data = m_Arrays.emplace_back(context, values.size() * sizeof(T)).Data();
    context.CopyIn(data, values.data(), values.size() * sizeof(T));
    return reinterpret_cast<const T *>(data);
  }

  template <typename TLabel = uint32_t>
  std::vector<TLabel>
  Run(const RayOptions & options = {})
  {
    const Buffer<TLabel> labels(context, shape.Count());
    result = tracer.Segment(context, frame, shape, options, labels.Data());
    return ToVector(context, labels);
  }

  Context   context;
  Shape     shape;
  RayFrame  frame;
  RayTracer tracer;
  RayResult result;

private:
  std::vector<Buffer<char>> m_Arrays;
};

inline RayOptions
Seeing(Camera camera, double unitsPerMetre)
{
  RayOptions options;
  options.camera = camera;
  options.camera.unitsPerMetre = unitsPerMetre;
  return options;
}

/** The least, over the true regions, of the best intersection over union with a found one. Label 0 is left out. */
inline double
WorstMatch(const Labels & truth, const Labels & found)
{
  std::map<std::pair<uint32_t, uint32_t>, double> shared;
  std::map<uint32_t, double>                      inTruth;
  std::map<uint32_t, double>                      inFound;
  std::map<uint32_t, double>                      best;
  for (size_t i = 0; i < truth.size(); ++i)
  {
    if (found[i] != 0)
    {
      ++shared[{ truth[i], found[i] }];
      ++inTruth[truth[i]];
      ++inFound[found[i]];
    }
  }
  for (const auto & [pair, count] : shared)
  {
    best[pair.first] = std::max(best[pair.first], count / (inTruth[pair.first] + inFound[pair.second] - count));
  }
  double worst = best.empty() ? 0 : 1;
  for (const auto & [label, match] : best)
  {
    worst = std::min(worst, match);
  }
  return worst;
}

template <typename TVisit>
void
ForNeighbours(const Shape & shape, int64_t index, const TVisit & visit)
{
  const Voxel at = VoxelAt(shape, index);
  for (const auto & [position, size, stride] :
       { std::array{ at.x, shape.nx, int64_t{ 1 } }, { at.y, shape.ny, shape.nx }, { at.z, shape.nz, shape.Slice() } })
  {
    for (const int way : { -1, 1 })
    {
      if (position + way >= 0 && position + way < size)
      {
        visit(index + way * stride);
      }
    }
  }
}

/** By flooding: labels are 0 just where the mask is, connected, in raster order, and not small if they have a
 * neighbour. An empty mask has no zeros. */
inline testing::AssertionResult
IsComplete(const Labels &               labels,
           const Shape &                shape,
           const std::vector<uint8_t> & mask,
           uint64_t                     count,
           size_t                       minimumSize)
{
  std::vector<bool> isSeen(labels.size());
  uint64_t          next = 1;
  for (int64_t start = 0; start < shape.Count(); ++start)
  {
    if ((labels[start] != 0) != (mask.empty() || mask[start] != 0))
    {
      return testing::AssertionFailure() << "pixel " << start << " has the label " << labels[start];
    }
    if (labels[start] == 0 || isSeen[start])
    {
      continue;
    }
    if (labels[start] != next++)
    {
      return testing::AssertionFailure() << "label " << labels[start] << " is out of order, or in pieces";
    }
    std::vector<int64_t> members{ start };
    bool                 hasNeighbour = false;
    isSeen[start] = true;
    for (size_t i = 0; i < members.size(); ++i)
    {
      ForNeighbours(shape, members[i], [&](int64_t other) {
        hasNeighbour = hasNeighbour || (labels[other] != 0 && labels[other] != labels[start]);
        if (labels[other] == labels[start] && !isSeen[other])
        {
          isSeen[other] = true;
          members.push_back(other);
        }
      });
    }
    if (hasNeighbour && members.size() < minimumSize)
    {
      return testing::AssertionFailure() << "label " << labels[start] << " has " << members.size() << " pixels";
    }
  }
  return next - 1 == count ? testing::AssertionSuccess() : testing::AssertionFailure() << next - 1 << ", not " << count;
}
} // namespace cudaseg::test
