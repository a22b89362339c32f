// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaPythonConversions_h
#define itkCudaPythonConversions_h

// Between the engine's types and Python's, for itkCudaPythonTypemaps.i. All of it needs the GIL, and keeps to Python's
// limited API. NumPy is reached through Python, so the build needs no header of it.

#include <Python.h>

#include "cudaseg/nuclei/nuclei.h"
#include "cudaseg/ray_tracing/ray_tracing.h"
#include "cudaseg/region_growing/region_growing.h"
#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/pool.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string>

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

// Tables are dictionaries of NumPy columns. Row i is label i + 1.

/** A NumPy array with an item for each label, of the type that `get(label)` returns and `dtype` names. */
template <typename TGet>
Object
ArrayOver(uint64_t labels, const char * dtype, const TGet & get)
{
  constexpr size_t ItemBytes = sizeof(get(labels));
  const Object     bytes = Own(PyByteArray_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(labels * ItemBytes)));
  char *           data = PyByteArray_AsString(bytes.get());
  for (uint64_t label = 1; label <= labels; ++label, data += ItemBytes)
  {
    const auto item = get(label);
    std::memcpy(data, &item, ItemBytes);
  }
  return Own(PyObject_CallMethod(Own(PyImport_ImportModule("numpy")).get(), "frombuffer", "Os", bytes.get(), dtype));
}

class Columns
{
public:
  explicit Columns(uint64_t labels)
    : m_Labels(labels)
  {
    this->Add("label", [](uint64_t label) { return label; });
  }

  /** Every kind of integer becomes int64. */
  template <typename TGet>
  void
  Add(const std::string & name, const TGet & get)
  {
    using Value = decltype(get(m_Labels));
    if constexpr (std::is_same_v<Value, bool>)
    {
      Put(m_Dictionary, name, ArrayOver(m_Labels, "bool", get));
    }
    else
    {
      static_assert(sizeof(Value) == 8);
      Put(m_Dictionary, name, ArrayOver(m_Labels, std::is_integral_v<Value> ? "int64" : "float64", get));
    }
  }

  /** What segments and regions have in common. */
  template <typename TTable>
  void
  AddExtents(const TTable & table)
  {
    this->Add("pixels", [&](uint64_t label) { return table.Area(label); });
    for (const size_t corner : { 0, 1 })
    {
      const std::string prefix = corner == 0 ? "min_" : "max_";
      this->Add(prefix + 'i', [&](uint64_t label) { return table.Box(label)[corner].x; });
      this->Add(prefix + 'j', [&](uint64_t label) { return table.Box(label)[corner].y; });
      this->Add(prefix + 'k', [&](uint64_t label) { return table.Box(label)[corner].z; });
    }
  }

  /** Columns `prefix`1, `prefix`2 and so on, of `get(label, band)`. */
  template <typename TGet>
  void
  AddBands(const std::string & prefix, int bands, const TGet & get)
  {
    for (int band = 0; band < bands; ++band)
    {
      this->Add(prefix + std::to_string(band + 1), [&](uint64_t label) { return get(label, band); });
    }
  }

  Object
  Finish()
  {
    return std::move(m_Dictionary);
  }

private:
  uint64_t m_Labels;
  Object   m_Dictionary{ Own(PyDict_New()) };
};

inline Object
SegmentColumns(const cudaseg::SegmentTable & table, int bands)
{
  Columns columns(table.Count());
  columns.AddExtents(table);
  columns.Add("perimeter", [&](uint64_t label) { return table.Perimeter(label); });
  columns.AddBands("mean_", bands, [&](uint64_t label, int band) { return table.Mean(label, band); });
  columns.AddBands("std_", bands, [&](uint64_t label, int band) { return table.Deviation(label, band); });
  return columns.Finish();
}

inline Object
RegionColumns(const cudaseg::RegionTable & table)
{
  Columns columns(table.Count());
  columns.AddExtents(table);
  columns.AddBands("mean_", table.Bands(), [&](uint64_t label, int band) { return table.Mean(label, band); });
  if (table.HasDepth())
  {
    const auto plane = [&](uint64_t label) {
      constexpr double None = std::numeric_limits<double>::quiet_NaN();
      return table.Plane(label).value_or(cudaseg::FittedPlane{ { None, None, None }, None, None });
    };
    columns.Add("mean_depth_m", [&](uint64_t label) { return table.MeanDepth(label); });
    for (const size_t axis : { 0, 1, 2 })
    {
      columns.Add(std::string("normal_") + "xyz"[axis], [&](uint64_t label) { return plane(label).normal[axis]; });
    }
    columns.Add("distance_m", [&](uint64_t label) { return plane(label).distance; });
    columns.Add("residual_m", [&](uint64_t label) { return plane(label).residual; });
  }
  return columns.Finish();
}

inline std::vector<cudaseg::Nucleus>
ReadAll(const cudaseg::Nuclei & nuclei)
{
  return nuclei.Count() > 0 ? nuclei.Read(1, nuclei.Count()) : std::vector<cudaseg::Nucleus>{};
}

inline Object
NucleusColumns(const cudaseg::Nuclei & nuclei)
{
  using cudaseg::Nucleus;
  const auto all = ReadAll(nuclei);
  Columns    columns(all.size());
  const auto add = [&](const char * name, auto member) {
    columns.Add(name, [&](uint64_t label) { return all[label - 1].*member; });
  };
  columns.Add("x_px", [&](uint64_t label) { return all[label - 1].centre[0]; });
  columns.Add("y_px", [&](uint64_t label) { return all[label - 1].centre[1]; });
  add("major_radius", &Nucleus::majorRadius);
  add("minor_radius", &Nucleus::minorRadius);
  add("angle", &Nucleus::angle);
  add("area", &Nucleus::area);
  add("pixels", &Nucleus::pixels);
  add("score", &Nucleus::score);
  add("stain", &Nucleus::stain);
  add("cut_by_edge", &Nucleus::isCut);
  return columns.Finish();
}

/** An array of nuclei by corners by x and y. */
inline Object
NucleusOutlines(const cudaseg::Nuclei & nuclei)
{
  const auto        all = ReadAll(nuclei);
  const std::string dtype = '(' + std::to_string(cudaseg::Nucleus{}.outline.size()) + ",2)f8";
  return ArrayOver(all.size(), dtype.c_str(), [&](uint64_t label) { return all[label - 1].outline; });
}
} // namespace itk::CudaPython

#endif
