// SPDX-License-Identifier: Apache-2.0

#include "commands/nuclei.h"

#include "commands/nuclei_pipeline.h"
#include "common/error.h"
#include "common/text.h"
#include "io/tiff/tiff.h"
#include "outputs/nucleus_files.h"

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

/** In micrometres, or 0 if it is unknown and not needed. */
std::array<double, 2>
ChoosePixelSize(const NucleiOptions & options, const Geometry & geometry, const fs::path & path, Notes & notes)
{
  const Vector3               spacing = geometry.InMillimetres().spacing;
  const bool                  isMicrometres = geometry.unit && geometry.unit->symbol == "um";
  const std::array<double, 2> stated{ isMicrometres ? geometry.spacing[0] : 1000 * spacing[0],
                                      isMicrometres ? geometry.spacing[1] : 1000 * spacing[1] };
  const bool                  isPlausible = IsPlausiblePixel(stated) && !geometry.geoReference;
  if (options.pixelSize)
  {
    const double size = *options.pixelSize;
    if (!IsPlausiblePixel({ size, size }))
    {
      throw InputError("--mpp " + FormatNumber(size) + " is implausible for nuclei; give micrometres a pixel, from " +
                       FormatNumber(FinestPlausiblePixel) + " to " + FormatNumber(CoarsestPlausiblePixel));
    }
    if (isPlausible && std::abs(stated[0] - size) > 0.05 * size)
    {
      notes.push_back(Quote(path) + " gives a pixel of " + FormatRounded(stated[0]) + " um; using --mpp instead");
    }
    // The option gives the pixel's width, and the file its shape.
    const double height = size * (spacing[1] / spacing[0]);
    if (!IsPlausiblePixel({ size, height }))
    {
      throw InputError("with --mpp " + FormatNumber(size) + ", the pixels of " + Quote(path) + " are " +
                       FormatRounded(height) + " um high, which is implausible; correct their shape with --spacing");
    }
    return { size, height };
  }
  if (isPlausible)
  {
    return stated;
  }
  const std::string cause = Quote(path) + (spacing[0] == 1 && spacing[1] == 1
                                             ? " gives no pixel size"
                                             : " gives an implausible pixel size, " + FormatRounded(stated[0]) + " um");
  if (options.detection.stain == Stain::HE || options.minimumRadius || options.maximumRadius)
  {
    throw InputError(cause + "; give it in micrometres with --mpp, such as 0.25 for a scan at 40x or 0.5 at 20x");
  }
  notes.push_back(cause + ", so lengths are in pixels; --mpp gives micrometres");
  return {};
}

void
RequireSuitable(const Image & header, Stain stain, const fs::path & path, Notes & notes)
{
  if (header.geometry.size[2] > 1)
  {
    throw InputError(Quote(path) + " is a volume of " + header.geometry.SizeText() +
                     " voxels, and nuclei are found in 2D; extract a slice or a projection");
  }
  const std::string bands =
    Quote(path) + " has " + FormatNumber(header.bands) + (header.bands == 1 ? " band" : " bands");
  if (stain == Stain::HE && header.bands != 3)
  {
    throw InputError(
      bands + ", and H&E needs red, green and blue; for bright nuclei on a dark ground, use --stain fluorescence");
  }
  if (stain == Stain::Fluorescence && header.bands > 1)
  {
    notes.push_back(bands + "; using their mean; if only one shows nuclei, choose it with --channel");
  }
}

Parameters
DescribeOptions(const NucleusOptions & detection, const NucleiOptions & options)
{
  return { { "stain", Printed(detection.stain) },
           { "energy", Printed(detection.energy) },
           { "mpp",
             std::vector<double>(detection.pixelSize.begin(),
                                 detection.pixelSize.begin() + (detection.pixelSize[0] > 0 ? 2 : 0)) },
           { "min_radius", detection.minimumRadius },
           { "max_radius", detection.maximumRadius },
           { "sensitivity", detection.sensitivity },
           { "seed", detection.seed },
           { "probability", !options.probability.empty() } };
}

