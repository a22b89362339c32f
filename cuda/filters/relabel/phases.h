// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/relabel/relabel.h"
#include "primitives/atomic.h"
#include "cudaseg/runtime/host_device.h"

/** The phases of relabelling that have a separate body for each back end. sequence.h puts them in order. */
namespace cudaseg::relabel
{
/** What a first sweep finds out about the labels, which decides the kind and size of their table. */
struct LabelExtent
{
  uint64_t largest = 0;
  uint64_t runs = 0; ///< An upper bound on the runs of equal labels other than 0, and so on the objects.
};

/** Scatters labels of any pattern. The high bits are the best. */
CUDASEG_HD constexpr uint64_t
Hash(uint64_t label)
{
  return (label ^ (label >> 32)) * 0x9e3779b97f4a7c15U;
}

/** A value for each label. Without keys, the label is the slot. With them it is a hash table, at most half full, in
 * which 0 marks a free slot. Which slot a label gets depends on the order of arrival, so nothing else may. */
struct LabelSlots
{
  explicit LabelSlots(const Relabelling::Objects & objects)
    : keys(objects.keys.Count() > 0 ? objects.keys.Data() : nullptr)
    , values(objects.values.Data())
    , slots(static_cast<uint64_t>(objects.values.Count()))
    , shift(__builtin_clzll(slots) + 1)
  {}

  template <typename TExecutor>
  CUDASEG_HD void
  Add(uint64_t label, uint64_t amount) const
  {
    uint64_t slot = keys == nullptr ? label : Hash(label) >> shift;
    for (; keys != nullptr; slot = (slot + 1) & (slots - 1))
    {
      uint64_t key = Atomic<TExecutor>::Load(keys + slot); // A key never changes once it is set.
      key = key != 0 ? key : Atomic<TExecutor>::CompareAndSwap(keys + slot, uint64_t{}, label);
      if (key == 0 || key == label)
      {
        break;
      }
    }
    Atomic<TExecutor>::Add(values + slot, amount);
  }

  /** The value of a label, which must be 0 or have been added. */
  CUDASEG_HD uint64_t
  operator[](uint64_t label) const
  {
    if (keys == nullptr)
    {
      return values[label];
    }
    if (label == 0)
    {
      return 0;
    }
    uint64_t slot = Hash(label) >> shift;
    while (keys[slot] != label)
    {
      slot = (slot + 1) & (slots - 1);
    }
    return values[slot];
  }

  uint64_t * keys;
  uint64_t * values;
  uint64_t   slots;
  int64_t    shift;
};

LabelExtent
FindExtent(Cpu cpu, ConstPixels labels, int64_t count);
LabelExtent
FindExtent(Gpu gpu, ConstPixels labels, int64_t count);

/** Adds each label's voxels to its value. */
void
CountVoxels(Cpu cpu, ConstPixels labels, int64_t count, const LabelSlots & table);
void
CountVoxels(Gpu gpu, ConstPixels labels, int64_t count, const LabelSlots & table);

/** Puts the items in the order of their keys, and leaves the keys in no stated order. */
void
StableSort(Cpu cpu, uint64_t * keys, uint64_t * items, int64_t count);
void
StableSort(Gpu gpu, uint64_t * keys, uint64_t * items, int64_t count);

Relabelling::Objects
Measure(Cpu cpu, ConstPixels labels, int64_t count, const RelabelOptions & options);
Relabelling::Objects
Measure(Gpu gpu, ConstPixels labels, int64_t count, const RelabelOptions & options);

void
Write(Cpu cpu, ConstPixels labels, Pixels output, int64_t count, const LabelSlots & table);
void
Write(Gpu gpu, ConstPixels labels, Pixels output, int64_t count, const LabelSlots & table);
} // namespace cudaseg::relabel
