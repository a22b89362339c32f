// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/features/flux.h"
#include "ray_tracing/phases.h"
#include "ray_tracing/superpixels/traits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ray_tracing/features/pixels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The rules for single pixels, which the compiler vectorises for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace cudaseg::ray_tracing::HWY_NAMESPACE
{
/** An executor for rules that do not read what they write for another pixel. */
struct Vectors
{
  Context & context;
};

template <typename TRule>
HWY_FLATTEN void
RunRows(const Grid grid, const TRule rule, int64_t begin, int64_t end)
{
  for (int64_t row = begin; row < end; ++row)
  {
    const int64_t source = row * grid.nx;
    const int32_t start = grid.RowStart(static_cast<int32_t>(row));
#ifndef __clang__
#  pragma GCC ivdep
#endif
    for (int32_t x = 0; x < grid.nx; ++x)
    {
      rule(source + x, start + x);
    }
  }
}

template <typename TRule>
void
ForEachVoxel(Vectors vectors, const char * /* name */, const Grid & grid, const TRule & rule)
{
  ParallelRanges(vectors.context, grid.Rows(), DivideUp(1 << 15, grid.nx), [&](int64_t begin, int64_t end) {
    RunRows(grid, rule, begin, end);
  });
}

/** The flux of a row of a 2D picture. If there is no hole in it or beside it, only its two ends need to test for one.
 */
template <int TChannels>
HWY_FLATTEN void
AddFluxInRow(const AddFlux<TChannels, false> rule, int32_t row)
{
  const Grid &    grid = rule.picture.grid;
  const int32_t   start = grid.RowStart(row);
  const int32_t   last = start + grid.nx - 1;
  const int16_t * features = rule.picture.Channel(rule.first);
  int16_t         least = 0;
  for (int32_t at = start; at <= last; ++at)
  {
    least = Min(Min(least, features[at]), Min(features[at - grid.pitch], features[at + grid.pitch]));
  }
  if (least == MissingFeature)
  {
    RunRows(grid, rule, row, row + 1);
    return;
  }
  // The ends are first done with the rest, which keeps the vectors aligned, and then again from their old flux.
  const std::pair<int32_t, uint16_t> ends[] = { { start, rule.picture.flux[start] },
                                                { last, rule.picture.flux[last] } };
  const auto add = [&](int64_t, int32_t at)
                     HWY_ATTR { rule.template Add<false>(at, features + at, grid.size, grid.pitch); };
  RunRows(grid, add, row, row + 1);
  for (const auto & [at, flux] : ends)
  {
    rule.picture.flux[at] = flux;
    rule(0, at);
  }
}

template <int TChannels>
void
ForEachVoxel(Vectors vectors, const char * /* name */, const Grid & grid, const AddFlux<TChannels, false> & rule)
{
  ParallelRanges(vectors.context, grid.ny, DivideUp(1 << 15, grid.nx), [&](int64_t begin, int64_t end) {
    for (auto row = static_cast<int32_t>(begin); row < end; ++row)
    {
      AddFluxInRow(rule, row);
    }
  });
}

void
Make(Context & context, const RayFrame & frame, const Scaling & scaling, const Picture & picture, float * lines)
{
  MakePictureOn(Vectors{ context }, frame, scaling, picture, lines);
}

void
Describe(Context & context, const Clusters & all, float noise, float focalLength)
{
  MakeTraitsOn(Vectors{ context }, all, noise, focalLength);
}

/** In three loops, since the lookups are faster one at a time, and the rest in vectors. */
template <typename T>
HWY_FLATTEN void
PaintRow(const PaintNet<T> rule, int32_t row)
{
  constexpr int32_t Batch = 256;
  const Grid &      grid = rule.picture.grid;
  for (int32_t x = 0; x < grid.nx; x += Batch)
  {
    T *              labels = rule.labels + int64_t{ row } * grid.nx + x;
    const int32_t    count = Min(Batch, grid.nx - x);
    uint32_t         owners[Batch]; // They are copied, because the labels may replace them.
    uint32_t         numbers[Batch];
    const uint32_t * from = rule.picture.owners + grid.RowStart(row) + x;
    for (int32_t i = 0; i < count; ++i)
    {
      owners[i] = from[i];
      numbers[i] = rule.IndexOf(owners[i]);
    }
    CUDASEG_SCALAR
    for (int32_t i = 0; i < count; ++i)
    {
      numbers[i] = rule.numbers[numbers[i]];
    }
    for (int32_t i = 0; i < count; ++i)
    {
      labels[i] = rule.LabelOf(owners[i], numbers[i]);
    }
  }
}

void
PaintSparse(Context & context, const Picture & picture, const uint32_t * numbers, uint64_t unvisited, Pixels labels)
{
  labels.Visit(LabelTypes{}, [&](auto * typed) {
    using T = Pointee<decltype(typed)>;
    ParallelRanges(context, picture.grid.Rows(), DivideUp(1 << 15, picture.grid.nx), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
      {
        PaintRow(PaintNet<T>{ picture, numbers, static_cast<T>(unvisited), typed }, static_cast<int32_t>(row));
      }
    });
  });
}
} // namespace cudaseg::ray_tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::ray_tracing
{
HWY_EXPORT(Make);
HWY_EXPORT(Describe);
HWY_EXPORT(PaintSparse);

void
MakePicture(Cpu cpu, const RayFrame & frame, const Scaling & scaling, const Picture & picture, float * lines)
{
  HWY_DYNAMIC_DISPATCH(Make)(cpu.context, frame, scaling, picture, lines);
}

void
MakeTraits(Cpu cpu, const Clusters & all, float noise, float focalLength)
{
  HWY_DYNAMIC_DISPATCH(Describe)(cpu.context, all, noise, focalLength);
}

void
Paint(Cpu cpu, const Picture & picture, const uint32_t * numbers, uint64_t unvisited, Pixels labels)
{
  HWY_DYNAMIC_DISPATCH(PaintSparse)(cpu.context, picture, numbers, unvisited, labels);
}
} // namespace cudaseg::ray_tracing
#endif
