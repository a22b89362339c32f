// SPDX-License-Identifier: Apache-2.0

#include "commands/commands.h"
#include "common/error.h"
#include "common/text.h"
#include "job/result_writer.h"
#include "outputs/annotation_counts.h"
#include "outputs/nucleus_outlines.h"
#include "streaming/box_source.h"

#include "cudaseg/nuclei/segmenter.h"
#include "cudaseg/runtime/pool.h"

namespace cudaseg::app
{
namespace
{
struct NucleiOptions : JobOptions
{
  std::filesystem::path geojson;
  std::filesystem::path checkpoint;
};

/** The search reads boxes. A slide is read where it lies, annotations are drawn on demand, and any other file is
 * decoded once. */
void
ReadInBoxes(Job & job, Stain stain)
{
  const Slide * const slide = job.inputs->GetSlide();
  const bool          skipsGlass = MaySkipGlass(stain, job.sources.count("probability") > 0);
  const auto          rows = [&job] { return job.shares.outputLayers; };
  for (auto & [name, source] : job.sources)
  {
    if (name.empty() && slide != nullptr)
    {
      source = SlideInBoxes(*slide, source, skipsGlass, job.report.readSeconds);
    }
    else if (name != "mask" || !job.annotations)
    {
      source = InBoxes(source, job.segmenter, rows);
    }
  }
}

double
VariationOf(const SizeSpread & spread)
{
  return spread.count > 0 ? spread.areaDeviation / spread.meanArea : 0;
}

void
Run(NucleiSegmenter & segmenter, const NucleiOptions & options)
{
  Job job("nuclei", segmenter, options);
  if (!options.geojson.empty())
  {
    job.files.DeclareText(options.geojson, "--geojson", GeoJsonText);
  }
  if (options.checkpoint == StandardStream)
  {
    throw InputError("--checkpoint cannot be standard output; name a file");
  }
  if (!options.checkpoint.empty())
  {
    job.files.Declare(options.checkpoint, "--checkpoint"); // Only so that it is no other file of the run.
  }
  segmenter.options.checkpoint = options.checkpoint.string();
  segmenter.settings.measures = !options.geojson.empty();
  job.Open();
  ReadInBoxes(job, segmenter.options.detection.stain);

  const Geometry &    geometry = job.inputs->Header().geometry;
  const Slide * const slide = job.inputs->GetSlide();
  ResultWriter        writer(job, "Nucleus", "segment a part of the image, with --mask or by cropping it");
  job.Start({ static_cast<double>(slide != nullptr ? Slide::CacheBytes : 0) });
  job.Run("nuclei");
  job.inputs->Release();
  TrimHostPool(0); // A GPU goes on to paint the labels, so the pool keeps its pinned memory.

  if (Preview * const preview = job.inputs->GetPreview(); preview != nullptr && slide != nullptr)
  {
    const ScopedTimer timer(job.report.readSeconds); // Any other image was shown as it was decoded.
    preview->SetThinnedInput(slide->Thinned(preview->Step()));
  }
  writer.Write();
  const Nuclei & nuclei = segmenter.GetNuclei();
  if (!options.geojson.empty())
  {
    const ScopedTimer timer(job.report.writeSeconds);
    WriteNucleusGeoJson(segmenter.GetTable(), geometry, job.files.Stage(options.geojson), job.shares.encoder);
  }
  const SizeSpread  spread = nuclei.Spread();
  const std::string unit = nuclei.HasPixelSize() ? "um" : "px";
  job.report.findings = { { "length_unit", unit },
                          { "whole_nuclei", spread.count },
                          { "area_mean", spread.meanArea },
                          { "area_deviation", spread.areaDeviation },
                          { "area_variation", VariationOf(spread) },
                          { "diameter_percentiles",
                            std::vector<double>(spread.diameters.begin(), spread.diameters.end()) } };
  job.report.findings.emplace_back("channels", job.inputs->ChannelNames());
  const std::optional<double> positiveFraction = PositiveFraction(nuclei);
  if (positiveFraction)
  {
    job.report.findings.emplace_back("positive_fraction", *positiveFraction);
  }
  if (job.annotations)
  {
    job.report.annotations = ListAnnotations(*job.annotations, nuclei);
  }
  job.Finish();
  if (std::error_code ignored; !options.checkpoint.empty())
  {
    std::filesystem::remove(options.checkpoint, ignored);
  }
  if (spread.count > 0)
  {
    job.PrintLine("of " + FormatNumber(spread.count) + " whole nuclei: median diameter " +
                  FormatRounded(spread.diameters[2]) + ' ' + unit + " (quartiles " +
                  FormatRounded(spread.diameters[1]) + " and " + FormatRounded(spread.diameters[3]) +
                  "), coefficient of variation of the area " + FormatRounded(VariationOf(spread)));
  }
  if (positiveFraction && nuclei.Count() > 0)
  {
    job.PrintLine("positive: " + FormatPercentage(*positiveFraction) + " of " + FormatNumber(nuclei.Count()) +
                  " nuclei");
  }
  for (std::size_t i = 0; i < job.report.annotations.size(); ++i)
  {
    job.PrintLine(SummariseAnnotation(i + 1, job.report.annotations[i]));
  }
}
} // namespace

Command
DescribeNuclei()
{
  const auto segmenter = std::make_shared<NucleiSegmenter>();
  const auto options = std::make_shared<NucleiOptions>();
  Command    command{
    "nuclei",
    "Find cell nuclei in stained tissue or fluorescence, up to whole slides, for research and not for diagnosis",
    "Nuclei"
  };
  command.examples = {
    { "An H&E slide, for QuPath", "slide.svs nuclei.tif --geojson nuclei.geojson" },
    { "The Ki-67 index in each annotation", "ki67.svs nuclei.tif --stain hdab --mask regions.geojson" },
    { "Cells in a multiplex image", "multiplex.ome.tif cells.tif --stain fluorescence --channel DAPI --expand 3" }
  };
  command.run = [=](Command &) { Run(*segmenter, *options); };
  AddInputOptions(command.options, *segmenter, *options);
  AddOutputOptions(command.options, *options);
  AddFile(command.options, "geojson", ".geojson", options->geojson, "Write the outlines and the table for QuPath");
  AddFile(command.options,
          "checkpoint",
          "",
          options->checkpoint,
          "Keep progress in this file until the run succeeds, and resume from it");
  return command;
}
} // namespace cudaseg::app
