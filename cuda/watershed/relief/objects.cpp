// SPDX-License-Identifier: Apache-2.0
#include "watershed/relief/objects.h"

#include "cudaseg/filters/distance/distance.h"
#include "cudaseg/filters/threshold/threshold.h"
#include "cudaseg/runtime/parallel.h"
#include "cudaseg/runtime/transfer.h"
#include "runtime/message.h"
#include "segmenter/input/input_reader.h"
#include "watershed/relief/holes.h"
#include "watershed/relief/operations.h"
#include "watershed/streaming/stored_volume.h"

#include <cmath>

namespace cudaseg::watershed
{
namespace
{
/** The components of a slab are numbered in 32 bits. */
constexpr int64_t MostSlabVoxels = (int64_t{ 1 } << 31) - 1;

/** For each voxel of a strip of columns: its distance, a copy of that, and the bounds of the search. */
constexpr uint64_t StripBytes = 12;
constexpr int64_t  LeastStripColumns = 16;

/** For a voxel of a streamed slab, beside ObjectBytes: two distances, or the graph of the background. */
constexpr uint64_t StreamingBytes = 10;

/** Nearly all neighbours within the objects of a mask or of a label image are equal, and something is no object. */
void
RequireMask(const Recipe & recipe, const MaskCounts & counts, bool isWholeImage)
{
  constexpr uint64_t FewPairs = 16;
  constexpr uint64_t MostPairsPerDifference = 5;
  Require(counts.differing < FewPairs ||
            (counts.differing * MostPairsPerDifference <= counts.pairs && (counts.unset > 0 || !isWholeImage)),
          recipe.imageName,
          " has grey values, but ",
          Spell("split_objects", recipe.spelling),
          " needs a mask or labels; say where the objects are with ",
          Spell("threshold", recipe.spelling),
          ", which takes otsu, local or a value, such as 0 for all that is above 0");
}

bool
IsAutomatic(const Recipe & recipe)
{
  return recipe.threshold && recipe.threshold->method != Threshold::Method::Value;
}

/** Writes the MaskValues of some slices. Without a threshold in the recipe, it adds to the counts. */
void
MarkObjects(Context &              context,
            const Recipe &         recipe,
            const PreparedPixels & pixels,
            int64_t                slices,
            double                 threshold,
            uint8_t *              mask,
            MaskCounts &           counts)
{
  const auto  operations = ReliefOperations::For(context);
  const Shape shape{ Squeezed(recipe.shape).nx, Squeezed(recipe.shape).ny, slices };
  if (recipe.threshold)
  {
    MarkAbove(context, pixels.values, mask, shape.Count(), threshold, pixels.present);
  }
  else
  {
    operations->MarkSet(pixels.values, pixels.present, shape, mask, counts);
  }
  if (recipe.inverts || recipe.fillsHoles)
  {
    operations->FinishMask(
      mask, pixels.present, shape.Count(), recipe.inverts, recipe.fillsHoles ? Missing : Background);
  }
  context.Synchronize();
}

/** Adds the relief of a mask of so many slices. */
void
AddRelief(Context & context, const Recipe & recipe, int64_t slices, PreparedPixels & objects)
{
  const Shape shape{ Squeezed(recipe.shape).nx, Squeezed(recipe.shape).ny, slices };
  auto *      relief = static_cast<float *>(objects.Allocate(context, shape.Count() * int64_t{ sizeof(float) }));
  RunAside(context, [&](Context & aside) {
    SignedDistanceToContour(aside, objects.present, relief, shape, { 0, recipe.SqueezedSpacing() });
  });
  objects.values = relief;
}

/** Room for a mask, which becomes `present`. */
uint8_t *
AllocateMask(Context & context, int64_t count, PreparedPixels & objects)
{
  auto * mask = static_cast<uint8_t *>(objects.Allocate(context, count));
  objects.present = mask;
  return mask;
}

/** Finds the objects of a streamed image. An automatic threshold goes over the values again, so they are stored. */
void
StoreObjects(Context &           context,
             const Recipe &      recipe,
             const ReadSlices &  read,
             const Slabs &       slabs,
             const SliceStore &  masks,
             const std::string & scratchDirectory)
{
  const int64_t         slice = slabs.shape.Slice();
  const Buffer<uint8_t> mask(context, slabs.End(0) * slice);
  MaskCounts            counts;
  const auto            forEachSlab = [&](const ReadSlices & load, const auto & use) {
    for (int64_t slab = 0; slab < slabs.Count(); ++slab, context.Tick())
    {
      const PreparedPixels pixels = load(slabs.First(slab), slabs.End(slab));
      use(pixels, slabs.First(slab), slabs.End(slab));
      context.Synchronize();
      TrimPool(context);
    }
  };
  const auto mark = [&](const ReadSlices & load, double threshold) {
    forEachSlab(load, [&](const PreparedPixels & pixels, int64_t first, int64_t end) {
      MarkObjects(context, recipe, pixels, end - first, threshold, mask.Data(), counts);
      masks.Put(context, first, end, mask.Data());
    });
  };
  const ReadSlices filter = [&](int64_t first, int64_t end) {
    PreparedPixels pixels = read(first, end);
    FilterSlices(context, recipe, first, end, pixels);
    return pixels;
  };
  if (!IsAutomatic(recipe))
  {
    mark(filter, recipe.threshold ? recipe.threshold->value : 0);
    RequireMask(recipe, counts, /* isWholeImage */ true);
    return;
  }

  const ElementType type = recipe.sigma || recipe.IsLocal() ? recipe.RealType() : recipe.values;
  const SliceStore  values(scratchDirectory, slice * type.bytes);
  const SliceStore  presence(scratchDirectory, slice);
  bool              hasPresence = false; // It is the same for all slabs.
  OtsuHistogram     otsu(type);
  forEachSlab(filter, [&](const PreparedPixels & pixels, int64_t first, int64_t end) {
    values.Put(context, first, end, pixels.values.Data());
    hasPresence = pixels.present != nullptr;
    if (hasPresence)
    {
      presence.Put(context, first, end, pixels.present);
    }
    if (otsu.NeedsRange())
    {
      otsu.AddToRange(context, pixels.values, (end - first) * slice, pixels.present);
    }
  });
  const ReadSlices load = [&](int64_t first, int64_t end) {
    PreparedPixels pixels{ { nullptr, type } };
    void *         room = pixels.Allocate(context, (end - first) * slice * type.bytes);
    values.Get(context, first, end, room);
    pixels.values = { room, type };
    if (hasPresence)
    {
      presence.Get(context, first, end, AllocateMask(context, (end - first) * slice, pixels));
    }
    return pixels;
  };
  forEachSlab(load, [&](const PreparedPixels & pixels, int64_t first, int64_t end) {
    otsu.Add(context, pixels.values, (end - first) * slice, pixels.present);
  });
  mark(load, otsu.Threshold());
}

/** Makes the distance map in two passes: within the slices of each slab, and then through all slices in strips. */
void
StoreDistances(Context &          context,
               const Recipe &     recipe,
               const Slabs &      slabs,
               uint64_t           budget,
               const SliceStore & masks,
               const SliceStore & relief)
{
  const auto    operations = ReliefOperations::For(context);
  const Shape & shape = slabs.shape;
  const int64_t slice = shape.Slice();
  const Vector3 spacing = recipe.SqueezedSpacing();
  {
    const Buffer<uint8_t> mask(context, slabs.WithHalos(0).Count());
    const Buffer<float>   squares(context, slabs.End(0) * slice);
    for (int64_t slab = 0; slab < slabs.Count(); ++slab, context.Tick())
    {
      const int64_t first = slabs.First(slab);
      const int64_t end = slabs.End(slab);
      const int64_t from = std::max<int64_t>(first - 1, 0);
      const Shape   part{ shape.nx, shape.ny, std::min(end + 1, shape.nz) - from };
      masks.Get(context, from, from + part.nz, mask.Data());
      operations->MeasureWithinSlices(mask.Data(), part, first - from, end - from, spacing, squares.Data());
      relief.Put(context, first * slice, end * slice, squares.Data());
    }
  }
  TrimPool(context);

  const auto    fitting = static_cast<int64_t>(std::min<uint64_t>(budget / StripBytes, MostSlabVoxels)) / shape.nz;
  const int64_t widest = std::min(std::max(fitting, LeastStripColumns), slice);
  Context       host(OptionsFor(context, HostPlace));
  const Buffer<float> strip(host, widest * shape.nz);
  const Buffer<float> onDevice(context, context.OnDevice() ? strip.Count() : 0);
  for (int64_t left = 0; left < slice; left += widest, context.Tick())
  {
    const int64_t columns = std::min(widest, slice - left);
    const size_t  bytes = columns * shape.nz * sizeof(float);
    ParallelRanges(host, shape.nz, 64, [&](int64_t begin, int64_t end) {
      for (int64_t z = begin; z < end; ++z)
      {
        relief.Get(host, z * slice + left, z * slice + left + columns, strip.Data() + z * columns);
      }
    });
    if (context.OnDevice())
    {
      Upload(context, onDevice.Data(), strip.Data(), bytes);
    }
    operations->MeasureAcrossSlices(context.OnDevice() ? onDevice.Data() : strip.Data(), columns, shape.nz, spacing[2]);
    if (context.OnDevice())
    {
      Download(context, strip.Data(), onDevice.Data(), bytes);
    }
    for (int64_t z = 0; z < shape.nz; ++z) // Every result has its sign bit, so none is skipped as zeros.
    {
      relief.Put(host, z * slice + left, z * slice + left + columns, strip.Data() + z * columns);
    }
  }
}

/** What does not grow with the depth of the slabs: the margins, and the faces for filling holes. */
uint64_t
FixedBytes(const Recipe & recipe, uint64_t readBytes)
{
  constexpr uint64_t FaceBytes = 48;
  const Shape        shape = Squeezed(recipe.shape);
  return shape.Slice() *
         (std::min(2 * recipe.Margin(), shape.nz) * readBytes + 2 + (recipe.fillsHoles ? FaceBytes : 0));
}

uint64_t
SliceBytes(const Recipe & recipe, uint64_t readBytes)
{
  return Squeezed(recipe.shape).Slice() * (readBytes + ObjectBytes(recipe) + StreamingBytes);
}
} // namespace

uint64_t
ObjectBytes(const Recipe & recipe)
{
  // The mask; a byte for the bits of the distance filter; and the smoothed values and their local mean.
  return 2 + uint64_t{ recipe.RealType().bytes } * (recipe.IsLocal() ? 2 : (recipe.sigma ? 1 : 0));
}

PreparedPixels
WholeObjectRelief(Context & context, const Recipe & recipe, const ReadSlices & read, const std::string & scratch)
{
  const Shape    shape = Squeezed(recipe.shape);
  PreparedPixels objects{ static_cast<const float *>(nullptr) };
  uint8_t *      mask = AllocateMask(context, shape.Count(), objects);
  {
    PreparedPixels pixels = read(0, shape.nz);
    FilterSlices(context, recipe, 0, shape.nz, pixels);
    const double threshold = IsAutomatic(recipe) ? OtsuThreshold(context, pixels.values, shape.Count(), pixels.present)
                             : recipe.threshold  ? recipe.threshold->value
                                                 : 0;
    MaskCounts   counts;
    MarkObjects(context, recipe, pixels, shape.nz, threshold, mask, counts);
    RequireMask(recipe, counts, /* isWholeImage */ true);
  }
  if (recipe.fillsHoles)
  {
    const Slabs slabs{ shape, std::max<int64_t>(MostSlabVoxels / shape.Slice() - 2, 1) };
    FillHolesInSlabs(
      context, slabs, [&](int64_t slab) { return mask + slabs.First(slab) * shape.Slice(); }, [](int64_t) {}, scratch);
  }
  AddRelief(context, recipe, shape.nz, objects);
  if (recipe.fillsHoles)
  {
    ReliefOperations::For(context)->ClearMissing(mask, shape.Count());
  }
  return objects;
}

PreparedPixels
SlabObjectRelief(Context & context, const Recipe & recipe, const ReadSlices & read, int64_t first, int64_t end)
{
  Require(!recipe.threshold && !recipe.fillsHoles, "slabs that are made on their own need a finished mask");
  const Shape  shape = Squeezed(recipe.shape);
  const double step = recipe.SqueezedSpacing()[2];
  for (int64_t margin = 8;;)
  {
    const int64_t  from = std::max<int64_t>(first - margin, 0);
    const int64_t  slices = std::min(end + margin, shape.nz) - from;
    PreparedPixels objects{ static_cast<const float *>(nullptr) };
    MaskCounts     counts;
    uint8_t *      mask = AllocateMask(context, slices * shape.Slice(), objects);
    MarkObjects(context, recipe, read(from, from + slices), slices, 0, mask, counts);
    RequireMask(recipe, counts, slices == shape.nz);
    AddRelief(context, recipe, slices, objects);
    objects.values = objects.values + (first - from) * shape.Slice();
    objects.present += (first - from) * shape.Slice();

    // Any part of the outline that the margin hides is at least as far away as the margin is wide.
    const double reach = ReliefOperations::For(context)->GreatestDistance(
                           objects.values.As<float>(), objects.present, (end - first) * shape.Slice()) /
                         step;
    if (slices == shape.nz || reach + 1 <= static_cast<double>(margin))
    {
      return objects;
    }
    margin = static_cast<int64_t>(std::min(std::ceil(reach) + 1, 4 * static_cast<double>(margin)));
  }
}

uint64_t
StoredObjectRelief::LeastBudget(const Recipe & recipe, uint64_t readBytes)
{
  const Shape shape = Squeezed(recipe.shape);
  return std::max(FixedBytes(recipe, readBytes) + SliceBytes(recipe, readBytes),
                  std::min(LeastStripColumns, shape.Slice()) * shape.nz * StripBytes);
}

StoredObjectRelief::StoredObjectRelief(Context &                     context,
                                       const Recipe &                recipe,
                                       const ReadSlices &            read,
                                       const std::function<void()> & release,
                                       const Limits &                limits)
  : m_Slice(Squeezed(recipe.shape).Slice())
  , m_FillsHoles(recipe.fillsHoles)
  , m_Mask(std::make_unique<SliceStore>(limits.scratchDirectory, m_Slice))
  , m_Relief(limits.scratchDirectory, sizeof(float))
{
  const uint64_t budget = std::min(limits.budget, context.OnDevice() ? AvailableDeviceMemory() / 2 : ~uint64_t{});
  const uint64_t fitting =
    (budget - std::min(budget, FixedBytes(recipe, limits.readBytes))) / SliceBytes(recipe, limits.readBytes);
  Slabs slabs{ Squeezed(recipe.shape), limits.depth > 0 ? limits.depth : static_cast<int64_t>(fitting) };
  slabs.depth = std::max<int64_t>(std::min({ slabs.depth, slabs.shape.nz, MostSlabVoxels / m_Slice - 2 }), 1);

  StoreObjects(context, recipe, read, slabs, *m_Mask, limits.scratchDirectory);
  release();
  if (recipe.fillsHoles)
  {
    auto                  filled = std::make_unique<SliceStore>(limits.scratchDirectory, m_Slice);
    const Buffer<uint8_t> mask(context, slabs.depth * m_Slice);
    const auto            load = [&](int64_t slab) {
      m_Mask->Get(context, slabs.First(slab), slabs.End(slab), mask.Data());
      return mask.Data();
    };
    const auto store = [&](int64_t slab) { filled->Put(context, slabs.First(slab), slabs.End(slab), mask.Data()); };
    FillHolesInSlabs(context, slabs, load, store, limits.scratchDirectory);
    m_Mask = std::move(filled);
  }
  TrimPool(context);
  StoreDistances(
    context, recipe, slabs, std::min(budget, slabs.depth * SliceBytes(recipe, limits.readBytes)), *m_Mask, m_Relief);
  TrimPool(context);
}

PreparedPixels
StoredObjectRelief::Get(Context & context, int64_t first, int64_t end) const
{
  const int64_t  count = (end - first) * m_Slice;
  PreparedPixels objects{ static_cast<const float *>(nullptr) };
  auto *         relief = static_cast<float *>(objects.Allocate(context, count * int64_t{ sizeof(float) }));
  m_Relief.Get(context, first * m_Slice, end * m_Slice, relief);
  uint8_t * mask = AllocateMask(context, count, objects);
  m_Mask->Get(context, first, end, mask);
  if (m_FillsHoles)
  {
    ReliefOperations::For(context)->ClearMissing(mask, count);
  }
  objects.values = relief;
  return objects;
}
} // namespace cudaseg::watershed
