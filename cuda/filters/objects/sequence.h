// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/objects/runs.h"
#include "filters/packing/packing.h"
#include "primitives/components.h"
#include "primitives/label_range.h"

/** The filters for whole objects, on either back end. Each finds the runs, groups them into objects, sums something
 * over each object, and then paints the runs of the objects that it chooses. */
namespace cudaseg::objects
{
/** Sets the bit of each pixel that differs from the one to its left. That of a row's first pixel may be anything. */
void
PackChanges(Cpu cpu, ConstPixels input, const Shape & shape, const BitImage & changes);
void
PackChanges(Gpu gpu, ConstPixels input, const Shape & shape, const BitImage & changes);

/** Calls `rule(word, place)` for each word of a bit image, with the word's place in the grid. */
template <typename TRule>
void
ForEachWord(Cpu cpu, const char * /* name */, const Shape & grid, const TRule & rule)
{
  ParallelRanges(cpu.context, grid.Rows(), DivideUp(1 << 13, grid.nx), [&](int64_t begin, int64_t end) {
    const TRule   local = rule; // Stores cannot alias a local.
    const int64_t columns = grid.nx;
    for (int64_t row = begin; row < end; ++row)
    {
      for (Voxel at{ 0, row % grid.ny, row / grid.ny }; at.x < columns; ++at.x)
      {
        local(row * columns + at.x, at);
      }
    }
  });
}
template <typename TRule>
void
ForEachWord(Gpu gpu, const char * name, const Shape & grid, const TRule & rule);

/** The memory behind Runs. */
struct RunTables
{
  Runs             runs;
  int64_t          runCount;
  int64_t          objectLimit; ///< The objects' numbers are below it.
  Buffer<uint32_t> words;
  Buffer<uint64_t> runsBefore;
  Buffer<uint64_t> objects;

  int64_t
  Words() const
  {
    return runs.inside.grid.Count();
  }
};

/** Finds the runs of the pixels for which `test` gives `wanted`. They also end where the value changes, if `byValue`.
 */
template <typename TExecutor>
RunTables
FindRuns(TExecutor executor, const Images & images, const packing::Equals & test, bool wanted, bool byValue)
{
  Context &        context = executor.context;
  const Shape      grid = BitImage::GridFor(images.shape);
  Buffer<uint32_t> words(context, 2 * grid.Count());
  const BitImage   inside{ words.Data(), grid };
  uint32_t *       starts = words.Data() + grid.Count();
  context.BeginPhase(0.2);
  packing::Pack(executor, images.input, images.shape, test, wanted, inside);
  if (byValue)
  {
    PackChanges(executor, images.input, images.shape, { starts, grid });
  }
  ForEachWord(executor, "objects: find starts", grid, [=] CUDASEG_LAMBDA(int64_t word, const Voxel & at) {
    starts[word] = inside.RunStarts(word, at.x) | (byValue ? inside.words[word] & starts[word] : 0);
  });
  context.BeginPhase(0.7);
  return { { images.shape, inside, starts, nullptr, nullptr }, 0, 0, std::move(words), { context, 0 }, { context, 0 } };
}

/** Counts the runs, and makes room for their objects, unless that has been done. */
template <typename TExecutor>
void
NumberRuns(TExecutor executor, RunTables & tables)
{
  if (tables.runs.runsBefore != nullptr)
  {
    return;
  }
  const int64_t words = tables.Words();
  tables.runsBefore = Buffer<uint64_t>(executor.context, words + 1);
  uint64_t *       before = tables.runs.runsBefore = tables.runsBefore.Data();
  const uint32_t * starts = tables.runs.starts;
  ForEach(executor, "objects: count runs", words + 1, [=] CUDASEG_LAMBDA(int64_t word) {
    before[word] = word < words ? CountBits(starts[word]) : 0;
  });
  ExclusiveScan(executor, before, words + 1);
  tables.runCount = static_cast<int64_t>(executor.context.Read(before + words));
  tables.objects = Buffer<uint64_t>(executor.context, tables.runCount);
  tables.runs.objects = tables.objects.Data();
}

/** Makes each connected set of runs an object, numbered from 1 in raster order. See UniteRunsOfWord for `values`. */
template <typename TExecutor>
void
GroupConnected(TExecutor executor, RunTables & tables, Connectivity connectivity, const AnyValues & values = {})
{
  if (values.pixels == nullptr && (connectivity != Connectivity::Edge || tables.runs.shape.nz == 1))
  {
    auto found = FindComponents<uint64_t>(executor, tables.runs.inside, connectivity != Connectivity::Face);
    tables.runCount = found.labelOfRun.Count();
    tables.objectLimit = static_cast<int64_t>(found.count) + 1;
    tables.runsBefore = std::move(found.runsBefore);
    tables.objects = std::move(found.labelOfRun);
    tables.runs.runsBefore = tables.runsBefore.Data();
    tables.runs.objects = tables.objects.Data();
    return;
  }
  NumberRuns(executor, tables);
  StartSets(executor, tables.runs.objects, tables.runCount);
  const UniteRunsOfWord<TExecutor> unite{ tables.runs, values, static_cast<int64_t>(connectivity) };
  ForEachWord(executor, "objects: unite runs", tables.runs.inside.grid, unite);
  const Buffer<uint32_t> roots(executor.context, DivideUp(tables.runCount, 32));
  const Buffer<uint64_t> rootsBefore(executor.context, roots.Count() + 1);
  const uint64_t count = NumberSets(executor, tables.runs.objects, tables.runCount, roots.Data(), rootsBefore.Data());
  tables.objectLimit = static_cast<int64_t>(count) + 1;
}

/** Replaces each run's label by its slot in a hash table. Which slot that is depends on the order of arrival, but the
 * runs of one label always share theirs, and nothing else matters. */
template <typename TExecutor>
void
HashLabels(TExecutor executor, RunTables & tables, int slotBits)
{
  tables.objectLimit = int64_t{ 1 } << slotBits;
  Buffer<uint64_t> table(executor.context, tables.objectLimit);
  table.Zero();
  uint64_t * keys = table.Data();
  uint64_t * labels = tables.runs.objects;
  ForEach(executor, "objects: hash labels", tables.runCount, [=] CUDASEG_LAMBDA(int64_t run) {
    constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15U;
    const uint64_t     label = labels[run];
    uint64_t           slot = (label ^ label >> 32) * GoldenRatio >> (64 - slotBits);
    for (;; slot = (slot + 1) & ((uint64_t{ 1 } << slotBits) - 1))
    {
      uint64_t key = Atomic<TExecutor>::Load(keys + slot); // A key never changes once it is set.
      key = key != 0 ? key : Atomic<TExecutor>::CompareAndSwap(keys + slot, uint64_t{}, label);
      if (key == 0 || key == label)
      {
        break;
      }
    }
    labels[run] = slot;
  });
}

/** The extremes of the values other than 0. */
struct LabelRange
{
  uint64_t least;
  uint64_t largest;

