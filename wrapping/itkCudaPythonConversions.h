// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaPythonConversions_h
#define itkCudaPythonConversions_h

// Between the engine's types and Python's, for itkCudaPythonTypemaps.i. All of it needs the GIL, and keeps to Python's
// limited API. NumPy is reached through Python, so the build needs no header of it.

#include <Python.h>

#include "cudaseg/nuclei/segmenter.h"
#include "cudaseg/ray_tracing/ray_tracing.h"
#include "cudaseg/region_growing/region_growing.h"
#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/pool.h"

#include <algorithm>
#include <cctype>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace itk::CudaPython
{
/** Thrown once Python's exception is set. */
struct Failure
{};

[[noreturn]] inline void
Raise(PyObject * type, const std::string & message)
{
  PyErr_SetString(type, message.c_str());
  throw Failure{};
}

/** Runs `action`. If that throws, Python's exception is set and the result is false. */
template <typename TAction>
bool
Succeeds(const TAction & action)
{
  try
  {
    action();
    return true;
  }
  catch (const Failure &)
  {
    return false;
  }
  catch (const std::exception & error)
  {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return false;
  }
}

using Object = std::unique_ptr<PyObject, decltype(&Py_DecRef)>;

/** Takes the new reference that a call of Python returned. */
inline Object
Own(PyObject * result)
{
  if (result == nullptr)
  {
    throw Failure{};
  }
  return { result, &Py_DecRef };
}

/** What `make` returns, as a new reference, or null with Python's exception set. */
template <typename TMake>
PyObject *
Result(const TMake & make)
{
  PyObject * result = nullptr;
  Succeeds([&] { result = make().release(); });
  return result;
}

inline void
Put(const Object & dictionary, const std::string & key, const Object & value)
{
  if (PyDict_SetItemString(dictionary.get(), key.c_str(), value.get()) != 0)
  {
    throw Failure{};
  }
}

// Enumerations are strings.

template <typename TEnum>
using Names = std::initializer_list<std::pair<const char *, TEnum>>;

template <typename TEnum>
TEnum
ParseName(PyObject * object, Names<TEnum> names)
{
  const bool  isText = PyUnicode_Check(object);
  std::string text = isText ? PyBytes_AsString(Own(PyUnicode_AsUTF8String(object)).get()) : "";
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::string choices;
  for (const auto & [name, value] : names)
  {
    if (text == name)
    {
      return value;
    }
    choices += (choices.empty() ? "'" : ", '") + std::string(name) + "'";
  }
  PyErr_Format(isText ? PyExc_ValueError : PyExc_TypeError, "expected one of %s, not %R", choices.c_str(), object);
  throw Failure{};
}

template <typename TEnum>
Object
NameOf(TEnum wanted, Names<TEnum> names)
{
  for (const auto & [name, value] : names)
  {
    if (value == wanted)
    {
      return Own(PyUnicode_FromString(name));
    }
  }
  Raise(PyExc_RuntimeError, "this value has no name in Python");
}

// Parameters

inline void
FromPython(PyObject * object, double & value)
{
  value = PyFloat_AsDouble(object);
  if (PyErr_Occurred() != nullptr)
  {
    throw Failure{};
  }
}

inline void
FromPython(PyObject * object, uint64_t & value)
{
  value = PyLong_AsUnsignedLongLong(Own(PyNumber_Index(object)).get());
  if (PyErr_Occurred() != nullptr)
  {
    throw Failure{};
  }
}

template <typename T>
void
FromPython(PyObject * object, std::optional<T> & value)
{
  value.reset();
  if (object != Py_None)
  {
    FromPython(object, value.emplace());
  }
}

inline void
FromPython(PyObject * object, std::vector<double> & values)
{
  const Object items = Own(PySequence_Tuple(object));
  values.resize(PyTuple_Size(items.get()));
  for (size_t i = 0; i < values.size(); ++i)
  {
    FromPython(PyTuple_GetItem(items.get(), static_cast<Py_ssize_t>(i)), values[i]);
  }
}

template <size_t VLength>
void
FromPython(PyObject * object, std::array<double, VLength> & values)
{
  std::vector<double> items;
  FromPython(object, items);
  if (items.size() != VLength)
  {
    Raise(PyExc_ValueError, "expected " + std::to_string(VLength) + " numbers, not " + std::to_string(items.size()));
  }
  std::copy(items.begin(), items.end(), values.begin());
}

constexpr std::array<const char *, 5> CameraKeys{ "fx", "fy", "cx", "cy", "units_per_metre" };

/** From a dictionary with those keys, or from five numbers in their order. None is no camera. */
inline void
FromPython(PyObject * object, cudaseg::Camera & camera)
{
  std::array<double, CameraKeys.size()> values{};
  if (PyDict_Check(object))
  {
    for (size_t i = 0; i < values.size(); ++i)
    {
      FromPython(Own(PyMapping_GetItemString(object, CameraKeys[i])).get(), values[i]);
    }
  }
  else if (object != Py_None)
  {
    FromPython(object, values);
  }
  camera = { values[0], values[1], values[2], values[3], values[4] };
}

// Results

inline Object
ToPython(double value)
{
  return Own(PyFloat_FromDouble(value));
}

inline Object
ToPython(uint64_t value)
{
  return Own(PyLong_FromUnsignedLongLong(value));
}

inline Object
ToPython(int value)
{
  return Own(PyLong_FromLong(value));
}

inline Object
ToPython(bool value)
{
  return Own(PyBool_FromLong(value));
}

inline Object
ToPython(const std::string & text)
{
  return Own(PyUnicode_FromString(text.c_str()));
}

template <typename T>
Object
ToPython(const std::optional<T> & value)
{
  return value ? ToPython(*value) : Own(Py_BuildValue(""));
}

inline Object
ToPython(const cudaseg::DeviceInfo & device);

template <typename T>
Object
ToPython(const std::vector<T> & values)
{
  Object tuple = Own(PyTuple_New(static_cast<Py_ssize_t>(values.size())));
  for (size_t i = 0; i < values.size(); ++i)
  {
    PyTuple_SetItem(tuple.get(), static_cast<Py_ssize_t>(i), ToPython(values[i]).release());
  }
  return tuple;
}

/** A dictionary of the values, under the keys in their order. */
template <typename... TValues>
Object
Dictionary(const std::array<const char *, sizeof...(TValues)> & keys, const TValues &... values)
{
  Object dictionary = Own(PyDict_New());
  auto   key = keys.begin();
  (Put(dictionary, *key++, ToPython(values)), ...);
  return dictionary;
}

inline Object
ToPython(const cudaseg::DeviceInfo & device)
{
  return Dictionary({ "index", "name", "major", "minor", "memory_bytes" },
                    device.index,
                    device.name,
                    device.major,
                    device.minor,
                    device.memoryBytes);
}

inline Object
ToPython(const cudaseg::CudaStatus & status)
{
  return Dictionary({ "compiled", "emulated", "unavailable_reason", "devices" },
                    status.compiled,
                    status.emulated,
                    status.unavailableReason,
                    status.devices);
}

inline Object
ToPython(const cudaseg::Counters & counters)
{
  return Dictionary({ "kernel_launches", "uploads", "uploaded_bytes", "downloads", "downloaded_bytes" },
                    counters.kernelLaunches,
                    counters.uploads,
                    counters.uploadedBytes,
                    counters.downloads,
                    counters.downloadedBytes);
}

inline Object
ToPython(const cudaseg::PoolUsage & usage)
{
  return Dictionary(
    { "in_use_bytes", "peak_bytes", "cached_bytes" }, usage.inUseBytes, usage.peakBytes, usage.cachedBytes);
}

inline Object
ToPython(const cudaseg::Camera & camera)
{
  return Dictionary(CameraKeys, camera.fx, camera.fy, camera.cx, camera.cy, camera.unitsPerMetre);
}

/** The keys are the filter's parameters, so the dictionary can be passed on as keywords. */
inline Object
ToPython(const cudaseg::RayThresholds & thresholds)
{
  return Dictionary({ "noise", "edge_threshold", "link_threshold", "depth_noise" },
                    thresholds.noise,
                    thresholds.edge,
                    thresholds.link,
                    thresholds.depthNoise);
}

inline Object
ToPython(const cudaseg::SizeSpread & spread)
{
  return Dictionary({ "count", "mean_area", "area_deviation", "diameters" },
                    spread.count,
                    spread.meanArea,
                    spread.areaDeviation,
                    std::vector<double>(spread.diameters.begin(), spread.diameters.end()));
}

/** One column as a NumPy array, with the type that the cudaseg package gives it. */
inline Object
ToPython(const cudaseg::Table::Column & column, const std::vector<cudaseg::Table::Cell> & cells)
{
  using Type = cudaseg::Table::Column::Type;
  const auto   isHuge = [](cudaseg::Table::Cell cell) { return cell.whole > INT64_MAX; };
  const char * dtype = column.type == Type::Real                         ? "float64"
                       : std::any_of(cells.begin(), cells.end(), isHuge) ? "uint64"
                                                                         : "int64";
  const Object numpy = Own(PyImport_ImportModule("numpy"));
  const Object bytes = Own(PyByteArray_FromStringAndSize(reinterpret_cast<const char *>(cells.data()),
                                                         static_cast<Py_ssize_t>(cells.size() * sizeof(cells[0]))));
  Object       flat = Own(PyObject_CallMethod(numpy.get(), "frombuffer", "Os", bytes.get(), dtype));
  if (column.width > 1) // Outlines become an array of arrays, which is a column that pandas takes.
  {
    const Object rows =
      Own(PyObject_CallMethod(flat.get(), "reshape", "iii", -1, static_cast<int>(column.width / 2), 2));
    return Own(PyObject_CallMethod(numpy.get(), "fromiter", "Os", rows.get(), "object"));
  }
  return column.type == Type::Flag ? Own(PyObject_CallMethod(flat.get(), "astype", "s", "bool")) : std::move(flat);
}

/** A dictionary of NumPy columns. */
inline Object
ToPython(const cudaseg::Table & table)
{
  constexpr uint64_t    BatchRows = 1024;
  cudaseg::Table::Batch cells(table.columns.size());
  for (uint64_t first = 0; first < table.rows; first += BatchRows)
  {
    const cudaseg::Table::Batch batch = table.read(first, std::min(BatchRows, table.rows - first));
    for (size_t column = 0; column < cells.size(); ++column)
    {
      cells[column].insert(cells[column].end(), batch[column].begin(), batch[column].end());
    }
  }
  Object dictionary = Own(PyDict_New());
  for (size_t column = 0; column < cells.size(); ++column)
  {
    Put(dictionary, table.columns[column].name, ToPython(table.columns[column], std::exchange(cells[column], {})));
  }
  return dictionary;
}
} // namespace itk::CudaPython

#endif
