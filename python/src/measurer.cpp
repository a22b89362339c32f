// SPDX-License-Identifier: Apache-2.0
// The engine's Measurer, with the steps that Dask shares out.

#include "bindings.h"

#include "cudaseg/measure/measurer.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

namespace cudaseg::python
{
namespace
{
using Words = Vector<uint64_t>;

void
SetOptions(Measurer & measurer, const std::map<std::string, OptionValue> & values, bool findsContacts)
{
  OptionList list;
  measurer.inputOptions.AddTo(list);
  measurer.options.AddTo(list);
  for (const auto & [name, value] : values)
  {
    list.Set(name, value);
  }
  list.Check();
  measurer.options.measuresLabels = !findsContacts;
  measurer.options.findsContacts = findsContacts;
}

/** Python asks for one table at a time, so a part is one array. */
Numpy<uint64_t>
RunPart(Measurer & measurer, int64_t first, int64_t end)
{
  Measurer::Part part;
  {
    const nb::gil_scoped_release release;
    part = measurer.RunPart(first, end);
  }
  return ToNumpy<uint64_t>(std::move(measurer.options.findsContacts ? part.contacts : part.labels));
}

void
Join(Measurer & measurer, const std::function<std::optional<Words>()> & next)
{
  measurer.Join([&]() -> std::optional<Measurer::Part> {
    const std::optional<Words> words = next();
    if (!words)
    {
      return std::nullopt;
    }
    Measurer::Part part;
    (measurer.options.findsContacts ? part.contacts : part.labels) = FromNumpy<uint64_t>(*words);
    return part;
  });
}
} // namespace

void
BindMeasurer(nb::module_ & module)
{
  nb::class_<Measurer>(module, "Measurer")
    .def(nb::init<>())
    .def_ro("settings", &Measurer::settings)
    .def("set_options", SetOptions)
    .def("set_inputs", &Measurer::SetInputs, WithoutGil())
    .def("has_alpha", [](const Measurer & measurer, size_t image) { return measurer.Bands(image).hasAlpha; })
    .def(
      "run", [](Measurer & measurer) { measurer.Run(); }, WithoutGil())
    .def("run_part", RunPart)
    .def("join", Join, WithoutGil())
    .def(
      "table",
      [](const Measurer & measurer) {
        return ToColumns(measurer.options.findsContacts ? measurer.GetContacts() : measurer.GetTable());
      },
      nb::sig("def table(self) -> dict[str, typing.Any]"));
}
} // namespace cudaseg::python