  /** If not, the image is a mask, and its runs are those of its bit image. */
  bool
  AreSeveral() const
  {
    return least < largest;
  }
};

/** Writes each run's value in place of its object. */
template <typename TExecutor>
LabelRange
ReadLabels(TExecutor executor, RunTables & tables, const AnyValues & values)
{
  NumberRuns(executor, tables);
  const Runs             runs = tables.runs;
  const Buffer<uint64_t> range(executor.context, std::vector<uint64_t>(2, ~uint64_t{}));
  uint64_t *             least = range.Data(); // The least label, and the least complement of one.
  ForEachWord(executor, "objects: read labels", runs.inside.grid, [=] CUDASEG_LAMBDA(int64_t word, const Voxel & at) {
    uint64_t run = runs.runsBefore[word];
    for (uint32_t starts = runs.starts[word]; starts != 0; starts &= starts - 1)
    {
      const uint64_t label = values[runs.FirstVoxel(at) + LowestBit(starts)];
      runs.objects[run++] = label;
      if (label < Atomic<TExecutor>::Load(least) || ~label < Atomic<TExecutor>::Load(least + 1))
      {
        Atomic<TExecutor>::Min(least, label);
        Atomic<TExecutor>::Min(least + 1, ~label);
      }
    }
  });
  return { executor.context.Read(least), ~executor.context.Read(least + 1) };
}

/** Makes the runs of each value an object, after ReadLabels. Small labels serve as the objects' numbers themselves. */
template <typename TExecutor>
void
GroupByLabel(TExecutor executor, RunTables & tables, uint64_t largest)
{
  int slotBits = 10; // A hash table is at most half full.
  while (int64_t{ 1 } << slotBits < 2 * tables.runCount)
  {
    ++slotBits;
  }
  if (largest >> slotBits == 0)
  {
    tables.objectLimit = static_cast<int64_t>(largest) + 1;
  }
  else
  {
    HashLabels(executor, tables, slotBits);
  }
}

/** Counts each object's voxels within a rim, and leaves in `inside` only the objects that have at least `enough` of
 * them, or only the others. Counting stops at `enough`: a count that is read too early is only too low, and costs one
 * more addition. */
template <typename TExecutor>
void
Choose(TExecutor executor, const RunTables & tables, const RimWidths & widths, uint64_t enough, bool thoseWithEnough)
{
  Buffer<uint64_t> table(executor.context, tables.objectLimit);
  executor.context.BeginPhase(0.8);
  table.Zero();
  uint64_t *  counts = table.Data();
  const Runs  runs = tables.runs;
  const Voxel rim{ widths[0], widths[1], widths[2] };
  ForEachWord(executor, "objects: count voxels", runs.inside.grid, [=] CUDASEG_LAMBDA(int64_t word, const Voxel & at) {
    const uint32_t counted = runs.inside.words[word] & RimBits(runs.shape, rim, at);
    if (counted == 0)
    {
      return;
    }
    runs.ForPieces(word, [&](uint64_t run, uint32_t bits) {
      uint64_t * count = counts + runs.objects[run];
      if ((bits & counted) != 0 && Atomic<TExecutor>::Load(count) < enough)
      {
        Atomic<TExecutor>::Add(count, static_cast<uint64_t>(CountBits(bits & counted)));
      }
    });
  });
  const int64_t          runCount = tables.runCount;
  const Buffer<uint32_t> runBits(executor.context, runCount / 32 + 2);
  uint32_t *             isChosen = runBits.Data();
  ForEachCostly(executor, "objects: choose runs", runBits.Count(), [=] CUDASEG_LAMBDA(int64_t group) {
    uint32_t bits = 0;
    for (int64_t run = group * 32; run < group * 32 + 32 && run < runCount; ++run)
    {
      bits |= uint32_t{ (counts[runs.objects[run]] >= enough) == thoseWithEnough } << (run & 31);
    }
    isChosen[group] = bits;
  });
  ForEach(executor, "objects: keep chosen runs", tables.Words(), [=] CUDASEG_LAMBDA(int64_t word) {
    runs.inside.words[word] = runs.Among(word, isChosen);
  });
  executor.context.BeginPhase(1);
}

/** Copies the input, and writes a value over the voxels that are left in `inside`. */
template <typename TExecutor>
void
PaintOver(TExecutor executor, const Images & images, const RunTables & tables, double value)
{
  const ElementType         type = images.input.Type();
  const uint64_t            bits = packing::BitsOf(value, type, "foreground value");
  const packing::Repainting how{ { value, type, "foreground value" }, bits, bits, /* foregroundBit */ true };
  packing::Repaint(executor, images.input, images.output.Data(), images.shape, tables.runs.inside, how);
}

template <typename TExecutor>
RunTables
FindNonZeroRuns(TExecutor executor, const Images & images, bool byValue)
{
  return FindRuns(executor, images, { 0, images.input.Type(), "zero" }, false, byValue);
}

template <typename TExecutor>
uint64_t
RunPhases(TExecutor executor, const Images & images, Connectivity connectivity)
{
  RunTables tables = FindNonZeroRuns(executor, images, false);
  GroupConnected(executor, tables, connectivity);
  const auto count = static_cast<uint64_t>(tables.objectLimit - 1);
  RequireLabelsFit(count, images.output.Type(), "objects");
  executor.context.BeginPhase(1);
  const RunLabels<uint64_t> labels{ tables.runs.inside, tables.runs.runsBefore, tables.runs.objects };
  images.output.Visit(LabelTypes{}, [&](auto * output) { PaintComponents(executor, labels, images.shape, output); });
  return count;
}

template <typename TExecutor>
void
RunPhases(TExecutor executor, const Images & images, const FillHolesOptions & options)
{
  const packing::Equals test(options.foreground.value_or(0), images.input.Type(), "foreground value");
  RunTables             background = FindRuns(executor, images, test, !options.foreground, false);
  GroupConnected(executor, background, options.connectivity);
  Choose(executor, background, options.rim, 1, /* thoseWithEnough */ !options.foreground);
  if (options.foreground)
  {
    PaintOver(executor, images, background, *options.foreground);
    return;
  }
  // Painting needs bytes to paint over. None of them shows, because every value counts as the old foreground.
  packing::Repainting how{ test, 1, 0, /* foregroundBit */ false };
  how.isForeground.mask = 0;
  const bool        hasBytes = images.input.Type().bytes == 1;
  const ConstPixels canvas = hasBytes ? images.input : ConstPixels(images.output.Data(), images.output.Type());
  executor.context.Fill(images.output.Data(), 0, hasBytes ? 0 : images.shape.Count());
  packing::Repaint(executor, canvas, images.output.Data(), images.shape, background.runs.inside, how);
}

template <typename TExecutor>
void
RunPhases(TExecutor executor, const Images & images, const RemoveSmallOptions & options)
{
  const bool       byLabel = options.rule != ObjectRule::Connected;
  RunTables        tables = FindNonZeroRuns(executor, images, byLabel);
  const AnyValues  values{ images.input.Data(), images.input.Type().bytes };
  const LabelRange labels = byLabel ? ReadLabels(executor, tables, values) : LabelRange{};
  if (labels.AreSeveral() || options.rule == ObjectRule::SameLabel)
  {
    GroupByLabel(executor, tables, labels.largest);
  }
  else
  {
    GroupConnected(executor, tables, options.connectivity);
  }
  const RimWidths everything{ 0, images.shape.ny, 0 };
  Choose(executor, tables, everything, options.minimumSize, /* thoseWithEnough */ false);
  PaintOver(executor, images, tables, 0);
}

template <typename TExecutor>
void
RunPhases(TExecutor executor, const Images & images, const ClearBorderOptions & options)
{
  const AnyValues values{ images.input.Data(), images.input.Type().bytes };
  RunTables       tables = FindNonZeroRuns(executor, images, true);
  const bool      areLabels = ReadLabels(executor, tables, values).AreSeveral();
  GroupConnected(executor, tables, options.connectivity, areLabels ? values : AnyValues{});
  Choose(executor, tables, options.rim, 1, /* thoseWithEnough */ true);
  PaintOver(executor, images, tables, 0);
}
} // namespace cudaseg::objects
