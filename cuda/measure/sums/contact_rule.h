// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/rules.h"
#include "primitives/order_key.h"

namespace cudaseg::measure
{
/** The sums of each pair of labels that share a face. Its items are faces along one axis that follow each other in the
 * span and have the same pair. A face belongs to the later of its two pixels. */
struct ContactRule
{
  static constexpr int KeyWords = 2;

  Piece piece;

  template <typename TVisit>
  CUDASEG_HD void
  ForEachItem(const Span & span, const SpanMasks & masks, const TVisit & visit) const
  {
    for (int axis = 0; axis < AxisDirections; ++axis)
    {
      uint32_t left = masks.labelled & masks.differs[axis] & ~piece.Outside(span, axis) & BitsThrough(span.length - 1);
      while (left != 0)
      {
        Item faces{ KeyAt(span.index + LowestBit(left), axis), 0, LowestBit(left), 0, axis };
        do
        {
          faces.pixels |= 1U << LowestBit(left);
          left &= left - 1;
        } while (left != 0 && KeyAt(span.index + LowestBit(left), axis) == faces.key);
        if (faces.key.first != 0)
        {
          visit(faces);
        }
      }
    }
  }

  CUDASEG_HD Key
  KeyAt(int64_t index, int axis) const
  {
    const uint64_t own = piece.LabelAt(index);
    const uint64_t other = piece.LabelAt(index + piece.OffsetOf(axis));
    return { portable::Min(own, other), portable::Max(own, other) };
  }

  template <typename TAdder>
  CUDASEG_HD void
  Add(const Span & span, const SpanMasks & /* masks */, const Item & faces, uint64_t * record) const
  {
    TAdder::Add(PartOf<PairSums>(record).faces[faces.axis], CountBits(faces.pixels));
    TAdder::Add(PartOf<PairSums>(record).halfRows,
                static_cast<uint64_t>(CountBits(faces.pixels) *
                                      (2 * (piece.box.corner.y + span.start.y) - (faces.axis == 1 ? 1 : 0))));
    for (int band = 0; band < piece.bandCount; ++band)
    {
      TAdder::Raise(record[piece.bands[band].word], LowestPass(piece.bands[band], span, faces));
    }
  }

private:
  /** As the record keeps it. The pass of a face is the higher of its two values, and there is none if one is missing.
   */
  CUDASEG_HD uint64_t
  LowestPass(const Band & band, const Span & span, const Item & faces) const
  {
    return band.Visit([&](const auto * values) {
      uint64_t lowest = 0;
      for (uint32_t left = faces.pixels; left != 0; left &= left - 1)
      {
        const int64_t own = span.index + LowestBit(left);
        const int64_t other = own + piece.OffsetOf(faces.axis);
        const double  a = values[own * band.stride];
        const double  b = values[other * band.stride];
        const bool    arePresent = band.present == nullptr || (band.present[own] != 0 && band.present[other] != 0);
        if (arePresent && !std::isnan(a) && !std::isnan(b))
        {
          lowest = portable::Max(lowest, ~OrderKey(portable::Max(a, b)));
        }
      }
      return lowest;
    });
  }
};
} // namespace cudaseg::measure
