// SPDX-License-Identifier: Apache-2.0
// The passes of the watershed that Dask shares out.

#include "bindings.h"

#include "cudaseg/watershed/segmenter.h"
#include "watershed/run.h"
#include "watershed/streaming/distributed.h"

namespace cudaseg::python
{
namespace
{
using namespace watershed;
using Words = Vector<uint64_t>;

/** A slab as a task has it. */
struct Task
{
  WatershedSegmenter & segmenter;
  Division             division;
  int64_t              slab;
  std::array<Words, 4> known;

  /** Calls `use(context, slab, distances)` without the GIL. */
  template <typename TUse>
  auto
  Run(const TUse & use) const
  {
    return RunStep(segmenter, [&](Context & context) {
      SeamDistances distances;
      std::transform(known.begin(), known.end(), distances.begin(), FromNumpy<uint64_t, uint64_t>);
      WorkerSlab workerSlab(context, division, slab, segmenter.Slabs(context), distances);
      return use(context, workerSlab, distances);
    });
  }

  auto
  Visit() const
  {
    auto [distances, minima, faces] = Run([](Context &, const WorkerSlab & workerSlab, SeamDistances & found) {
      return std::tuple(std::move(found), workerSlab.Minima(), workerSlab.Faces());
    });
    std::vector<Numpy<uint64_t>> lists;
    for (std::vector<uint64_t> & entries : distances)
    {
      lists.push_back(ToNumpy<uint64_t>(std::move(entries)));
    }
    return std::tuple(lists, minima, ToNumpy<uint32_t>(std::move(faces.ids)), ToNumpy<uint8_t>(std::move(faces.codes)));
  }

  auto
  BuildGraph(const Words & basins) const
  {
    SlabGraph part = Run([&](Context &, WorkerSlab & workerSlab, SeamDistances &) {
      return workerSlab.BuildGraph(FromNumpy<uint64_t>(basins));
    });
    return std::tuple(ToNumpy<uint64_t>(std::move(part.basins)),
                      ToNumpy<uint64_t>(std::move(part.measures)),
                      ToNumpy<uint64_t>(std::move(part.forest)));
  }

  void
  Paint(const Words & table, const Array & labels) const
  {
    const Slabs slabs = division.GetSlabs();
    Run([&](Context & context, const WorkerSlab & workerSlab, SeamDistances &) {
      return PaintInto(context,
                       labels,
                       (slabs.End(slab) - slabs.First(slab)) * slabs.shape.Slice(),
                       [&](Pixels pixels) { workerSlab.Paint(FromNumpy<uint64_t>(table), pixels); });
    });
  }
};
} // namespace

void
BindWatershedSlabs(nb::module_ & module)
{
  nb::class_<Division>(module, "Division")
    .def_prop_ro("count", [](const Division & division) { return division.GetSlabs().Count(); })
    .def_prop_ro("needs_graph", [](const Division & division) { return division.job.NeedsGraph(); })
    .def("seam_slices", [](const Division & division, int64_t slab) { return division.GetSlabs().SeamSlices(slab); });
  nb::class_<WatershedSegmenter, Segmenter>(module, "Watershed")
    .def(nb::init<>())
    .def("divide", [](const WatershedSegmenter & segmenter, int64_t depth, const Words & markerValues) {
      const WatershedRequest request = segmenter.Request();
      return Division{ request.job, request.options, depth, FromNumpy<uint64_t>(markerValues) };
    });
  nb::class_<Task>(module, "Slab")
    .def(nb::init<WatershedSegmenter &, Division, int64_t, std::array<Words, 4>>(), nb::keep_alive<1, 2>())
    .def("visit", &Task::Visit)
    .def("build_graph", &Task::BuildGraph)
    .def("paint", &Task::Paint);
  nb::class_<SlabJoiner>(module, "SlabJoiner")
    .def(nb::init<Division, std::string>())
    .def(
      "add_faces",
      [](SlabJoiner & joiner, uint64_t minima, const Vector<uint32_t> & ids, const Vector<uint8_t> & codes) {
        joiner.AddFaces(minima, { FromNumpy<uint32_t>(ids), FromNumpy<Code>(codes) });
      },
      WithoutGil())
    .def("basins", [](const SlabJoiner & joiner, int64_t slab) { return ToNumpy<uint64_t>(joiner.Basins(slab)); })
    .def(
      "add_graph",
      [](SlabJoiner & joiner, const Words & basins, const Words & measures, const Words & forest) {
        joiner.AddGraph({ FromNumpy<uint64_t>(basins), FromNumpy<BasinMeasures>(measures), FromNumpy<Pass>(forest) });
      },
      WithoutGil())
    .def(
      "choose",
      [](SlabJoiner & joiner, const WatershedSegmenter & segmenter) { joiner.Choose(segmenter.Request().labelling); },
      WithoutGil())
    .def("labels", [](const SlabJoiner & joiner, int64_t slab) { return ToNumpy<uint64_t>(joiner.Labels(slab)); });
}
} // namespace cudaseg::python
