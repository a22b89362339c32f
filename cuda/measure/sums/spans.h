// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/pixels.h"

// Both back ends cut each row into spans of 32 pixels, and describe a span by masks with a bit for each of its pixels.
// A run is a stretch of one label within a span. Sums are added to a record once a run, and not once a pixel.
namespace cudaseg::measure
{
inline constexpr int SpanPixels = 32;

/** A direction leads from a pixel to one of the neighbours that come before it in raster order. The first three are
 * along x, y and z, the next two are the diagonals of a slice, and the rest are the other diagonals of a volume. */
inline constexpr int AxisDirections = 3;
inline constexpr int SliceDirections = 5;
inline constexpr int VolumeDirections = 13;

CUDASEG_HD constexpr Voxel
StepOf(int direction)
{
  if (direction < AxisDirections)
  {
    return { direction == 0 ? -1 : 0, direction == 1 ? -1 : 0, direction == 2 ? -1 : 0 };
  }
  if (direction < SliceDirections)
  {
    return { direction == AxisDirections ? -1 : 1, -1, 0 };
  }
  const int around = direction - SliceDirections; // It counts the cells of a 3 x 3 square, without the middle one.
  const int cell = around < 4 ? around : around + 1;
  return { cell % 3 - 1, cell / 3 - 1, -1 };
}

/** One band of an image, over the same box as the labels. */
struct Band
{
  const void *    values;
  const uint8_t * present; ///< It is 0 for a missing pixel, and null if none is missing.
  int64_t         stride;
  ElementType     type;
  int             word; ///< Where its sums are in a record.

  /** Calls `function` with the values in their own type, which is one of PixelTypes. */
  template <typename TFunction>
  CUDASEG_HD auto
  Visit(const TFunction & function) const
  {
    return type.bytes <= 2 ? VisitWhole(function) : VisitReal(function);
  }

  template <typename TFunction>
  CUDASEG_HD auto
  VisitWhole(const TFunction & function) const
  {
    return type.bytes == 1 ? function(static_cast<const uint8_t *>(values))
           : type.isSigned ? function(static_cast<const int16_t *>(values))
                           : function(static_cast<const uint16_t *>(values));
  }

  template <typename TFunction>
  CUDASEG_HD auto
  VisitReal(const TFunction & function) const
  {
    return type.bytes == 8 ? function(static_cast<const double *>(values))
           : type.isFloat  ? function(static_cast<const float *>(values))
           : type.isSigned ? function(static_cast<const int32_t *>(values))
                           : function(static_cast<const uint32_t *>(values));
  }
};

struct Span
{
  int64_t index; ///< Of its first pixel, within the box.
  Voxel   start; ///< The same as a position.
  int     length;
};

/** How the labels of a span compare with 0 and with their neighbours. Bits beyond its length mean nothing. */
struct SpanMasks
{
  uint32_t labelled;
  uint32_t differs[VolumeDirections]; ///< A neighbour outside the box differs too.
};

/** A box of labels with its images, in a context's memory. */
struct Piece
{
  const void * labels; ///< They are compared by their bits, whatever their type.
  int          labelBytes;
  Window       box;
  int64_t      firstRow;   ///< The rows before it serve only as neighbours.
  int          directions; ///< The number of masks in `differs` that are needed.
  const Band * bands;
  int          bandCount;

  CUDASEG_HD int64_t
  SpansInRow() const
  {
    return DivideUp(box.size.nx, SpanPixels);
  }

  CUDASEG_HD int64_t
  Spans() const
  {
    return SpansInRow() * (box.size.Rows() - firstRow);
  }

  CUDASEG_HD Span
  SpanAt(int64_t number) const
  {
    Voxel start = VoxelAt({ SpansInRow(), box.size.ny, box.size.nz }, number + firstRow * SpansInRow());
    start.x *= SpanPixels;
    return { IndexOf(box.size, start), start, LengthFrom(start.x) };
  }

  /** The same as SpanAt of the next number, without a division. */
  Span
  SpanAfter(const Span & span) const
  {
    Voxel start = span.start;
    start.x += SpanPixels;
    if (start.x >= box.size.nx)
    {
      start = start.y + 1 < box.size.ny ? Voxel{ 0, start.y + 1, start.z } : Voxel{ 0, 0, start.z + 1 };
    }
    return { span.index + span.length, start, LengthFrom(start.x) };
  }

  CUDASEG_HD int
  LengthFrom(int64_t x) const
  {
    return static_cast<int>(box.size.nx - x < SpanPixels ? box.size.nx - x : SpanPixels);
  }

  CUDASEG_HD uint64_t
  LabelAt(int64_t index) const
  {
    return labelBytes == 4   ? static_cast<const uint32_t *>(labels)[index]
           : labelBytes == 8 ? static_cast<const uint64_t *>(labels)[index]
           : labelBytes == 2 ? static_cast<const uint16_t *>(labels)[index]
                             : static_cast<const uint8_t *>(labels)[index];
  }

  /** What to add to a pixel's index to get that of its neighbour. */
  CUDASEG_HD int64_t
  OffsetOf(int direction) const
  {
    return IndexOf(box.size, StepOf(direction));
  }

  /** The pixels of a span whose neighbour is outside the box. */
  CUDASEG_HD uint32_t
  Outside(const Span & span, int direction) const
  {
    const Voxel   step = StepOf(direction);
    const int64_t y = span.start.y + step.y;
    if (y < 0 || y >= box.size.ny || span.start.z + step.z < 0)
    {
      return ~0U;
    }
    const bool endsRow = span.start.x + span.length == box.size.nx;
    return step.x < 0 && span.start.x == 0 ? 1U : step.x > 0 && endsRow ? 1U << (span.length - 1) : 0U;
  }

  /** The rule for one bit of `differs`. */
  CUDASEG_HD bool
  Differs(const Span & span, int pixel, int direction) const
  {
    const int64_t index = span.index + pixel;
    return (Outside(span, direction) >> pixel & 1U) != 0 || LabelAt(index) != LabelAt(index + OffsetOf(direction));
  }
};
} // namespace cudaseg::measure
