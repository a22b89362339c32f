// SPDX-License-Identifier: Apache-2.0

#include "commands/commands.h"
#include "common/console.h"
#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_writer.h"
#include "io/formats.h"
#include "io/grids/grid_fitting.h"
#include "io/read_image.h"
#include "job/job_options.h"
#include "outputs/slicer_segments.h"
#include "scoring/matching.h"
#include "streaming/input.h"
#include "streaming/slabs.h"

#include <nlohmann/json.hpp>

#include <iomanip>
#include <iostream>
#include <sstream>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

struct ScoreOptions
{
  fs::path    truth;
  fs::path    result;
  fs::path    report;
  ReadOptions reading; /**< The channel, time point and spacing that were chosen. */
};

struct Pairing
{
  fs::path  truth;
  fs::path  result;
  Agreement agreement{};
};

/** Nothing unless the name ends as that of an image of labels does. A result is in a format that is also written, so
 * that the picture it came from may lie beside it. */
std::optional<std::string>
StemOf(const fs::path & path, bool isResult)
{
  const std::string name = path.filename().string();
  for (const FormatInfo & format : Formats())
  {
    std::vector extensions = format.writtenExtensions;
    if (!isResult)
    {
      extensions.insert(extensions.end(), format.readOnlyExtensions.begin(), format.readOnlyExtensions.end());
    }
    for (const std::string_view extension : extensions)
    {
      if (HasExtension(path, extension))
      {
        // The endings .seg.nrrd and .ome.tif have two parts.
        const fs::path stem = name.substr(0, name.size() - extension.size());
        return (HasExtension(stem, ".seg") || HasExtension(stem, ".ome") ? stem.stem() : stem).string();
      }
    }
  }
  return std::nullopt;
}

/** By name. In folders, NAME_labels.* goes with NAME.*. */
std::map<std::string, Pairing>
ListPairs(const ScoreOptions & options)
{
  constexpr std::string_view     Mark = "_labels";
  std::map<std::string, Pairing> pairs;
  std::error_code                error;
  for (const fs::path & path : fs::directory_iterator(options.truth, error))
  {
    if (const std::string stem = StemOf(path, false).value_or(""); EndsWith(stem, Mark))
    {
      fs::path & truth = pairs[stem.substr(0, stem.size() - Mark.size())].truth;
      truth = truth.empty() || StemOf(path, true) ? path : truth;
    }
  }
  if (pairs.empty())
  {
    return { { options.result.filename().string(), { options.truth, options.result } } };
  }
  for (const fs::path & path : fs::directory_iterator(options.result, error))
  {
    if (const auto pair = pairs.find(StemOf(path, true).value_or("/")); pair != pairs.end())
    {
      if (!pair->second.result.empty())
      {
        throw InputError(Quote(options.result) + " has several results for " + Quote(pair->first) + "; keep one");
      }
      pair->second.result = path;
    }
  }
  for (const auto & [name, pair] : pairs)
  {
    if (pair.result.empty())
    {
      throw InputError(Quote(options.result) + " has no result for " + Quote(pair.truth) + "; name it " +
                       Quote(name + ".png") + ", or the same in another format");
    }
  }
  return pairs;
}

Overlaps
CountOverlaps(const Pairing & pair, ReadOptions reading, const OutputFiles & outputs, Notes & notes)
{
  constexpr std::size_t SlabVoxels = 1 << 20;
  double                waited = 0;
  const auto            open = [&](const fs::path & path, bool isFurtherImage) {
    reading.keepsIndices = true;
    reading.isFurtherImage = isFurtherImage;
    ImageReader reader = OpenImage(path, {}, reading, notes);
    std::for_each(reader.files.begin(), reader.files.end(), [&](const fs::path & file) { outputs.Protect(file); });
    return reader;
  };
  std::array readers{ open(pair.truth, false), open(pair.result, true) };
  if (const auto difference = DescribeMisfit(readers[1].header.geometry, readers[0].header.geometry);
      !difference.empty())
  {
    if (!FitToEachOther(readers[0], readers[1], IsSlicerSegmentation(pair.truth) || IsSlicerSegmentation(pair.result)))
    {
      throw InputError(Quote(pair.result) + " is on another grid than " + Quote(pair.truth) + ": " + difference +
                       "; resample it");
    }
    notes.push_back(Quote(pair.truth) + " and " + Quote(pair.result) +
                    " are cropped differently, and each is taken to be 0 where it does not reach");
  }
  std::deque<Input> inputs;
  for (const fs::path & path : { pair.truth, pair.result })
  {
    ImageReader &    reader = readers.at(inputs.size());
    const InputRules rules(SourceFor(reader.header, Quote(path)), ImageRole::Markers, ElementType::Of<std::uint64_t>());
    const auto       convert = [rules, path](std::size_t first, const Image & stored) {
      RequireOneLayer(rules, stored, path);
      return std::vector{ ApplyRules(rules, first, stored) };
    };
    inputs.emplace_back(std::move(reader), Quote(path), rules, convert, waited).Configure(16.0 * SlabVoxels, 0);
  }
  const Geometry & geometry = inputs[0].Header().geometry;
  Overlaps         overlaps;
  ForEachSlab(geometry, 1 + SlabVoxels / geometry.LayerVoxels(), [&](std::size_t first, std::size_t count) {
    const auto * const truth = inputs[0].Get(first, count).Data<std::uint64_t>();
    const auto * const result = inputs[1].Get(first, count).Data<std::uint64_t>();
    for (std::size_t i = 0, start = 0, end = count * geometry.LayerVoxels(); i <= end; ++i)
    {
      if (i == end || truth[i] != truth[start] || result[i] != result[start])
      {
        overlaps[{ truth[start], result[start] }] += i - start;
        start = i;
      }
    }
  });
  return overlaps;
}

