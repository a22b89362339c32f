// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/records.h"

namespace cudaseg::measure
{
/** Turns the bits of stored labels into labels. That is done once a run, so an image of labels of any type is measured
 * where it lies, without a copy. */
class LabelCoding
{
public:
  /** `name` is what messages call the image. */
  explicit LabelCoding(ElementType type = ElementType::Of<uint64_t>(), std::string name = "the label image");

  /** Replaces the bits in a key by labels, and returns false if one of them is background. A real number that is NaN
   * is background, as 0 is. Throws for a value that is negative or not whole. */
  bool
  Decode(Key & key) const
  {
    return (key.first | key.second) <= m_LargestPlain || DecodeEach(key);
  }

private:
  bool
  DecodeEach(Key & key) const;
  uint64_t
  LabelOf(uint64_t bits) const;

  ElementType m_Type;
  std::string m_Name;
  uint64_t    m_LargestPlain; ///< Up to here the bits are the label itself.
};
} // namespace cudaseg::measure
