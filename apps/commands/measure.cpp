// SPDX-License-Identifier: Apache-2.0

#include "commands/commands.h"
#include "common/console.h"
#include "common/text.h"
#include "job/budget.h"
#include "job/measured_inputs.h"
#include "outputs/csv.h"
#include "outputs/slicer_segments.h"
#include "streaming/slabs.h"

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

struct MeasureJob
{
  Measurer              measurer;
  JobOptions            options; /**< Its input is the labels. */
  std::vector<fs::path> images;
  fs::path              contacts;
};

/** Shares the budget between decoding, measuring and printing, or refuses and names one that has room. */
Shares
ShareBudget(const JobOptions & options, const Measurer & measurer, const std::deque<Input> & inputs)
{
  const std::uint64_t budget = options.memory > 0 ? options.memory : DefaultMemoryBudget();
  MemoryRequest       request;
  request.filter.least = measurer.LeastBudget();
  request.inputs = &inputs;
  request.labelBytes = options.polygons.path.empty() ? 0 : 2; // A quarter of the widest, since none is copied.
  if (const auto shares = DivideBudget(budget, request))
  {
    LimitRetainedMemory(budget);
    return *shares;
  }
  const std::string need = FormatNumber(SufficientBudget(budget, request) >> 20U);
  if (options.memory > 0)
  {
    throw BudgetRefusal("a budget of " + DescribeBytes(budget) + " is too small for this run; use --memory " + need +
                        "M or more");
  }
  throw std::runtime_error("this run needs " + need + " MiB of memory, and " + DescribeBytes(budget) +
                           " can be spared; free some, or give that with --memory");
}

std::string
Counted(std::uint64_t count, const std::string & noun)
{
  return FormatNumber(count) + ' ' + noun + (count == 1 ? "" : "s");
}

/** Adds the ids of polygons, if they had to be numbered. */
Table
WithIdColumn(const Table & table, const std::shared_ptr<const LabelIds> & ids)
{
  if (!ids)
  {
    return table;
  }
  Table extended = table;
  extended.columns.push_back({ "id", Table::Column::Type::Whole });
  extended.read = [read = table.read](std::uint64_t first, std::uint64_t count) {
    Table::Batch batch = read(first, count);
    batch.push_back(batch.front());
    return batch;
  };
  return extended.WithIds("id", ids);
}