nlohmann::ordered_json
Describe(const Agreement & agreement)
{
  return { { "f_munkres", agreement.munkres },
           { "f1_iou50", agreement.f1 },
           { "pq", agreement.quality },
           { "true_objects", agreement.trueObjects },
           { "found_objects", agreement.foundObjects } };
}

void
PrintRow(std::ostream & out, const std::string & name, const Agreement & agreement)
{
  out << std::left << std::setw(36) << OneLine(name) << std::fixed << std::setprecision(3) << "  f_munkres "
      << agreement.munkres << "  f1_iou50 " << agreement.f1 << "  pq " << agreement.quality << '\n';
}

void
RunScore(const ScoreOptions & options)
{
  OutputFiles outputs;
  if (!options.report.empty())
  {
    outputs.DeclareText(options.report, "--report", JsonText);
  }
  if (options.truth == StandardStream && options.result == StandardStream)
  {
    throw InputError("only one image can come from standard input; name a file for the other");
  }
  auto pairs = ListPairs(options);
  for (const auto & [name, pair] : pairs)
  {
    outputs.Protect(pair.truth);
    outputs.Protect(pair.result);
  }
  outputs.CheckExistingFiles();
  const auto             count = static_cast<double>(pairs.size());
  Agreement              mean{ 0, 0, 0, 0, 0 };
  Notes                  notes;
  std::ostringstream     text;
  nlohmann::ordered_json images;
  for (auto & [name, pair] : pairs)
  {
    const Agreement one = Compare(CountOverlaps(pair, options.reading, outputs, notes));
    mean = { mean.trueObjects + one.trueObjects,
             mean.foundObjects + one.foundObjects,
             mean.munkres + one.munkres / count,
             mean.f1 + one.f1 / count,
             mean.quality + one.quality / count };
    PrintRow(text, name, one);
    images[name] = Describe(one);
  }
  if (pairs.size() > 1)
  {
    PrintRow(text, "mean", mean);
  }
  if (!options.report.empty())
  {
    nlohmann::ordered_json json = Describe(mean);
    json["images"] = images;
    WriteFile(outputs.Stage(options.report),
              { json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace), "\n" });
    outputs.Commit();
  }
  for (const std::string & note : notes)
  {
    PrintMessage("note", note);
  }
  (outputs.UsesStandardOutput() ? std::cerr : std::cout) << text.str();
}

} // namespace

Command
DescribeScore()
{
  const auto options = std::make_shared<ScoreOptions>();
  Command    command{ "score", "Compare found objects with true ones: Munkres F, F1 at IoU 0.5, and PQ" };
  command.examples = { { "Labels against the true ones", "truth.png threshold.png" } };
  command.run = [options](Command &) { RunScore(*options); };
  OptionList & list = command.options;
  AddPath(list,
          "TRUTH",
          Option::Kind::LabelImage,
          options->truth,
          "An image of labels, or a folder of them named NAME_labels.*")
    .Required();
  AddPath(
    list, "RESULT", Option::Kind::LabelImage, options->result, "An image of labels, or a folder of them named NAME.*")
    .Required();
  AddReadOptions(list, options->reading, /* choosesChannels */ true);
  AddFile(list, "report", ".json", options->report, "Write JSON with the scores");
  return command;
}

} // namespace cudaseg::app
