// SPDX-License-Identifier: Apache-2.0
// The passes of the watershed that Dask shares out.

#include "bindings.h"

#include "cudaseg/runtime/transfer.h"
#include "cudaseg/watershed/segmenter.h"
#include "watershed/run.h"
#include "watershed/streaming/distributed.h"

namespace cudaseg::python
{
namespace
{
using namespace watershed;
using Words = Vector<uint64_t>;
using Bytes = Vector<uint8_t>;

/** Bytes in a context's memory, which are null if there are none. */
struct InContext
{
  InContext(Context & context, const Bytes & bytes)
    : copy(context, context.OnDevice() ? static_cast<int64_t>(bytes.size()) : 0)
    , data(bytes.size() == 0 ? nullptr : (context.OnDevice() ? copy.Data() : bytes.data()))
  {
    if (copy.Count() > 0)
    {
      Upload(context, copy.Data(), bytes.data(), bytes.size());
    }
  }

  Buffer<uint8_t> copy;
  const uint8_t * data;
};

/** A slab as a task has it. */
struct Task
{
  WatershedSegmenter & segmenter;
  Division             division;
  int64_t              slab;
  std::array<Words, 4> known;
  Bytes                flooded; ///< For a flooded job, the bytes of the relief, with the slab's margins.
  Bytes secondRound; ///< In the third round for markers, the second's distances with the same margins. Otherwise empty.

  /** The segmenter's slabs, whose relief is replaced for a flooded job. */
  SlabSource
  Source(Context & context, const uint8_t * relief) const
  {
    const SlabSource source = segmenter.Slabs(context);
    const auto       read = [this, source, relief](int64_t first, int64_t end) {
      const size_t voxels = (end - first) * division.GetSlabs().shape.Slice();
      if (flooded.size() != voxels * division.job.relief.bytes ||
          (secondRound.size() != 0 && secondRound.size() != voxels))
      {
        throw Error(ErrorKind::InvalidInput,
                    "the result of an earlier round has another size than the slab with its margins");
      }
      WatershedInput input = source.read(first, end);
      input.relief = { relief, division.job.relief };
      return input;
    };
    return division.job.isFlooded ? SlabSource{ read, source.release } : source;
  }

