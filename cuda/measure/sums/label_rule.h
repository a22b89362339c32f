// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/rules.h"
#include "measure/sums/run_values.h"
#include "primitives/order_key.h"

namespace cudaseg::measure
{
/** All that `measure` sums for a label: PositionSums, ShapeSums, and WholeSums or RealSums for each band. */
struct LabelRule : RunRule
{
  bool isVolume; ///< Otherwise the image has no border along z, and only the directions within a slice.

  template <typename TAdder>
  CUDASEG_HD void
  Add(const Span & span, const SpanMasks & masks, const Item & run, uint64_t * record) const
  {
    const Voxel at = StartOf(span, run);
    AddPosition<TAdder>(at, run.length, PartOf<PositionSums>(record));
    AddShape<TAdder>(at, run.length, PartOf<ShapeSums>(record, ShapeWord));
    CUDASEG_UNROLLED
    for (int direction = 0; direction < VolumeDirections; ++direction)
    {
      if (direction < SliceDirections || isVolume)
      {
        TAdder::Add(record[ChordsWord + direction], CountBits(masks.differs[direction] & run.pixels));
      }
    }
    for (int band = 0; band < piece.bandCount; ++band)
    {
      AddBand<TAdder>(piece.bands[band], span, run.first, run.length, record);
    }
  }

private:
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
  AddBand(const Band & band, const Span & span, int first, int length, uint64_t * record)
  {
    if (HasWholeSums(band.type))
    {
      const WholeRun run = ReadWholeRun(band, span, first, length);
      auto &         sums = PartOf<WholeSums>(record, band.word);
      TAdder::Add(sums.count, run.count);
      TAdder::Add(sums.sum, run.sum);
      TAdder::Add(sums.squares, run.squares);
      TAdder::Raise(sums.greatest, run.greatest);
      TAdder::Raise(sums.leastComplement, ~run.least);
    }
    else if (const RealRun run = ReadRealRun(band, span.index + first, length); run.count > 0)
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

} // namespace cudaseg::measure
