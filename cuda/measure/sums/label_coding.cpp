// SPDX-License-Identifier: Apache-2.0

#include "measure/sums/label_coding.h"

#include "runtime/message.h"

namespace cudaseg::measure
{
LabelCoding::LabelCoding(ElementType type, std::string name)
  : m_Type(type)
  , m_Name(std::move(name))
  , m_LargestPlain(type.isFloat    ? 0
                   : type.isSigned ? (uint64_t{ 1 } << (8 * type.bytes - 1)) - 1
                                   : UINT64_MAX)
{}

uint64_t
LabelCoding::LabelOf(uint64_t bits) const
{
  const auto require = [&](bool isLabel, auto value) {
    Require(isLabel, m_Name, " holds ", value, ", which is no label; use whole numbers from 0, with 0 for none");
  };
  if (!m_Type.isFloat)
  {
    require(bits <= m_LargestPlain, static_cast<int64_t>(bits | ~m_LargestPlain));
    return bits;
  }
  const double value = m_Type.bytes == sizeof(float) ? portable::BitCast<float>(static_cast<uint32_t>(bits))
                                                     : portable::BitCast<double>(bits);
  if (std::isnan(value))
  {
    return 0;
  }
  require(value >= 0 && value < 0x1p64 && value == std::floor(value), value);
  return static_cast<uint64_t>(value);
}

bool
LabelCoding::DecodeEach(Key & key) const
{
  // The bits of positive numbers rise with their values, so a pair stays in order.
  const bool isPair = key.second != 0;
  key = { LabelOf(key.first), LabelOf(key.second) };
  return key.first != 0 && (!isPair || key.second != 0);
}
} // namespace cudaseg::measure