double
VariationOf(const SizeSpread & spread)
{
  return spread.count > 0 ? spread.areaDeviation / spread.meanArea : 0;
}

Parameters
DescribeSpread(const SizeSpread & spread, const std::string & unit)
{
  return { { "length_unit", unit },
           { "whole_nuclei", spread.count },
           { "area_mean", spread.meanArea },
           { "area_deviation", spread.areaDeviation },
           { "area_variation", VariationOf(spread) },
           { "diameter_percentiles", std::vector<double>(spread.diameters.begin(), spread.diameters.end()) } };
}

} // namespace

void
RunNuclei(CommonOptions common, const NucleiOptions & options)
{
  common.expectsRgba = common.expectsRgba || options.detection.stain == Stain::HE;
  Job job("nuclei", common);
  job.CallLabels("Nucleus", "segment a part of the image, with --mask or by cropping it");
  if (!options.geojson.empty())
  {
    job.Files().DeclareText(options.geojson, "--geojson", GeoJsonText);
  }
  if (options.checkpoint == StandardStream)
  {
    throw InputError("--checkpoint cannot be standard output; name a file");
  }
  if (!options.checkpoint.empty())
  {
    job.Files().Declare(options.checkpoint, "--checkpoint"); // Only so that it is no other file of the run.
  }
  Reading reading;
  reading.keepsBands = reading.infinityIsMissing = reading.findsObjects = true;
  JobInputs &      inputs = job.Open(reading, { options.probability });
  const Geometry & geometry = inputs.Header().geometry;
  Report &         report = job.GetReport();
  RequireSuitable(inputs.Header(), options.detection.stain, common.input, report.notes);
  NucleusOptions detection = options.detection;
  detection.pixelSize = ChoosePixelSize(options, geometry, common.input, report.notes);
  detection.minimumRadius = options.minimumRadius.value_or(0);
  detection.maximumRadius = options.maximumRadius.value_or(0);

  // ITK cannot read labels from a tiled TIFF, so only an image that is too large for it anyway gets one.
  constexpr std::size_t Huge = std::size_t{ 1 } << 28U;
  const ResultFiles &   files = job.Results().front();
  Demand                demand;
  if (files.labels.GetFormat().format == Format::Tiff && (inputs.GetSlide() != nullptr || geometry.VoxelCount() > Huge))
  {
    job.WriteTiles();
    demand.fixedBytes =
      static_cast<double>((geometry.size[0] + 2 * TiffTileSize) * TiffTileSize * SizeOf(job.LabelType()));
  }
  NucleiInputs boxes(job, options.probability);
  const auto   pipeline =
    NucleiPipeline::For(job, boxes, detection, { common.scratch.string(), options.checkpoint.string() });
  const Nuclei nuclei = pipeline->Run(demand);
  job.EndFiltering();
  boxes.ShowSlide();
  job.WriteLabels(files, pipeline->Labels());

  const std::string unit = detection.pixelSize[0] > 0 ? "um" : "px";
  {
    const ScopedTimer timer(report.writeSeconds);
    if (!files.table.empty())
    {
      WriteNucleusTable(nuclei, unit, job.Files().Stage(files.table), job.GetShares().encoder);
    }
    if (!options.geojson.empty())
    {
      WriteNucleusGeoJson(nuclei, unit, geometry, job.Files().Stage(options.geojson), job.GetShares().encoder);
    }
  }
  const SizeSpread spread = nuclei.Spread();
  report.findings = DescribeSpread(spread, unit);
  job.Finish(pipeline->GetOutcome(), DescribeOptions(detection, options));
  if (std::error_code ignored; !options.checkpoint.empty())
  {
    fs::remove(options.checkpoint, ignored);
  }
  if (spread.count > 0)
  {
    job.PrintLine("of " + FormatNumber(spread.count) + " whole nuclei: median diameter " +
                  FormatRounded(spread.diameters[2]) + ' ' + unit + " (quartiles " +
                  FormatRounded(spread.diameters[1]) + " and " + FormatRounded(spread.diameters[3]) +
                  "), coefficient of variation of the area " + FormatRounded(VariationOf(spread)));
  }
}

} // namespace cudaseg::app