void
Run(MeasureJob & job)
{
  auto & [measurer, options, images, contacts] = job;
  if (options.table.empty() && contacts.empty() && options.polygons.path.empty())
  {
    throw InputError(
      "there is nothing to write; give --table FILE, --polygons FILE or --contacts FILE, or '--table -' to print it");
  }
  OutputFiles files(options.overwrites);
  measurer.options.measuresLabels = !options.table.empty() || !options.polygons.path.empty();
  measurer.options.findsContacts = !contacts.empty();
  std::optional<PolygonOutput> polygons;
  if (!options.polygons.path.empty())
  {
    polygons.emplace(options.polygons, files);
  }
  if (!options.table.empty())
  {
    files.DeclareText(options.table, "--table", CsvText);
  }
  if (measurer.options.findsContacts)
  {
    files.DeclareText(contacts, "--contacts", CsvText);
  }
  Notes notes;
  ApplyRunOptions(options, measurer.settings, notes);
  ShowProgress("reading", 0);
  MeasuredInputs    inputs(options, images, files, measurer, notes);
  const GivenLabels names = ReadSlicerSegments(options.input);
  Input &           labels = inputs.All().front();
  if (polygons)
  {
    polygons->CheckGeometry(inputs.Grid(), notes);
  }
  files.CheckExistingFiles();

  const Shares shares = ShareBudget(options, measurer, inputs.All());
  measurer.settings.memoryBudget = shares.filter;
  // Small slabs let the files be decoded while the slab before is measured.
  constexpr std::size_t SlabVoxels = 1 << 23;
  measurer.options.slabDepth = std::max<std::size_t>(SlabVoxels / labels.Header().geometry.LayerVoxels(), 8);
  for (Input & input : inputs.All())
  {
    input.Configure(shares.decoder, 1); // Every slab but the first starts with the slice before it.
    // If the GPU fails part of the way, the CPU needs the image again. Polygons need the labels again.
    const bool isTraced = polygons && &input == &labels;
    input.SpoolPipeIf(options.scratch, [isTraced, &settings = measurer.settings](bool isPart) {
      return isTraced || (isPart && settings.backend == Backend::Auto && device::HasStarted());
    });
  }
  constexpr double MeasuringEnd = 0.8;
  measurer.settings.progress = [](double fraction) {
    ShowProgress("measuring", MeasuringEnd * fraction);
    return true;
  };
  measurer.Run();

  ShowProgress("writing", MeasuringEnd);
  std::string summary;
  if (measurer.options.measuresLabels)
  {
    const Table named = WithIdColumn(measurer.GetTable(), labels.Reader().ids);
    if (!options.table.empty())
    {
      WriteCsv(named, files.Stage(options.table), shares.encoder, names);
    }
    const auto sweep = [&](const auto & take) {
      const std::size_t rows = std::min<std::size_t>(shares.outputLayers, measurer.options.slabDepth);
      ForEachSlab(inputs.Grid(), rows, [&](std::size_t first, std::size_t count) { take(labels.Get(first, count)); });
    };
    if (polygons)
    {
      polygons->Write(inputs.Grid(), named, sweep, /* hasParts */ true, shares.filter / 2);
    }
    summary = Counted(measurer.GetTable().rows, "label");
  }
  if (measurer.options.findsContacts)
  {
    WriteCsv(measurer.GetContacts(), files.Stage(contacts), shares.encoder);
    summary += (summary.empty() ? "" : " and ") + Counted(measurer.GetContacts().rows, "contact");
  }
  files.Commit();
  EraseProgress();
  if (!options.quiet)
  {
    std::for_each(notes.begin(), notes.end(), [](const std::string & note) { PrintMessage("note", note); });
    PrintResult(summary + " in " + Quote(options.input) + ", measured on " + ToString(measurer.LastBackend()),
                files.UsesStandardOutput());
  }
}
} // namespace

Command
DescribeMeasure()
{
  using Kind = Option::Kind;
  const auto job = std::make_shared<MeasureJob>();
  Command    command{ "measure", "Measure the objects in an image of labels, and the contacts between them" };
  command.examples = { { "Shapes and brightness", "truth.png dapi.tif --table cells.csv" },
                       { "The vegetation index of parcels",
                         "parcels.gpkg scene.tif --normalised-difference 4,3 --table parcels.csv" } };
  command.run = [job](Command &) { Run(*job); };
  OptionList & list = command.options;
  AddPath(list,
          "LABELS",
          Kind::LabelImage,
          job->options.input,
          "Whole numbers of any type, with 0 for background, or polygons")
    .Form("FILE|FOLDER|-")
    .Required();
  const auto addImage = [&images = job->images](const OptionValue & path) {
    if (images.emplace_back(std::get<std::string>(path)).empty())
    {
      throw BadValue("the path is empty");
    }
  };
  list
    .emplace_back(Option{
      "IMAGE", Kind::AnyImage, "Images on the same grid or on a map, whose channels are measured", {}, addImage })
    .Form("FILE..");
  AddPath(list, "table", Kind::Table, job->options.table, "Write CSV with a row for each label").Output();
  AddPath(list, "contacts", Kind::Table, job->contacts, "Write CSV with a row for each pair of labels that touch")
    .Output();
  AddPolygonOptions(list, job->options);
  AddIdFieldOption(list, job->options, "LABELS");
  job->measurer.options.AddTo(list);
  job->measurer.inputOptions.AddTo(list);
  AddReadOptions(list, job->options.reading, /* choosesChannels */ false);
  AddRunOptions(list, job->options, /* hasReport */ false);
  return command;
}
} // namespace cudaseg::app
