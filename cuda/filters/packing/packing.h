// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bit_image.h"
#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/pixels.h"

/** Between pixels and bit images. Pixels are handled as bit patterns, so that types of one width share their code. */
namespace cudaseg::packing
{
/** The bit pattern of a value in a type. Throws, naming `what`, if the type cannot hold it. */
uint64_t
BitsOf(double value, ElementType type, const char * what);

/** Calls `function` with a zero of the unsigned type that is as wide as `type`. */
template <typename TFunction>
void
VisitWidth(ElementType type, const TFunction & function)
{
  const Pixels unsignedPixels(nullptr, { type.bytes, /* isSigned */ false, /* isFloat */ false });
  unsignedPixels.Visit(TypeList<uint8_t, uint16_t, uint32_t, uint64_t>{},
                       [&](auto * none) { function(Pointee<decltype(none)>{}); });
}

/** The type's own == with a constant: -0 equals 0, and NaN equals nothing. */
struct Equals
{
  Equals(double value, ElementType type, const char * what);

  template <typename TBits>
  CUDASEG_HD bool
  operator()(TBits pixel) const
  {
    return (pixel & static_cast<TBits>(mask)) == static_cast<TBits>(bits);
  }

  uint64_t mask = ~uint64_t{};
  uint64_t bits;
};

/** Sets the bit of each pixel for which `test` gives `wanted`, and clears the rest. */
void
Pack(Cpu cpu, ConstPixels input, const Shape & shape, const Equals & test, bool wanted, const BitImage & image);
void
Pack(Gpu gpu, ConstPixels input, const Shape & shape, const Equals & test, bool wanted, const BitImage & image);

/** How a new foreground is written over an image: the old one becomes background, and other pixels stay. */
struct Repainting
{
  Equals   isForeground;
  uint64_t foreground;
  uint64_t background;
  bool     foregroundBit; ///< The value of the bits that mark the new foreground.

  template <typename TBits>
  CUDASEG_HD TBits
  operator()(TBits pixel, bool bit) const
  {
    return static_cast<TBits>(bit == foregroundBit ? foreground : (isForeground(pixel) ? background : pixel));
  }
};

/** Applies a Repainting to every pixel. The bit image's grid may be larger than the shape needs. */
void
Repaint(Cpu cpu, ConstPixels input, void * output, const Shape & shape, const BitImage & image, const Repainting & how);
void
Repaint(Gpu gpu, ConstPixels input, void * output, const Shape & shape, const BitImage & image, const Repainting & how);

/** The bits of a row's word that stand for pixels. */
CUDASEG_HD inline uint32_t
BitsInRow(int64_t column, int64_t nx)
{
  return nx - column * 32 >= 32 ? ~0U : BitsThrough(static_cast<int>(nx - column * 32) - 1);
}
} // namespace cudaseg::packing
