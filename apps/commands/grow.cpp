// SPDX-License-Identifier: Apache-2.0

#include "cli/option_text.h"
#include "commands/commands.h"
#include "common/text.h"
#include "job/output_names.h"
#include "job/result_writer.h"

#include "cudaseg/region_growing/segmenter.h"

namespace cudaseg::app
{
namespace
{
struct GrowOptions : JobOptions
{
  std::filesystem::path picture;
};

/** Says what was chosen from the image, as the options that give the same labels. */
void
NoteChoices(const RegionGrowingSegmenter & segmenter, Notes & notes)
{
  const GrowingOptions & used = segmenter.UsedOptions();
  const std::string      unit = "--unit " + FormatNumber(used.unit);
  if (segmenter.options.scales.empty())
  {
    notes.push_back("chose --scale " + FormatNumber(used.scales[0]) + ' ' + unit + " from the image");
  }
  else if (segmenter.options.unit == 0 && used.unit != 1)
  {
    notes.push_back("the values are close fractions, so shape is weighed with " + unit +
                    (segmenter.Count().count == 1
                       ? "; they need a much smaller scale, so leave --scale out to have one chosen"
                       : ""));
  }
  const std::uint64_t wanted = segmenter.segmentCount;
  if (const std::uint64_t count = segmenter.Count().count;
      wanted > 0 && (std::max(count, wanted) - std::min(count, wanted)) > wanted / 10)
  {
    notes.push_back("no scale that was tried gave about " + FormatNumber(wanted) + " segments; the nearest gave " +
                    FormatNumber(count));
  }
}

/** --segments names a file, unless it is a whole number, which is taken for --segment-count. */
void
LetSegmentsBeANumber(OptionList & list, RegionGrowingSegmenter & segmenter)
{
  Option & segments = list.Find("segments")->Form("N|FILE");
  segments.help =
    "A number is short for `segment_count`. From a file, start with its labels, and from pixels where it is 0";
  segments.set = [&segmenter, setFile = segments.set](const OptionValue & value) {
    const auto & text = std::get<std::string>(value);
    if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos)
    {
      return setFile(value);
    }
    OptionList own = segmenter.ListOptions();
    ReadOption(*own.Find("segment_count"), text);
  };
}

void
Run(RegionGrowingSegmenter & segmenter, const GrowOptions & options)
{
  std::vector<double> & scales = segmenter.options.scales;
  std::sort(scales.begin(), scales.end());
  scales.erase(std::unique(scales.begin(), scales.end()), scales.end());
  std::vector<std::string> suffixes(segmenter.Results());
  for (std::size_t i = 0; scales.size() > 1 && i < scales.size(); ++i)
  {
    suffixes[i] = '_' + FormatNumber(scales[i]);
  }

  Job job("grow", segmenter, options, suffixes);
  for (const std::string & suffix : suffixes)
  {
    job.files.DeclareWithSuffix(suffix,
                                [&] { DeclarePicture(WithSuffix(options.picture, suffix), "--picture", job.files); });
  }
  segmenter.settings.measures = !options.picture.empty();
  job.Open();
  const Image & header = job.inputs->Header();

  MemoryRequest          request;
  std::optional<Preview> picture;
  Image                  colours = header;
  colours.type = SampleType::Float32;
  if (!options.picture.empty())
  {
    request.fixedBytes = picture.emplace(colours, job.inputs->ShownBands()).MemoryBytes();
  }
  // Each scale keeps its last slab of labels, and one slab of means is encoded while the next is painted.
  request.resultVoxelBytes = static_cast<double>(
    sizeof(std::uint32_t) * (suffixes.size() - 1) +
    (picture || !options.mean.empty() ? 2 * std::max(colours.VoxelBytes(), header.VoxelBytes()) : 0));
  job.Start(request);
  job.Run("growing");
  job.EndFiltering();
  NoteChoices(segmenter, job.report.notes);

  ResultWriter writer(job, "Segment", "raise --scale or --min-size");
  writer.hasParts = false;
  for (std::size_t scale = 0; scale < suffixes.size(); ++scale)
  {
    const auto meansOf = [&header, &segments = segmenter.Segments(scale)](std::uint64_t label, double * means) {
      for (unsigned band = 0; band < header.bands; ++band)
      {
        means[band] = segments.Mean(label, band);
      }
    };
    writer.Write(scale, [&](std::size_t first, const Image & slab) {
      if (picture)
      {
        picture->AddInput(first, PaintMeans(slab, colours, meansOf, /* isThreadSafe */ true));
        picture->AddLabels(first, slab);
      }
    });
    if (picture)
    {
      picture->Write(
        job.files.Stage(WithSuffix(options.picture, suffixes[scale])), job.shares.encoder, job.report.writeSeconds);
    }
    writer.WriteMeans(scale, meansOf, /* isThreadSafe */ true);
  }
  job.Finish();
}
} // namespace

Command
DescribeGrow()
{
  const auto segmenter = std::make_shared<RegionGrowingSegmenter>();
  const auto options = std::make_shared<GrowOptions>();
  Command    command{ "grow", "Multiresolution region growing, for any number of bands", "Region Growing" };
  command.footer = "Several scales give nested results, named OUT_A, OUT_B.";
  command.examples = {
    { "Segments at a scale that suits the scene, as a map layer", "scene.tif segments.tif --polygons segments.gpkg" },
    { "About 200 segments that keep to parcels", "scene.tif segments.tif --segments 200 --zones parcels.gpkg" }
  };
  command.run = [=](Command &) { Run(*segmenter, *options); };
  OptionList & list = command.options;
  AddInputOptions(list, *segmenter, *options);
  LetSegmentsBeANumber(list, *segmenter);
  AddOutputOptions(list, *options);
  AddMeanOption(list, *options);
  AddFile(list, "picture", ".png", options->picture, "Write a PNG of the segments in their mean colours, with borders");
  AddShownBandsOption(list, *options, "`picture` and `preview`");
  return command;
}
} // namespace cudaseg::app