  /** Calls `use(context, slab, distances)` without the GIL. */
  template <typename TUse>
  auto
  Run(const TUse & use) const
  {
    return RunStep(segmenter, [&](Context & context) {
      SeamDistances distances;
      std::transform(known.begin(), known.end(), distances.begin(), FromNumpy<uint64_t, uint64_t>);
      const InContext relief(context, flooded);
      const InContext marks(context, secondRound);
      WorkerSlab      workerSlab(context, division, slab, Source(context, relief.data), distances, marks.data);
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

  auto
  Flood(const Words & levels) const
  {
    return ToNumpy<uint8_t>(Run([&](Context &, const WorkerSlab & workerSlab, SeamDistances &) {
      return workerSlab.Flood(FromNumpy<uint64_t>(levels));
    }));
  }

  auto
  Distances() const
  {
    return ToNumpy<uint8_t>(
      Run([](Context &, const WorkerSlab & workerSlab, SeamDistances &) { return workerSlab.Distances(); }));
  }

  auto
  Codes() const
  {
    return ToNumpy<uint8_t>(
      Run([](Context &, const WorkerSlab & workerSlab, SeamDistances &) { return workerSlab.Codes(); }));
  }

  auto
  Sum(const Words & table) const
  {
    const Slabs slabs = division.GetSlabs();
    return ToNumpy<uint64_t>(Run([&](Context & context, const WorkerSlab & workerSlab, SeamDistances &) {
      const ElementType  type = division.job.labels;
      const Buffer<char> labels(context, (slabs.End(slab) - slabs.First(slab)) * slabs.shape.Slice() * type.bytes);
      workerSlab.Paint(FromNumpy<uint64_t>(table), { labels.Data(), type });
      return segmenter.SumSlab(context, slabs.First(slab), slabs.End(slab), { labels.Data(), type });
    }));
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

nb::dict
JoinSums(const WatershedSegmenter & segmenter, const std::function<std::optional<Words>()> & next)
{
  return ToColumns(segmenter.JoinSums([&] {
    const std::optional<Words> words = next();
    return words ? std::optional(FromNumpy<uint64_t>(*words)) : std::nullopt;
  }));
}
} // namespace

void
BindWatershedSlabs(nb::module_ & module)
{
  nb::class_<Division>(module, "Division")
    .def_prop_ro("count", [](const Division & division) { return division.GetSlabs().Count(); })
    .def_prop_ro("needs_graph", [](const Division & division) { return division.job.NeedsGraph(); })
    .def_prop_ro("margin", [](const Division &) { return WorkerSlab::Margin; })
    .def("seam_slices", [](const Division & division, int64_t slab) { return division.GetSlabs().SeamSlices(slab); });
  nb::class_<WatershedSegmenter, Segmenter>(module, "Watershed")
    .def(nb::init<>())
    .def("reset_options",
         [](WatershedSegmenter & segmenter) {
           segmenter.options = {};
           segmenter.inputOptions = {};
         })
    .def(
      "join_sums", JoinSums, nb::sig("def join_sums(self, next: Callable[[], typing.Any], /) -> dict[str, typing.Any]"))
    .def_rw("keeps_basins", &WatershedSegmenter::keepsBasins)
    .def("divide", [](const WatershedSegmenter & segmenter, int64_t depth, bool isFlooded, const Words & markerValues) {
      const WatershedRequest request = segmenter.Request();
      return Division{
        isFlooded ? request.job.Flooded() : request.job, request.options, depth, FromNumpy<uint64_t>(markerValues)
      };
    });
  nb::class_<Task>(module, "Slab")
    .def(nb::init<WatershedSegmenter &, Division, int64_t, std::array<Words, 4>, Bytes, Bytes>(),
         nb::keep_alive<1, 2>())
    .def("visit", &Task::Visit)
    .def("build_graph", &Task::BuildGraph)
    .def("flood", &Task::Flood)
    .def("distances", &Task::Distances)
    .def("codes", &Task::Codes)
    .def("sum", &Task::Sum)
    .def("paint", &Task::Paint);
  nb::class_<WindingPlateaus>(module, "WindingPlateaus")
    .def(nb::init<Division, std::string>())
    .def(
      "add_codes",
      [](WindingPlateaus & plateaus, int64_t slab, const Bytes & codes) {
        plateaus.AddCodes(slab, FromNumpy<uint8_t>(codes));
      },
      WithoutGil())
    .def("search", [](const WindingPlateaus & plateaus, const Words & voxels) {
      auto slices = [&] {
        const nb::gil_scoped_release release;
        return plateaus.Search(FromNumpy<uint64_t>(voxels));
      }();
      std::vector<std::tuple<int64_t, Numpy<uint64_t>>> lists;
      lists.reserve(slices.size());
      for (auto & [z, entries] : slices)
      {
        lists.emplace_back(z, ToNumpy<uint64_t>(std::move(entries)));
      }
      return lists;
    });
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
      [](SlabJoiner & joiner, int64_t slab, const Words & basins, const Words & measures, const Words & forest) {
        joiner.AddGraph(slab,
                        { FromNumpy<uint64_t>(basins), FromNumpy<BasinMeasures>(measures), FromNumpy<Pass>(forest) });
      },
      WithoutGil())
    .def(
      "choose",
      [](SlabJoiner & joiner, const WatershedSegmenter & segmenter) { joiner.Choose(segmenter.Request().labelling); },
      WithoutGil())
    .def("values", [](const SlabJoiner & joiner, int64_t slab) { return ToNumpy<uint64_t>(joiner.Values(slab)); });
}
} // namespace cudaseg::python
