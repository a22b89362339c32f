// SPDX-License-Identifier: Apache-2.0
#include "commands/commands.h"
#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_writer.h"
#include "job/result_writer.h"
#include "streaming/slabs.h"
#include "tuning/search.h"

#include "cudaseg/region_growing/segmenter.h"

#include <cmath>
#include <iostream>
#include <limits>
#include <sstream>

namespace cudaseg::app
{
namespace
{

struct TuneOptions : JobOptions
{
  std::filesystem::path trials;             /**< Where to list them. */
  std::uint64_t         leastReference = 0; /**< In pixels. */
  SearchOptions         search;
};

/** A power of two whose square is near the colour heterogeneity of 100 pixels that differ as neighbours do. */
double
GuessScale(Job & job, const std::vector<double> & weights)
{
  const Image &       header = job.inputs->Header();
  Context             context({ Backend::Cpu, 1 });
  const std::size_t   width = header.geometry.size[0];
  std::vector<double> row(width * header.bands);
  double              sum = 0;
  double              pairs = 0;
  for (std::size_t layer = 0; layer < header.geometry.LayerCount(); ++layer)
  {
    const Window    box = BoxOfLayers(header.geometry, layer, 1);
    const ImagePart values = job.sources.at("").read(context, box);
    const auto *    mask =
      job.sources.count("mask") > 0 ? job.sources.at("mask").read(context, box).pixels.As<std::uint8_t>() : nullptr;
    const auto isInside = [&](std::size_t i) {
      return (mask == nullptr || mask[i] != 0) && (values.present == nullptr || values.present[i] != 0);
    };
    for (std::size_t first = 0; first < header.geometry.LayerVoxels(); first += width)
    {
      values.pixels.Visit(PixelTypes{},
                          [&](auto * typed) { std::copy_n(typed + first * header.bands, row.size(), row.begin()); });
      for (std::size_t i = header.bands; i < row.size(); ++i)
      {
        if (const std::size_t x = first + i / header.bands; isInside(x) && isInside(x - 1))
        {
          sum += weights[i % header.bands] * std::abs(row[i] - row[i - header.bands]);
          pairs += 1.0 / header.bands;
        }
      }
    }
  }
  const double scale = std::sqrt(100 * sum / pairs);
  return std::isfinite(scale) && scale > 0 ? std::ldexp(1.0, std::ilogb(scale)) : 1;
}

void
ListTrials(const std::vector<Trial> & trials, const OutputFile & file)
{
  std::string text = "trial,rbsb,missed,excess,scale,shape,compactness";
  for (std::size_t band = 1; band <= trials.front().options.bandWeights.size(); ++band)
  {
    text += ",weight_" + FormatNumber(band);
  }
  for (std::size_t row = 0; row < trials.size(); ++row)
  {
    const auto & [options, disparity] = trials[row];
    std::vector values{ disparity.Rbsb(),  disparity.missed, disparity.excess,
                        options.scales[0], options.shape,    options.compactness };
    values.insert(values.end(), options.bandWeights.begin(), options.bandWeights.end());
    text += '\n' + FormatNumber(row + 1) + ',' + JoinNumbers(values, values.size(), ",");
  }
  WriteFile(file, { text, "\n" });
}

DisparityMeter
Compare(Job & job, Input & references)
{
  DisparityMeter meter(job.segmenter.Count().count);
  ForEachSlab(job.inputs->Header().geometry, job.shares.outputLayers, [&](std::size_t first, std::size_t count) {
    meter.Add(FetchLabels(job, 0, first, count), references.Get(first, count));
  });
  return meter;
}

void
RequireReferences(const std::vector<std::uint64_t> & areas, const TuneOptions & tune)
{
  if (areas.empty())
  {
    throw InputError("the reference " + Quote(tune.images.at("REFERENCE")) +
                     (tune.leastReference > 1
                        ? " has no segment of " + FormatNumber(tune.leastReference) + " pixels; lower --min-reference"
                        : " is 0 wherever the image is segmented; give each of its segments a number"));
  }
}

/** `areas` are in rising order. */
void
NoteOddReferences(const std::vector<std::uint64_t> & areas, const std::filesystem::path & path, Notes & notes)
{
  if (areas.size() == 1)
  {
    notes.push_back(Quote(path) + " has one value, so it is one segment; give separate objects different numbers");
  }
  if (const std::uint64_t least = areas[areas.size() / 2] / 10; areas.front() < least)
  {
    notes.push_back("a reference has an area of only " + FormatNumber(areas.front()) +
                    ", and such slivers draw the search to tiny segments; --min-reference " + FormatNumber(least) +
                    " leaves them out");
  }
}

/** As `cudaseg grow` takes them, without those that are its defaults and are not searched. */
std::string
AsArguments(const GrowingOptions & options)
{
  const GrowingOptions defaults;
  const auto &         weights = options.bandWeights;
  std::ostringstream   text;
  text << "--scale " << FormatNumber(options.scales[0]) << " --shape " << FormatNumber(options.shape)
       << " --compactness " << FormatNumber(options.compactness);
  if (weights != std::vector<double>(weights.size(), 1))
  {
    text << " --band-weights " << JoinNumbers(weights, weights.size(), ",");
  }
  if (options.unit != defaults.unit)
  {
    text << " --unit " << FormatNumber(options.unit);
  }
  if (options.shapeFeatures != defaults.shapeFeatures)
  {
    text << " --shape-features " << options.shapeFeatures;
  }
  if (options.rule != defaults.rule)
  {
    text << " --rule " << options.rule;
  }
  if (options.minimumSize != defaults.minimumSize)
  {
    text << " --min-size " << options.minimumSize;
  }
  return text.str();
}

/** Without a scale to start from, it takes one from the image. */
void
Run(RegionGrowingSegmenter & segmenter, const TuneOptions & tune)
{
  GrowingOptions & options = segmenter.options;
  if (options.scales.size() > 1 || (!options.scales.empty() && options.scales[0] == 0))
  {
    throw InputError("the search starts from one scale above 0; give --scale one, or leave it out");
  }
  if (tune.input == StandardStream || std::any_of(tune.images.begin(), tune.images.end(), [](const auto & image) {
        return image.second == StandardStream;
      }))
  {
    throw InputError("the search reads its images more than once, so none can come from standard input; name a file");
  }
  Job job("tune", segmenter, tune, {});
  if (!tune.trials.empty())
  {
    job.files.DeclareText(tune.trials, "--table", CsvText);
  }
  job.Open();
  const std::filesystem::path & reference = tune.images.at("REFERENCE");
  Input &                       references = job.inputs->OpenOther(reference, "the reference", ImageRole::Segments, {});
  const bool                    guessesScale = options.scales.empty();
  options.scales.resize(1, 1);
  if (options.bandWeights.empty())
  {
    options.bandWeights.assign(job.inputs->Header().bands, 1);
  }
  MemoryRequest request;
  request.resultVoxelBytes = sizeof(std::uint32_t);
  job.Start(request);
  if (guessesScale)
  {
    options.scales = { GuessScale(job, options.bandWeights) };
  }

  std::vector<std::uint64_t> areas;
  std::size_t                refused = 0;
  double                     started = 0;
  const auto                 evaluate = [&](const GrowingOptions & candidate) {
    const auto total = static_cast<double>(tune.search.trials);
    ++started;
    try
    {
      options = candidate;
      segmenter.Forget();
      job.Run("growing", (started - 1) / total, started / total);
      DisparityMeter meter = Compare(job, references);
      areas = meter.KeepReferences(tune.leastReference);
      RequireReferences(areas, tune);
      return meter.Result();
    }
    catch (const BudgetRefusal &)
    {
      if (started == 1)
      {
        throw;
      }
      ++refused;
      return Disparity{ std::numeric_limits<double>::infinity(), 0 };
    }
  };
  const auto trials = SearchParameters(GrowingOptions(options), tune.search, evaluate);

  if (refused > 0)
  {
    job.report.notes.push_back("trials that did not fit --memory have no score: " + FormatNumber(refused));
  }
  NoteOddReferences(areas, reference, job.report.notes);
  if (!tune.trials.empty())
  {
    ListTrials(trials, job.files.Stage(tune.trials));
  }
  const Trial & best = BestOf(trials);
  options = best.options;
  job.report.findings = { { "rbsb", best.disparity.Rbsb() },
                          { "missed", best.disparity.missed },
                          { "excess", best.disparity.excess },
                          { "references", std::uint64_t{ areas.size() } },
                          { "trials", std::uint64_t{ trials.size() } } };
  job.report.notes.push_back("the best of " + FormatNumber(trials.size()) + " trials has an RBSB of " +
                             FormatRounded(best.disparity.Rbsb()) + " against " + FormatNumber(areas.size()) +
                             " references");
  job.Finish();
  (job.files.UsesStandardOutput() ? std::cerr : std::cout) << AsArguments(best.options) << '\n';
}

} // namespace

Command
DescribeTune()
{
  const auto segmenter = std::make_shared<RegionGrowingSegmenter>();
  const auto tune = std::make_shared<TuneOptions>();
  Command    command{ "tune", "Search for the options of grow that best match reference segments" };
  command.examples = { { "The options of grow that best match some buildings",
                         "scene.tif buildings.tif --trials 50" } };
  command.run = [=](Command & parsed) {
    tune->search.holdsShape = parsed.options.Find("shape")->isGiven;
    tune->search.holdsCompactness = parsed.options.Find("compactness")->isGiven;
    Run(*segmenter, *tune);
  };
  OptionList & list = command.options;
  AddInputOptions(list, *segmenter, *tune);
  Option & scale = list.Find("scale")->Default("from the image").Form("NUMBER");
  scale.help = "Where the search starts";
  list.Find("shape")->Default("searched");
  list.Find("compactness")->Default("searched");
  Option & segments = *list.Find("segments");
  segments.set = [setFile = segments.set](const OptionValue & value) {
    if (ParseNumber<std::uint64_t>(std::get<std::string>(value)))
    {
      throw InputError(
        "tune takes no number of segments, because it searches for the scale; give a file or leave --segments out");
    }
    setFile(value);
  };
  list.erase(
    std::find_if(list.begin(), list.end(), [](const Option & option) { return option.name == "segment_count"; }));
  AddPath(list,
          "REFERENCE",
          Option::Kind::LabelImage,
          tune->images["REFERENCE"],
          "Polygons, or an image with a number for each reference segment and 0 elsewhere")
    .Required();
  list.Add("vary_weights", tune->search.variesWeights, "Search the band weights too, from 0 to twice their values");
  list.Add("min_reference", tune->leastReference, "Leave out reference segments of fewer pixels");
  list.Add("trials", tune->search.trials, "How many segmentations to try").Range(1);
  list.Add("seed", tune->search.seed, "The seed of the search");
  AddPath(list, "table", Option::Kind::Table, tune->trials, "Write CSV with a row for each trial").Output();
  return command;
}

} // namespace cudaseg::app
