// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/run_values.h"
#include "primitives/bits.h"
#include "primitives/order_key.h"

// What a span adds to the records, for both back ends. A rule lists the items of a span, each of which belongs to one
// key, and adds an item to that key's record. It changes the record through a TAdder, which is plain on the CPU, where
// each thread has records of its own, and atomic on the GPU.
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
    sum.high += sum.low < value ? 1 : 0;
  }

  static void
  Add(TermSum & sum, const Terms & terms)
  {
    sum.RaiseTo(terms.Top());
    if (sum.top != TermSum::NotFinite)
    {
      int64_t digits[TermSum::Places] = {};
      sum.Cut(terms.exact, digits);
      sum.Cut(terms.rest, digits);
      for (int k = 0; k < TermSum::Places; ++k)
      {
        sum.digits[k] += digits[k];
      }
    }
  }

  template <typename T>
  static void
  Raise(T & greatest, T value)
  {
    greatest = portable::Max(greatest, value);
  }
};

/** The sums of each label. Its items are runs. */
struct LabelRule
{
  static constexpr int KeyWords = 1;

  Piece piece;
  bool  hasShape;
  bool  isVolume; ///< Otherwise the image has no border along z.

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

  template <typename TAdder>
  CUDASEG_HD void
  Add(const Span & span, const SpanMasks & masks, const Item & run, uint64_t * record) const
  {
    const Voxel & corner = piece.box.corner;
    const Voxel   at{ corner.x + span.start.x + run.first, corner.y + span.start.y, corner.z + span.start.z };
    AddPosition<TAdder>(at, run.length, PartOf<PositionSums>(record));
    if (hasShape)
    {
      AddShape<TAdder>(at, run.length, PartOf<ShapeSums>(record, ShapeWord));
      CUDASEG_UNROLLED
      for (int direction = 0; direction < VolumeDirections; ++direction)
      {
        if (direction < piece.directions)
        {
          TAdder::Add(record[ChordsWord + direction], CountBits(masks.differs[direction] & run.pixels));
        }
      }
    }
    for (int band = 0; band < piece.bandCount; ++band)
    {
      AddBand<TAdder>(piece.bands[band], span.index + run.first, run.length, record);
    }
  }

private:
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

  /** Every term fits 64 bits, because no axis has 2^29 pixels. */
  template <typename TAdder>
  CUDASEG_HD void
  AddShape(const Voxel & at, int64_t length, ShapeSums & sums) const
  {
    const auto [x, y, z] = at;
    const int64_t steps = length * (length - 1) / 2;
    const int64_t sumOfX = length * x + steps;
    TAdder::Add(sums.products[0], (sumOfX + steps) * x + steps * (2 * length - 1) / 3);
    TAdder::Add(sums.products[1], length * y * y);
    TAdder::Add(sums.products[2], length * z * z);
    TAdder::Add(sums.products[3], sumOfX * y);
    TAdder::Add(sums.products[4], sumOfX * z);
    TAdder::Add(sums.products[5], length * y * z);

    const Shape & whole = piece.box.whole;
    const int     sidesX = int{ x == 0 } + int{ x + length == whole.nx };
    const int     sidesY = int{ y == 0 } + int{ y + 1 == whole.ny };
    const int     sidesZ = isVolume ? int{ z == 0 } + int{ z + 1 == whole.nz } : 0;
    if (sidesX + sidesY + sidesZ > 0)
    {
      TAdder::Add(sums.borderPixels, sidesY + sidesZ > 0 ? length : portable::Min<int64_t>(sidesX, length));
      TAdder::Add(sums.borderFaces[0], sidesX);
      TAdder::Add(sums.borderFaces[1], sidesY * length);
      TAdder::Add(sums.borderFaces[2], sidesZ * length);
    }
  }

  template <typename TAdder>
  CUDASEG_HD static void
  AddBand(const Band & band, int64_t first, int length, uint64_t * record)
  {
    if (HasWholeSums(band.type))
    {
      const WholeRun run = ReadWholeRun(band, first, length);
      auto &         sums = PartOf<WholeSums>(record, band.word);
      TAdder::Add(sums.count, run.count);
      TAdder::Add(sums.sum, run.sum);
      TAdder::Add(sums.squares, run.squares);
      TAdder::Raise(sums.greatest, run.greatest);
      TAdder::Raise(sums.leastComplement, ~run.least);
    }
    else if (const RealRun run = ReadRealRun(band, first, length); run.count > 0)
    {
      auto & sums = PartOf<RealSums>(record, band.word);
      TAdder::Add(sums.count, run.count);
      TAdder::Raise(sums.greatest, OrderKey(run.greatest));
      TAdder::Raise(sums.leastComplement, ~OrderKey(run.least));
      TAdder::Add(sums.sum, run.Sum());
      TAdder::Add(sums.squares, run.Squares());
    }
  }
};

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
