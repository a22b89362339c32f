// SPDX-License-Identifier: Apache-2.0
#include "bindings.h"
#include "cudaseg/ray_tracing/segmenter.h"
#include "cudaseg/region_growing/segmenter.h"
#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/instruction_set.h"
#include "cudaseg/runtime/memory.h"
#include "cudaseg/runtime/version.h"

namespace cudaseg::python
{
namespace
{
void
Translate(const std::exception_ptr & thrown, void * /* payload */)
{
  try
  {
    std::rethrow_exception(thrown);
  }
  catch (const Error & error)
  {
    const ErrorKind kind = error.Kind();
    PyErr_SetString(kind == ErrorKind::InvalidInput ? PyExc_ValueError
                    : kind == ErrorKind::Backend    ? PyExc_RuntimeError
                    : kind == ErrorKind::Storage    ? PyExc_OSError
                                                    : PyExc_MemoryError,
                    error.what());
  }
}

nb::dict
Info()
{
  const CudaStatus &       status = GetCudaStatus();
  const Counters           counters = GetCounters();
  std::vector<std::string> devices;
  devices.reserve(status.devices.size());
  for (const DeviceInfo & device : status.devices)
  {
    devices.push_back(device.name);
  }
  nb::dict info;
  info["version"] = Version();
  info["instruction_set"] = CurrentInstructionSet();
  info["cuda_compiled"] = status.compiled;
  info["cuda_unavailable"] = status.unavailableReason;
  info["devices"] = devices;
  info["kernel_launches"] = counters.kernelLaunches;
  info["uploads"] = counters.uploads;
  info["downloads"] = counters.downloads;
  info["team_seconds"] = counters.teamSeconds;
  return info;
}
} // namespace

} // namespace cudaseg::python

NB_MODULE(_engine, module) // NOLINT: the macro's own code.
{
  using namespace cudaseg;
  using namespace cudaseg::python;
  nb::set_leak_warnings(false); // Defaults of the package's functions outlive the module.
  nb::register_exception_translator(Translate);
  module.attr("version") = Version();
  module
    .def("info",
         Info,
         nb::sig("def info() -> dict[str, typing.Any]"),
         "Describes this build and machine: the version, the instruction set, and the GPUs or why there is none.")
    .def("empty_pool", EmptyPool, "Frees the memory that is kept for later calls, on the host and on every GPU.");
  BindArray(module);
  BindFilters(module);
  BindSegmenter(module);
  BindMeasurer(module);
  BindPolygons(module);
  // A filter is one line here. The first two also have the steps that Dask shares out.
  BindWatershedSlabs(module);
  BindNucleiTiles(module);
  nb::class_<RegionGrowingSegmenter, Segmenter>(module, "RegionGrowing").def(nb::init<>());
#if CUDASEG_WITH_RAY_TRACING
  nb::class_<RayTracingSegmenter, Segmenter>(module, "RayTracing")
    .def(nb::init<>())
    .def("reset_options",
         [](RayTracingSegmenter & segmenter) {
           segmenter.options = {};
           segmenter.inputOptions = {};
           segmenter.settings.device = -1;
         })
    .def("reset_tracking", &RayTracingSegmenter::ResetTracking);
#endif
  BindSlides(module);
}
