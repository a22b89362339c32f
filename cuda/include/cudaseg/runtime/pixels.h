// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/error.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cudaseg
{
template <typename... T>
struct TypeList
{
  template <typename U>
  static constexpr bool contains = (std::is_same_v<U, T> || ...);
};

/** The engine is compiled for these types and no others. */
using PixelTypes = TypeList<uint8_t, int16_t, uint16_t, int32_t, uint32_t, float, double>;
using LabelTypes = TypeList<uint16_t, uint32_t, uint64_t>;

/** A type's width and kind. `unsigned long` and `unsigned long long` of one width are one element type. */
struct ElementType
{
  uint8_t bytes;
  bool    isSigned;
  bool    isFloat;

  template <typename T>
  static constexpr ElementType
  Of()
  {
    static_assert(std::is_arithmetic_v<T>);
    return { sizeof(T), std::is_signed_v<T>, std::is_floating_point_v<T> };
  }

  constexpr bool
  operator==(const ElementType & other) const
  {
    return bytes == other.bytes && isSigned == other.isSigned && isFloat == other.isFloat;
  }
};

template <typename T>
inline constexpr bool IsPixelType = PixelTypes::contains<T>;

template <typename T>
inline constexpr bool IsLabelType = LabelTypes::contains<T> || std::is_same_v<T, unsigned long long>;

/** A pointer that remembers its element type, so that one compiled function serves a whole type list.
 * It points to host memory for a CPU context and to device memory for a CUDA one. */
template <typename TVoid>
class TypedPointer
{
public:
  template <typename T>
  TypedPointer(T * data)
    : m_Data(data)
    , m_Type(ElementType::Of<std::remove_const_t<T>>())
  {}

  TypedPointer(TVoid * data, ElementType type)
    : m_Data(data)
    , m_Type(type)
  {}

  TVoid *
  Data() const
  {
    return m_Data;
  }
  ElementType
  Type() const
  {
    return m_Type;
  }

  /** `count` elements further on. Null stays null. */
  TypedPointer
  operator+(int64_t count) const
  {
    return { m_Data == nullptr ? nullptr : static_cast<Pointer<char>>(m_Data) + count * m_Type.bytes, m_Type };
  }

  template <typename T>
  using Pointer = std::conditional_t<std::is_const_v<TVoid>, const T *, T *>;

  template <typename T>
  Pointer<T>
  As() const
  {
    if (!(m_Type == ElementType::Of<T>()))
    {
      throw Error(ErrorKind::InvalidInput, "an image does not have the pixel type that this operation needs");
    }
    return static_cast<Pointer<T>>(m_Data);
  }

  /** Calls `function` with the pointer in its own type, which must be on the list. */
  template <typename... T, typename TFunction>
  void
  Visit(TypeList<T...>, TFunction && function) const
  {
    if (!((m_Type == ElementType::Of<T>() && (function(static_cast<Pointer<T>>(m_Data)), true)) || ...))
    {
      throw Error(ErrorKind::InvalidInput,
                  "unsupported type: pixels are uint8, int16, uint16, int32, uint32, float or double, "
                  "and labels are uint16, uint32 or uint64");
    }
  }

private:
  TVoid *     m_Data;
  ElementType m_Type;
};

using ConstPixels = TypedPointer<const void>;
using Pixels = TypedPointer<void>;

/** `Pointee<decltype(p)>` is the pixel type inside a Visit. */
template <typename TPointer>
using Pointee = std::remove_const_t<std::remove_pointer_t<TPointer>>;
} // namespace cudaseg
