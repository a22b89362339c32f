// SPDX-License-Identifier: Apache-2.0
#include "array.h"

#include "bindings.h"
#include "cudaseg/runtime/transfer.h"

#include <numeric>

namespace cudaseg::python
{
namespace
{
using Code = nb::dlpack::dtype_code;

std::string
NameOf(ElementType type)
{
  return (type.isFloat ? "float" : (type.isSigned ? "int" : "uint")) + std::to_string(8 * type.bytes);
}

void
Borrow(Array * self, nb::handle source)
{
  // A capsule that is refused for writing is not used up, and can still be taken for reading.
  const bool          isCapsule = PyCapsule_CheckExact(source.ptr()) != 0;
  nb::ndarray<>       writable;
  nb::ndarray<nb::ro> from;
  if (isCapsule && nb::try_cast(source, writable, false))
  {
    from = nb::ndarray<nb::ro>(writable);
  }
  else if (!nb::try_cast(source, from, false))
  {
    throw nb::type_error("an array must offer its memory through DLPack 1 or earlier, or as a buffer");
  }
  const auto code = static_cast<Code>(from.dtype().code);
  const bool isHost = from.device_type() == nb::device::cpu::value;
  if (code != Code::Int && code != Code::UInt && code != Code::Float && code != Code::Bool)
  {
    throw nb::type_error("an array must hold integers or ordinary floats; convert it, to float32 for example");
  }
  if (!isHost && from.device_type() != nb::device::cuda::value && from.device_type() != nb::device::cuda_managed::value)
  {
    throw nb::type_error("an array must be on the host or on a CUDA device");
  }
  int64_t stride = 1;
  for (size_t axis = from.ndim(); axis-- > 0 && from.size() > 0; stride *= from.shape_ptr()[axis])
  {
    if (from.shape(axis) > 1 && from.stride(axis) != stride)
    {
      throw nb::type_error(
        "a device array must be contiguous in C order; use cupy.ascontiguousarray or Tensor.contiguous");
    }
  }
  if (!isHost)
  {
    // The producer was asked to order its work before the legacy default stream.
    const nb::gil_scoped_release release;
    const device::Scope          scope(from.device_id());
    device::Synchronize(nullptr);
  }
  new (self)
    Array{ std::make_shared<nb::ndarray<nb::ro>>(from),
           const_cast<void *>(from.data()),
           { static_cast<uint8_t>(from.itemsize()), code == Code::Int || code == Code::Float, code == Code::Float },
           isHost ? HostPlace : from.device_id(),
           { from.shape_ptr(), from.shape_ptr() + from.ndim() },
           isCapsule && !writable.is_valid(),
           code == Code::Bool };
}

Array
OnDevice(std::vector<int64_t> shape, const std::string & type, int index)
{
  const device::Scope scope(index);
  Array               array{ {}, nullptr, TypeNamed(type == "bool" ? "uint8" : type), index, std::move(shape) };
  array.isBool = type == "bool";
  // Whoever took the array may have queued work on it, on a stream that the pool does not know.
  const std::shared_ptr<Block> block(new Block(index, array.Bytes()), [index](Block * held) {
    const std::unique_ptr<Block> freed(held);
    try
    {
      if (!device::LostToFork())
      {
        const device::Scope current(index);
        device::SynchronizeAllStreams();
      }
    }
    catch (const Error &) // NOLINT(bugprone-empty-catch): a device that has failed or shut down runs nothing.
    {}
  });
  array.owner = block;
  array.data = block->Data();
  return array;
}

Array
Layers(Array array, int64_t first, int64_t end)
{
  if (array.shape.empty() || first < 0 || first >= end || end > array.shape[0])
  {
    throw nb::index_error("the layers are not in the array");
  }
  array.data = static_cast<char *>(array.data) + array.Bytes() / array.shape[0] * first;
  array.shape[0] = end - first;
  return array;
}

Array
Reshaped(Array array, std::vector<int64_t> shape)
{
  const int64_t count = array.Count();
  array.shape = std::move(shape);
  return array.Count() == count ? array : throw nb::value_error("the shape has another number of elements");
}

void
CopyFrom(const Array & to, const Array & from)
{
  if (to.Bytes() != from.Bytes() || (to.place == HostPlace) == (from.place == HostPlace))
  {
    throw nb::value_error("a copy goes between the host and a device, and arrays of one size");
  }
  Context context({ Backend::Cuda, 0, std::max(to.place, from.place), {}, nullptr });
  (to.place == HostPlace ? Download : Upload)(context, to.data, from.data, to.Bytes());
}

template <typename... TAccess>
nb::object
ExportAs(const nb::object & self)
{
  const auto &              array = nb::cast<const Array &>(self);
  const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
  const Code                code = array.type.isFloat ? Code::Float : (array.type.isSigned ? Code::Int : Code::UInt);
  return nb::ndarray<nb::array_api, TAccess...>(
           array.data,
           shape.size(),
           shape.data(),
           self,
           nullptr,
           { static_cast<uint8_t>(array.isBool ? Code::Bool : code), static_cast<uint8_t>(8 * array.type.bytes), 1 },
           array.place == HostPlace ? nb::device::cpu::value : nb::device::cuda::value,
           std::max(array.place, 0))
    .cast();
}

nb::object
Export(const nb::object & self)
{
  return nb::cast<const Array &>(self).isReadOnly ? ExportAs<nb::ro>(self) : ExportAs<>(self);
}

} // namespace

int64_t
Array::Count() const
{
  return std::accumulate(shape.begin(), shape.end(), int64_t{ 1 }, std::multiplies<>());
}

ElementType
TypeNamed(const std::string & name)
{
  for (const uint8_t bytes : { 1, 2, 4, 8 })
  {
    for (const ElementType type : { ElementType{ bytes, false, false }, { bytes, true, false }, { bytes, true, true } })
    {
      if (NameOf(type) == name)
      {
        return type;
      }
    }
  }
  throw Error(ErrorKind::InvalidInput, "there is no type " + name);
}

void
BindArray(nb::module_ & module)
{
  nb::class_<Array>(module, "Array")
    .def("__init__", Borrow)
    .def_static("on_device", OnDevice)
    .def_ro("shape", &Array::shape)
    .def_ro("device", &Array::place)
    .def_ro("is_read_only", &Array::isReadOnly)
    .def_prop_ro("dtype", [](const Array & array) { return array.isBool ? std::string("bool") : NameOf(array.type); })
    .def_prop_ro("address", [](const Array & array) { return reinterpret_cast<uintptr_t>(array.data); })
    .def("layers", Layers)
    .def("reshape", Reshaped)
    .def("copy_from", CopyFrom, WithoutGil())
    .def("export", Export, nb::sig("def export(self) -> typing.Any"));
}
} // namespace cudaseg::python
