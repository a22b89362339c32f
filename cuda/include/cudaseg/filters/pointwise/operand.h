// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"
#include "cudaseg/runtime/pixels.h"

#include <cstring>

namespace cudaseg
{
/** A value of any pixel type in one word, so that a kernel's arguments have no padding. */
class Scalar
{
public:
  Scalar() = default;

  template <typename T>
  explicit Scalar(T value)
  {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(m_Bits));
    std::memcpy(&m_Bits, &value, sizeof(T));
  }

  /** The same bits, in a type of the same width. */
  template <typename T>
  CUDASEG_HD T
  As() const
  {
    T value;
    memcpy(&value, &m_Bits, sizeof(T));
    return value;
  }

private:
  uint64_t m_Bits = 0;
};

/** One input of a pointwise operation: an array in the context's memory, or one value for every pixel. */
template <typename T>
struct Operand
{
  Operand(const T * array)
    : pixels(array)
  {}

  static Operand
  Constant(T value)
  {
    Operand operand(nullptr);
    operand.constant = Scalar(value);
    return operand;
  }

  CUDASEG_HD T
  operator[](int64_t i) const
  {
    return pixels != nullptr ? pixels[i] : constant.As<T>();
  }

  const T * pixels; ///< Null for a constant.
  Scalar    constant;
};

/** An Operand that remembers its type, so that one compiled function serves a whole type list. */
struct AnyOperand
{
  template <typename T>
  AnyOperand(const Operand<T> & operand)
    : pixels(operand.pixels)
    , constant(operand.constant)
  {}

  template <typename T>
  AnyOperand(const T * array)
    : pixels(array)
  {}

  AnyOperand(ConstPixels array)
    : pixels(array)
  {}

  /** The same bits, in a type of the same width. */
  template <typename T>
  Operand<T>
  As() const
  {
    Operand<T> operand(static_cast<const T *>(pixels.Data()));
    operand.constant = constant;
    return operand;
  }

  ConstPixels pixels;
  Scalar      constant;
};
} // namespace cudaseg
