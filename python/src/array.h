// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

namespace cudaseg::python
{
namespace nb = nanobind;

/** A dense array on the host or a device, which keeps its owner alive. It needs no GIL. */
struct Array
{
  std::shared_ptr<void> owner;
  void *                data;
  ElementType           type;
  Place                 place;
  std::vector<int64_t>  shape;
  bool                  isReadOnly = false; ///< Its DLPack capsule said so.
  bool                  isBool = false;     ///< Its bytes are booleans. The engine takes them as uint8.

  int64_t
  Count() const;
  int64_t
  Bytes() const
  {
    return Count() * type.bytes;
  }
};

/** From NumPy's name for it, such as "uint8". */
ElementType
TypeNamed(const std::string & name);

template <typename T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename T>
using Numpy = nb::ndarray<nb::numpy, T>;

/** The items as a flat NumPy array of TElement. It needs the GIL. */
template <typename TElement, typename T>
Numpy<TElement>
ToNumpy(std::vector<T> items)
{
  items.reserve(1); // NumPy takes no null pointer.
  auto              held = std::make_unique<std::vector<T>>(std::move(items));
  const nb::capsule owner(held.get(), [](void * vector) noexcept { delete static_cast<std::vector<T> *>(vector); });
  std::vector<T> &  kept = *held.release();
  return Numpy<TElement>(kept.data(), { kept.size() * sizeof(T) / sizeof(TElement) }, owner);
}

template <typename T, typename TElement>
std::vector<T>
FromNumpy(const Vector<TElement> & elements)
{
  std::vector<T> items(elements.nbytes() / sizeof(T));
  std::copy_n(
    reinterpret_cast<const char *>(elements.data()), items.size() * sizeof(T), reinterpret_cast<char *>(items.data()));
  return items;
}
} // namespace cudaseg::python
