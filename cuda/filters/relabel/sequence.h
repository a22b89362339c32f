// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/relabel/phases.h"
#include "cudaseg/primitives/for_each.h"
#include "primitives/scan.h"

/** The first half of relabelling, for either back end: it counts each label's voxels, and sorts and numbers them. */
namespace cudaseg::relabel
{
inline constexpr int64_t SlotsPerGroup = 8;

/** An empty table of the kind that is smaller for these labels. */
inline Relabelling::Objects
MakeTable(Context & context, const LabelExtent & extent)
{
  int64_t slots = 1024;
  while (static_cast<uint64_t>(slots) < 2 * extent.runs)
  {
    slots *= 2;
  }
  const bool           hashed = extent.largest >= 2 * static_cast<uint64_t>(slots);
  Relabelling::Objects objects{
    { context, hashed ? slots : 0 }, { context, hashed ? slots : static_cast<int64_t>(extent.largest) + 1 }, {}, 0
  };
  objects.keys.Zero();
  objects.values.Zero();
  return objects;
}

/** For each group of slots, how many before it have a value of at least `least`. Returns how many do in all. */
template <typename TExecutor>
int64_t
CountAtLeast(TExecutor executor, const LabelSlots & table, uint64_t least, const Buffer<uint64_t> & counts)
{
  uint64_t * before = counts.Data();
  ForEach(executor, "relabel: count objects", counts.Count(), [=] CUDASEG_LAMBDA(int64_t group) {
    uint64_t count = 0;
    for (int64_t slot = group * SlotsPerGroup; slot < (group + 1) * SlotsPerGroup; ++slot)
    {
      count += static_cast<uint64_t>(slot) < table.slots && table.values[slot] >= least ? 1 : 0;
    }
    before[group] = count;
  });
  ExclusiveScan(executor, before, counts.Count());
  return static_cast<int64_t>(executor.context.Read(before + counts.Count() - 1));
}

/** Sorts a list of slots by a column of the table, stably. `keys` is scratch. */
template <typename TExecutor>
void
SortSlots(TExecutor executor, const uint64_t * column, bool falling, uint64_t * keys, uint64_t * slots, int64_t count)
{
  ForEach(executor, "relabel: sort keys", count, [=] CUDASEG_LAMBDA(int64_t i) {
    keys[i] = falling ? ~column[slots[i]] : column[slots[i]];
  });
  StableSort(executor, keys, slots, count);
}

/** Turns the table's sizes into new labels. */
template <typename TExecutor>
void
Number(TExecutor executor, Relabelling::Objects & objects, const RelabelOptions & options)
{
  const LabelSlots       table(objects);
  const Buffer<uint64_t> counts(executor.context, DivideUp(objects.values.Count(), SlotsPerGroup) + 1);
  const uint64_t         least = std::max<uint64_t>(options.minimumSize, 1);
  const int64_t          all = CountAtLeast(executor, table, 1, counts);
  const int64_t          kept = least > 1 ? CountAtLeast(executor, table, least, counts) : all;

  const Buffer<uint64_t> lists(executor.context, 2 * kept);
  const uint64_t *       before = counts.Data();
  uint64_t *             slots = lists.Data();
  uint64_t *             keys = lists.Data() + kept;
  ForEach(executor, "relabel: list objects", counts.Count(), [=] CUDASEG_LAMBDA(int64_t group) {
    uint64_t next = before[group];
    for (uint64_t slot = group * SlotsPerGroup, end = slot + SlotsPerGroup; slot < end && slot < table.slots; ++slot)
    {
      if (table.values[slot] >= least)
      {
        slots[next++] = slot;
      }
      else
      {
        table.values[slot] = 0;
      }
    }
  });
  if (table.keys != nullptr)
  {
    SortSlots(executor, table.keys, false, keys, slots, kept);
  }
  if (options.sortBySize)
  {
    SortSlots(executor, table.values, true, keys, slots, kept);
  }
  ForEach(executor, "relabel: number objects", kept, [=] CUDASEG_LAMBDA(int64_t i) {
    keys[i] = table.values[slots[i]];
    table.values[slots[i]] = static_cast<uint64_t>(i) + 1;
  });
  objects.originalCount = static_cast<uint64_t>(all);
  objects.sizes.resize(kept);
  executor.context.CopyOut(objects.sizes.data(), keys, kept * sizeof(uint64_t));
}

template <typename TExecutor>
Relabelling::Objects
MeasurePhases(TExecutor executor, ConstPixels labels, int64_t count, const RelabelOptions & options)
{
  executor.context.BeginPhase(0.15);
  const LabelExtent extent = FindExtent(executor, labels, count);
  executor.context.BeginPhase(0.15);
  Relabelling::Objects objects = MakeTable(executor.context, extent);
  executor.context.BeginPhase(0.5);
  CountVoxels(executor, labels, count, LabelSlots(objects));
  executor.context.BeginPhase(0.6);
  Number(executor, objects, options);
  return objects;
}
} // namespace cudaseg::relabel
