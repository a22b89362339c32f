// SPDX-License-Identifier: Apache-2.0
#include "watershed/merging/basin_graph.h"
#include "cudaseg/watershed/defaults.h"
#include "watershed/run.h"
#include "relief.h"

namespace cudaseg::python
{
namespace
{
/** `budget` is for the engine. `readBytes` is what Python takes for a voxel of the inputs. */
void
Flood(const Where &       where,
      const Flooding &    flooding,
      const ReadLayers &  read,
      const TakeLayers &  take,
      uint64_t            budget,
      uint64_t            readBytes,
      const std::string & scratch)
{
  where.Run(flooding.Work(), [&](Context & context) {
    const WatershedJob job = flooding.Job();
    // Slabs take at least this much for each voxel, and what is read for them comes on top.
    constexpr uint64_t SlabVoxelBytes = 10;
    const uint64_t     margins = flooding.splitsObjects ? job.shape.Count() * (readBytes + 5)
                                                        : 2 * flooding.Margin() * job.shape.Slice() * readBytes;
    const uint64_t     pulled = readBytes + (flooding.sigma || flooding.splitsObjects ? job.relief.bytes : 0);
    const uint64_t     whole = InMemoryBytes(job) + UsualGraphBytes(job) + pulled * job.shape.Count();
    const double       share =
      whole <= budget ? 1
                      : double{ SlabVoxelBytes } / static_cast<double>(SlabVoxelBytes + readBytes + job.labels.bytes);
    const uint64_t own =
      whole <= budget ? budget : static_cast<uint64_t>(static_cast<double>(budget - std::min(budget, margins)) * share);

    WatershedRun run;
    Relief       relief(context, flooding, read);
    try
    {
      run.Plan(context,
               { job, flooding.Options(), flooding.labelling, std::max<uint64_t>(own, 1), 0, scratch, pulled });
      if (run.Streams())
      {
        run.SegmentInSlabs(context, relief.Source());
        WriteSlabs(context, job.shape, run.SlabDepth(), take, [&](int64_t first, int64_t end, Pixels labels) {
          run.Write(context, first, end, labels);
        });
        return;
      }
      const WatershedInput input = relief.Read(0, job.shape.nz);
      Output               output(context, take(0, job.shape.nz), job.shape.Count());
      run.Segment(context, input, output.Get());
      output.Finish();
    }
    catch (const BudgetError & error)
    {
      const auto streamed = static_cast<uint64_t>(static_cast<double>(error.NeededBytes() + 1) / share) + margins;
      // A budget that holds the whole image is spent on that, and any graph then comes on top.
      const uint64_t inMemory = whole + (job.NeedsGraph() ? error.NeededBytes() : 0);
      const uint64_t needed = budget < whole && whole <= streamed + streamed / 8 ? inMemory : streamed;
      throw BudgetError(
        "a budget of " + DescribeBytes(budget) + " is too small for this watershed; give it a memory of " +
          DescribeBytes(needed) +
          (job.NeedsGraph() ? "; merging needs more for an image with many basins, and less for a smoother one" : ""),
        needed);
    }
  });
}
} // namespace

void
BindWatershed(nb::module_ & module)
{
  nb::class_<Labelling>(module, "Labelling")
    .def(nb::init<>())
    .def_rw("level", &Labelling::level)
    .def_rw("min_size", &Labelling::minimumSize)
    .def_rw("regions", &Labelling::regions)
    .def_rw("lines", &Labelling::lines);
  nb::class_<Flooding>(module, "Flooding")
    .def(nb::init<>())
    .def_rw("shape", &Flooding::shape)
    .def_rw("spacing", &Flooding::spacing)
    .def_rw("value_type", &Flooding::valueType)
    .def_rw("label_type", &Flooding::labelType)
    .def_rw("sigma", &Flooding::sigma, nb::arg().none())
    .def_rw("split_objects", &Flooding::splitsObjects)
    .def_rw("has_mask", &Flooding::hasMask)
    .def_rw("has_markers", &Flooding::hasMarkers)
    .def_rw("fully_connected", &Flooding::fullyConnected)
    .def_rw("slope", &Flooding::descendsBySlope)
    .def_rw("labelling", &Flooding::labelling)
    .def_prop_ro("needs_graph", [](const Flooding & flooding) { return flooding.Job().NeedsGraph(); })
    .def("check", [](const Flooding & flooding) {
      watershed::CheckLabelling(flooding.labelling, flooding.hasMarkers);
      flooding.Margin();
    });
  module.def("finest_spacing", FinestSpacing).def("splitting_level", SplittingLevel).def("watershed", Flood);
}
} // namespace cudaseg::python
