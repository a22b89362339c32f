// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/records.h"
#include "measure/sums/spans.h"
#include "primitives/bits.h"

// A rule says what a span adds to the records, for both back ends. It lists the items of a span, each of which belongs
// to one key, and adds an item to that key's record. It changes the record through a TAdder, which is plain on the CPU,
// where each thread has records of its own, and atomic on the GPU. This file has what the rules share.
namespace cudaseg::measure
{
/** Some pixels of a span. */
struct Item
{
  Key      key;    ///< The bits of the labels as they are stored.
  uint32_t pixels; ///< A bit for each.
  int      first;  ///< The lowest of those bits.
  int      length; ///< Of a run.
  int      axis;   ///< Of the faces of a contact.
};

/** Adds to a record that no other thread uses. */
struct PlainAdder
{
  static void
  Add(uint64_t & sum, uint64_t value)
  {
    sum += value;
  }

  static void
  Add(WideSum & sum, uint64_t value)
  {
    sum.low += value;
    if (__builtin_expect(sum.low < value, 0))
    {
      ++sum.high;
    }
  }

  template <int VTerms>
  static void
  Add(TermSum & sum, const Terms<VTerms> & terms)
  {
    sum.RaiseTo(terms.Top());
    terms.Cut(sum, [&](int place, int64_t digit) { sum.digits[place] += digit; });
  }

  template <typename T>
  static void
  Raise(T & greatest, T value)
  {
    greatest = portable::Max(greatest, value);
  }
};

/** The base of the rules whose keys are labels. Their items are runs. */
struct RunRule
{
  static constexpr int KeyWords = 1;

  Piece piece;

  template <typename TVisit>
  CUDASEG_HD void
  ForEachItem(const Span & span, const SpanMasks & masks, const TVisit & visit) const
  {
    const uint32_t starts = (masks.differs[0] | 1U) & BitsThrough(span.length - 1);
    for (uint32_t left = starts & masks.labelled; left != 0; left &= left - 1)
    {
      const int      first = LowestBit(left);
      const uint32_t later = starts >> first >> 1;
      const int      length = later != 0 ? LowestBit(later) + 1 : span.length - first;
      visit(Item{ KeyAt(span.index + first, 0), BitsThrough(length - 1) << first, first, length, 0 });
    }
  }

  CUDASEG_HD Key
  KeyAt(int64_t index, int /* axis */) const
  {
    return { piece.LabelAt(index), 0 };
  }

protected:
  /** Where a run starts in the whole image. */
  CUDASEG_HD Voxel
  StartOf(const Span & span, const Item & run) const
  {
    const Voxel & corner = piece.box.corner;
    return { corner.x + span.start.x + run.first, corner.y + span.start.y, corner.z + span.start.z };
  }

  template <typename TAdder>
  CUDASEG_HD static void
  AddPosition(const Voxel & at, uint64_t length, PositionSums & sums)
  {
    const uint32_t first[3] = { static_cast<uint32_t>(at.x), static_cast<uint32_t>(at.y), static_cast<uint32_t>(at.z) };
    TAdder::Add(sums.pixels, length);
    CUDASEG_UNROLLED
    for (int axis = 0; axis < 3; ++axis)
    {
      const uint64_t extent = axis == 0 ? length - 1 : 0;
      TAdder::Add(sums.indices[axis], length * first[axis] + length * extent / 2);
      TAdder::Raise(sums.highest[axis], static_cast<uint32_t>(first[axis] + extent));
      TAdder::Raise(sums.lowestComplement[axis], ~first[axis]);
    }
  }
};
} // namespace cudaseg::measure
