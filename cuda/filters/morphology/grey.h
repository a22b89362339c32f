// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/morphology/chords.h"
#include "cudaseg/runtime/executor.h"

/** What both back ends of grey morphology share. A large element is applied in stages, as several smaller ones. */
namespace cudaseg::morphology
{
/** Maps the bit patterns of pixels to unsigned keys, of which the greatest wins. So erosion and dilation of all types
 * of one width are one maximum, and its result does not depend on the order in which it is taken. */
template <typename TKey>
struct Order
{
  static constexpr int  SignBit = 8 * sizeof(TKey) - 1;
  static constexpr TKey Magnitude = static_cast<TKey>(~TKey{}) >> 1;
  static constexpr TKey Infinity = static_cast<TKey>(sizeof(TKey) == 4 ? 0x7f800000 : 0x7ff0000000000000);

  Order(ElementType type, Morphology operation)
    : flip(static_cast<TKey>((type.isSigned ? ~Magnitude : 0) ^ (operation == Morphology::Erode ? ~TKey{} : 0)))
    , isFloat(type.isFloat)
  {}

  /** Every NaN gets the key 0, which no number has, and which decodes to a NaN. */
  CUDASEG_HD TKey
  Encode(TKey pixel) const
  {
    return sizeof(TKey) >= 4 && isFloat && (pixel & Magnitude) > Infinity ? 0 : Fold(pixel) ^ flip;
  }

  CUDASEG_HD TKey
  Decode(TKey key) const
  {
    return Fold(key ^ flip);
  }

  /** Converts a float's bits between sign and magnitude and two's complement order, in either direction. */
  CUDASEG_HD TKey
  Fold(TKey bits) const
  {
    return sizeof(TKey) >= 4 && isFloat && bits >> SignBit != 0 ? bits ^ Magnitude : bits;
  }

  TKey flip;
  bool isFloat;
};

/** One element over a whole image. */
struct GreyStage
{
  const void * input;
  void *       output;
  ElementType  type;
  Shape        shape;
  Morphology   operation;
  uint64_t     boundary; ///< As a bit pattern.
};

constexpr StageLimits
LimitsOf(Cpu)
{
  return { 15, INT64_MAX };
}
constexpr StageLimits
LimitsOf(Gpu)
{
  return { 11, 41 };
}

void
Run(Cpu cpu, const GreyStage & stage, const Chords & chords);
void
Run(Gpu gpu, const GreyStage & stage, const Chords & chords);
} // namespace cudaseg::morphology
