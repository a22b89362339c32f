// SPDX-License-Identifier: Apache-2.0

#include "commands/commands.h"
#include "common/error.h"
#include "common/text.h"
#include "image/spot_counter.h"
#include "job/result_writer.h"
#include "outputs/slicer_segments.h"

#include "cudaseg/watershed/segmenter.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{
/** Notes a sigma that was probably meant in another unit. */
void
NoteSigma(double sigma, const Geometry & geometry, const std::filesystem::path & path, Notes & notes)
{
  const double finest = geometry.FinestSpacing();
  if (sigma > 0 && geometry.spacingIsResolution && finest != 1)
  {
    notes.push_back("by the resolution in " + Quote(path) + ", a sigma of " + FormatRounded(sigma) + " mm is " +
                    FormatRounded(sigma / finest) + " pixels");
  }
  else if (sigma > static_cast<double>(*std::max_element(geometry.size.begin(), geometry.size.end())) * finest)
  {
    notes.push_back("--sigma is in the units of the spacing, which is " + FormatRounded(finest) +
                    ", so it smooths over the whole image");
  }
}

void
Run(WatershedSegmenter & segmenter, JobOptions options)
{
  options.reading.keepsIndices = segmenter.options.splitsObjects && !segmenter.options.threshold;
  const std::filesystem::path & markers = options.images.at("markers");
  SpotCounter                   spots; // The job's decoding thread fills it, so it must outlive the job.
  Job                           job("watershed", segmenter, options);
  // For uint16 the labels are made wider, so that an overflow can be answered with their count.
  segmenter.settings.labelType = ElementTypeOf(std::max(job.results.front().labelType, SampleType::UInt32));
  job.Open([&](std::size_t first, const Image & slab) { spots.Add(first, slab); });
  if (const std::vector<double> & sigma = segmenter.options.sigma; !sigma.empty())
  {
    if (sigma.size() == 2 && sigma[0] == std::floor(sigma[0]) && sigma[1] == std::floor(sigma[1]))
    {
      job.report.notes.push_back("--sigma is " + FormatNumber(sigma[0]) + " along x and " + FormatNumber(sigma[1]) +
                                 " along y; a fraction takes a decimal point");
    }
    NoteSigma(
      *std::max_element(sigma.begin(), sigma.end()), job.inputs->Header().geometry, options.input, job.report.notes);
  }
  ResultWriter writer(job,
                      segmenter.options.splitsObjects ? "Object" : "Basin",
                      markers.empty() ? "merge basins with --level or --regions" : "give fewer markers");
  // The colours of thousands of plain basins would only hide the image.
  writer.tintsPreview = !markers.empty() || segmenter.options.splitsObjects ||
                        segmenter.options.level.value_or(0) > 0 || segmenter.options.labelling.Merges();
  writer.givenLabels = ReadSlicerSegments(markers);

  MemoryRequest request;
  request.resultVoxelBytes =
    options.mean.empty() ? 0 : 2 * sizeof(double); // One slab is encoded while the next is painted.
  job.Start(request);
  job.Run("watershed");
  job.EndFiltering();
  if (!markers.empty() && segmenter.Count().count == 0)
  {
    job.report.notes.push_back(Quote(markers) + " marks no voxel that is segmented, so every label is 0");
  }
  if (spots.Count() > 1)
  {
    job.report.notes.push_back("the " + FormatNumber(spots.Count()) + " separate spots in " + Quote(markers) +
                               " all have one value, " + FormatNumber(spots.Value()) +
                               ", so they grow into one label; give each a value of its own for a label each");
  }
  writer.Write();
  writer.WriteMeans(
    0, [&](std::uint64_t label, double * mean) { *mean = segmenter.Mean(label); }, /* isThreadSafe */ false);
  job.Finish();
}
} // namespace

Command
DescribeWatershed()
{
  const auto segmenter = std::make_shared<WatershedSegmenter>();
  const auto options = std::make_shared<JobOptions>();
  Command    command{ "watershed", "Split an image into the basins of its gradient", "Watershed" };
  command.examples = {
    { "The 40 main regions of a scan", "scan.nii.gz labels.nii.gz --regions 40 --preview labels.png" },
    { "Regions that grow from your scribbles", "head.nii.gz labels.seg.nrrd --markers seeds.seg.nrrd" },
    { "Bright objects that touch, with a table",
      "dapi.tif cells.tif --threshold otsu --split-objects --table cells.csv" }
  };
  command.run = [=](Command &) { Run(*segmenter, *options); };
  AddInputOptions(command.options, *segmenter, *options);
  AddOutputOptions(command.options, *options);
  AddMeanOption(command.options, *options);
  return command;
}
} // namespace cudaseg::app
