// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/distributed.h"
#include "relief.h"

namespace cudaseg::python
{
namespace
{
using namespace watershed;
using Words = Vector<uint64_t>;

struct Divided
{
  Divided(const Flooding & asked, int64_t depth, const Words & markerValues)
    : flooding(asked)
    , division{ asked.Job(), asked.Options(), depth, FromNumpy<uint64_t>(markerValues) }
  {}

  Flooding flooding;
  Division division;
};

/** A slab as a task has it. */
struct Task
{
  Where                where;
  Divided              divided;
  int64_t              slab;
  ReadLayers           read;
  std::array<Words, 4> known;

  /** Calls `use(context, slab, distances)` without the GIL. */
  template <typename TUse>
  auto
  Run(const TUse & use) const
  {
    return where.Run(divided.flooding.Work(), [&](Context & context) {
      SeamDistances distances;
      std::transform(known.begin(), known.end(), distances.begin(), FromNumpy<uint64_t, uint64_t>);
      Relief     relief(context, divided.flooding, read);
      WorkerSlab workerSlab(context, divided.division, slab, relief.Source(), distances);
      return use(context, workerSlab, distances);
    });
  }

  nb::tuple
  Visit() const
  {
    auto [distances, minima, faces] = Run([](Context &, const WorkerSlab & workerSlab, SeamDistances & found) {
      return std::tuple(std::move(found), workerSlab.Minima(), workerSlab.Faces());
    });
    nb::list lists;
    for (std::vector<uint64_t> & entries : distances)
    {
      lists.append(ToNumpy<uint64_t>(std::move(entries)));
    }
    return nb::make_tuple(
      lists, minima, ToNumpy<uint32_t>(std::move(faces.ids)), ToNumpy<uint8_t>(std::move(faces.codes)));
  }

  nb::tuple
  BuildGraph(const Words & basins) const
  {
    SlabGraph part = Run([&](Context &, WorkerSlab & workerSlab, SeamDistances &) {
      return workerSlab.BuildGraph(FromNumpy<uint64_t>(basins));
    });
    return nb::make_tuple(ToNumpy<uint64_t>(std::move(part.basins)),
                          ToNumpy<uint64_t>(std::move(part.measures)),
                          ToNumpy<uint64_t>(std::move(part.forest)));
  }

  void
  Paint(const Words & table, const Array & labels) const
  {
    const Slabs slabs = divided.division.GetSlabs();
    Run([&](Context & context, const WorkerSlab & workerSlab, SeamDistances &) {
      Output output(context, labels, (slabs.End(slab) - slabs.First(slab)) * slabs.shape.Slice());
      workerSlab.Paint(FromNumpy<uint64_t>(table), output.Get());
      output.Finish();
    });
  }
};
} // namespace

void
BindWatershedSlabs(nb::module_ & module)
{
  nb::class_<Divided>(module, "Division")
    .def(nb::init<const Flooding &, int64_t, const Words &>())
    .def_prop_ro("count", [](const Divided & divided) { return divided.division.GetSlabs().Count(); })
    .def("seam_slices",
         [](const Divided & divided, int64_t slab) { return divided.division.GetSlabs().SeamSlices(slab); });
  nb::class_<Task>(module, "Slab")
    .def(nb::init<Where, Divided, int64_t, ReadLayers, std::array<Words, 4>>())
    .def("visit", &Task::Visit)
    .def("survey", &Task::BuildGraph)
    .def("paint", &Task::Paint);
  nb::class_<SlabJoiner>(module, "SlabJoiner")
    .def("__init__",
         [](SlabJoiner * self, const Divided & divided, const std::string & scratch) {
           new (self) SlabJoiner(divided.division, scratch);
         })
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
      "choose", [](SlabJoiner & joiner, const Labelling & labelling) { joiner.Choose(labelling); }, WithoutGil())
    .def("labels", [](const SlabJoiner & joiner, int64_t slab) { return ToNumpy<uint64_t>(joiner.Labels(slab)); });
}
} // namespace cudaseg::python
