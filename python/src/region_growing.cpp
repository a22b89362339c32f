// SPDX-License-Identifier: Apache-2.0
#include "bindings.h"
#include "region_growing/streaming/streamed.h"
#include "cudaseg/runtime/memory.h"

namespace cudaseg::python
{
namespace
{
/** The inputs are the pixels, the mask, the segments and the zones. There is a taker for each scale. Returns, if asked,
 * a table for each: of area, box, perimeter, means and deviations. */
std::vector<nb::object>
Grow(const Where &                   where,
     const GrowingJob &              job,
     const GrowingOptions &          options,
     const ReadLayers &              read,
     const std::vector<TakeLayers> & takers,
     uint64_t                        budget,
     const std::string &             scratch)
{
  CheckGrowing(options, job.shape, job.bands);
  const Workload work =
    HostWorkload(job.shape.Count(), cost::RegionGrowing, job.InputBytes() + sizeof(uint32_t) * takers.size());
  const std::vector<SegmentTable> tables = where.Run(work, [&](Context & context) {
    Inputs     inputs(context);
    const auto pull = [&](int64_t first, int64_t end) -> GrowingInput {
      inputs.Hold(read(first * LayersPerSlice(job.shape), end * LayersPerSlice(job.shape)));
      return {
        inputs[0].Get(), job.bands, inputs[1].As<uint8_t>(), inputs[2].As<uint32_t>(), inputs[3].As<uint32_t>()
      };
    };
    const uint64_t whole = InMemoryBytes(job, options) + job.shape.Count() * (job.InputBytes() + 8 * takers.size());
    if (whole > budget || (context.OnDevice() && whole > AvailableDeviceMemory() / 8 * 7))
    {
      StreamedSegments segments = [&] {
        try
        {
          return StreamedSegments(context, { pull, [&] { inputs.Release(); } }, job, options, budget, scratch);
        }
        catch (const BudgetError & error)
        {
          throw BudgetError(std::string(error.what()) + "; that is an estimate for streaming, and a memory of " +
                              DescribeBytes(whole) + " is surely enough",
                            whole);
        }
      }();
      for (size_t scale = 0; scale < takers.size(); ++scale)
      {
        WriteSlabs(context,
                   job.shape,
                   DivideUp(1 << 20, Squeezed(job.shape).Slice()),
                   takers[scale],
                   [&](int64_t first, int64_t end, Pixels labels) {
                     segments.Write(context.Threads(), scale, first, end, labels);
                   });
      }
      return std::move(segments.Tables());
    }
    std::deque<Output>  outputs;
    std::vector<Pixels> labels;
    labels.reserve(takers.size());
    for (const TakeLayers & take : takers)
    {
      labels.push_back(outputs.emplace_back(context, take(0, job.shape.nz), job.shape.Count()).Get());
    }
    std::vector<SegmentTable> found = GrowRegions(context, pull(0, Squeezed(job.shape).nz), job.shape, options, labels);
    std::for_each(outputs.begin(), outputs.end(), std::mem_fn(&Output::Finish));
    return found;
  });

  std::vector<nb::object> rows;
  for (size_t scale = 0; options.measure && scale < tables.size(); ++scale)
  {
    rows.push_back(RowsOf(tables[scale].Count(), [&, &table = tables[scale]](uint64_t label, const auto & put) {
      const auto [low, high] = table.Box(label);
      put(table.Area(label), low.x, low.y, low.z, high.x, high.y, high.z, table.Perimeter(label));
      for (int64_t i = 0; i < 2 * job.bands; ++i)
      {
        put(i < job.bands ? table.Mean(label, i) : table.Deviation(label, i - job.bands));
      }
    }));
  }
  return rows;
}
} // namespace

void
BindRegionGrowing(nb::module_ & module)
{
  BindChoice(module, "ShapeFeatures", { ShapeFeatures::Perimeter, ShapeFeatures::Moments });
  BindChoice(module, "MergeRule", { MergeRule::MutualBestFit, MergeRule::BestFit });
  nb::class_<GrowingOptions>(module, "GrowingOptions")
    .def(nb::init<>())
    .def_rw("scales", &GrowingOptions::scales)
    .def_rw("shape", &GrowingOptions::shape)
    .def_rw("compactness", &GrowingOptions::compactness)
    .def_rw("band_weights", &GrowingOptions::bandWeights)
    .def_rw("shape_features", &GrowingOptions::shapeFeatures)
    .def_rw("rule", &GrowingOptions::rule)
    .def_rw("min_size", &GrowingOptions::minimumSize)
    .def_rw("measure", &GrowingOptions::measure);
  nb::class_<GrowingJob>(module, "GrowingJob")
    .def("__init__",
         [](GrowingJob *        self,
            const Shape &       shape,
            const std::string & type,
            int64_t             bands,
            bool                mask,
            bool                segments,
            bool zones) { new (self) GrowingJob{ shape, TypeNamed(type), bands, mask, segments, zones }; });
  module.def("grow", Grow);
}
} // namespace cudaseg::python
