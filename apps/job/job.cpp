// SPDX-License-Identifier: Apache-2.0

#include "job/job.h"

#include "common/console.h"
#include "common/error.h"
#include "common/text.h"
#include "slicer/messages.h"
#include "slicer/results.h"

#include "cudaseg/runtime/counters.h"

namespace cudaseg::app
{
namespace
{
/** What messages call a further image. */
std::string
NounFor(const Option & option)
{
  const std::map<std::string, std::string> nouns{ { "mask", "the mask" },
                                                  { "markers", "the marker image" },
                                                  { "edges", "the edge map" },
                                                  { "depth", "the depth" },
                                                  { "probability", "the image of probabilities" } };
  return nouns.count(option.name) > 0 ? nouns.at(option.name) : "the image of " + option.name;
}
} // namespace

Job::Job(std::string command, Segmenter & filter, JobOptions given, const std::vector<std::string> & suffixes)
  : segmenter(filter)
  , options(std::move(given))
  , files(options.overwrites)
{
  report.command = std::move(command);
  for (const std::string & suffix : suffixes)
  {
    files.DeclareWithSuffix(suffix, [&] { results.emplace_back(options, suffix, files); });
  }
  if (!options.report.empty())
  {
    files.DeclareText(options.report, "--report", JsonText);
  }
  if (!options.slicerResults.empty())
  {
    files.Declare(options.slicerResults, "--returnparameterfile", true);
  }
}

void
Job::ApplySettings()
{
  RunSettings & settings = segmenter.settings;
  ApplyRunOptions(options, settings, report.notes);
  settings.measures =
    settings.measures || !options.table.empty() || !options.mean.empty() || !options.polygons.path.empty();
}

void
Job::Open(const SlabInspector & inspect)
{
  files.Protect(options.input);
  int pipes = options.input == StandardStream ? 1 : 0;
  for (const auto & [name, path] : options.images)
  {
    files.Protect(path);
    pipes += path == StandardStream ? 1 : 0;
  }
  if (pipes > 1)
  {
    throw InputError("only one image can come from standard input; name a file for the others");
  }
  ApplySettings();
  ShowProgress("reading", 0);
  inputs = std::make_unique<JobInputs>(options, segmenter, files, report);
  if (inputs->GetSlide() != nullptr && !options.snapWorkspace.empty())
  {
    throw InputError("ITK-SNAP cannot open a slide; leave out --itksnap-workspace, and use --geojson for QuPath");
  }
  sources[""] = inputs->Source();
  OptionList list = segmenter.ListOptions();
  list.AddImage("mask", ImageRole::Mask, "");
  for (const Option & option : list)
  {
    if (const auto polygons = option.name == "mask" ? AsVectorName(options.images.at("mask")) : std::nullopt)
    {
      const ScopedTimer timer(report.readSeconds);
      files.Protect(polygons->file);
      sources["mask"] = annotations.emplace(ReadAnnotations(*polygons, inputs->Header().geometry, report.notes)).Mask();
    }
    else if (option.role && !options.images.at(option.name).empty())
    {
      sources[option.name] = inputs
                               ->OpenOther(options.images.at(option.name),
                                           NounFor(option),
                                           *option.role,
                                           segmenter.settings.labelType,
                                           option.role == ImageRole::Markers ? inspect : nullptr)
                               .Source();
    }
  }
  const auto isVectorFile = [this](const char * name) {
    return options.images.count(name) > 0 && AsVectorName(options.images.at(name));
  };
  if (!options.idField.empty() && !isVectorFile("zones") && !isVectorFile("markers"))
  {
    throw InputError(
      "--id-field names an attribute of the zones or the markers, but they are no file of polygons; leave it out");
  }
  if (!results.empty())
  {
    if (inputs->GetSlide() == nullptr)
    {
      viewerGeometry = results.front().viewers.FitTo(options.input, inputs->Reader(), report.notes);
    }
    results.front().CheckInput(inputs->Header(), inputs->StoredType(), report.notes);
  }
}

void
Job::Start(MemoryRequest request)
{
  Segmenter::Images others = sources;
  others.erase("");
  segmenter.SetInputs(sources.at(""), others);
  files.CheckExistingFiles();

  m_Request = std::move(request);
  m_Request.filter = segmenter.Needs(segmenter.settings.backend == Backend::Cuda);
  m_Request.inputs = &inputs->All();
  m_Request.labelBytes =
    std::max<std::size_t>(segmenter.settings.labelType.bytes, results.empty() ? 0 : SizeOf(results.front().labelType));
  m_Request.fixedBytes += inputs->GetPreview() != nullptr ? inputs->GetPreview()->MemoryBytes() : 0;
  if (!results.empty())
  {
    m_Request.fixedBytes += results.front().TileRowBytes(inputs->Header().geometry, inputs->GetSlide() != nullptr);
  }
  report.memoryBudget = options.memory > 0 ? options.memory : DefaultMemoryBudget();
  const auto divided = DivideBudget(report.memoryBudget, m_Request);
  if (!divided)
  {
    Refuse();
  }
  shares = *divided;
  segmenter.settings.memoryBudget = shares.filter;
  LimitRetainedMemory(report.memoryBudget);
  for (Input & input : inputs->All())
  {
    // The first slab has no margin or overlap below it.
    constexpr std::size_t Overlap = 8;
    input.Configure(shares.decoder, m_Request.filter.margin + Overlap);
    // A table needs the image or the zones again, and so does the CPU if the GPU fails part of the way. The window
    // still has it only if it was read whole and the run does not stream.
    const bool isMeasured = segmenter.settings.measures && &input == &inputs->All().front();
    const bool mayBeZones = segmenter.settings.measures && !isMeasured && sources.count("zones") > 0;
    input.SpoolPipeIf(options.scratch, [this, isMeasured, mayBeZones](bool isPart) {
      return (isPart || segmenter.Streams()) && ((isMeasured && segmenter.MeasuresApart()) || mayBeZones ||
                                                 (segmenter.settings.backend == Backend::Auto && device::HasStarted()));
    });
  }
}

void
Job::Refuse() const
{
  const std::uint64_t budget = report.memoryBudget;
  const auto          mibFor = [&](const MemoryRequest & wanted) {
    return FormatNumber(SufficientBudget(budget, wanted) >> 20U);
  };
  const MemoryNeeds & filter = m_Request.filter;
  std::string         need = mibFor(m_Request);
  std::string         remedy = filter.remedy + inputs->DescribeCosts(budget);
  if (filter.isEstimate)
  {
    MemoryRequest whole = m_Request;
    whole.foundBytes = filter.whole;
    if (m_Request.foundBytes > 0 && m_Request.foundBytes < filter.whole)
    {
      // One estimate has already failed, so this advice must be certain.
      remedy.insert(0, "; streaming may do with " + need + "M, but that is only an estimate");
      need = mibFor(whole);
    }
    else if (std::max(filter.least, m_Request.foundBytes) < filter.whole)
    {
      remedy.insert(
        0, " (an estimate for streaming, which depends on the image); " + mibFor(whole) + "M is surely enough");
    }
    else
    {
      need = mibFor(whole);
    }
  }
  if (options.memory > 0)
  {
    throw BudgetRefusal("a budget of " + DescribeBytes(budget) + " is too small for this run; use --memory " + need +
                        "M or more" + remedy);
  }
  throw std::runtime_error("this run needs " + need + " MiB of memory, and " + DescribeBytes(budget) +
                           " can be spared; free some, or give that with --memory" + remedy);
}

void
Job::Run(const char * stage, double from, double to)
{
  segmenter.settings.progress = [=](double fraction) {
    ShowProgress(stage, from + (to - from) * fraction);
    return true;
  };
  try
  {
    segmenter.Run();
  }
  catch (const BudgetError & error)
  {
    m_Request.foundBytes = error.NeededBytes(); // That is only the filter's share of the command's budget.
    Refuse();
  }
  segmenter.settings.progress = nullptr;
}

void
Job::EndFiltering()
{
  inputs->Release();
  EmptyPool();
}

void
Job::Finish()
{
  inputs->Release();
  EraseProgress();
  inputs->AddNotes();
  report.notes = InPanelWords(report.notes);
  report.input = options.input;
  report.geometry = inputs->Header().geometry;
  report.parameters = segmenter.GetParameters();
  std::string channels;
  for (const std::string & channel : segmenter.inputOptions.channels)
  {
    channels.append(channels.empty() ? "" : ",").append(channel);
  }
  if (!channels.empty())
  {
    report.parameters.emplace_back("channel", channels);
  }
  if (options.reading.time)
  {
    report.parameters.emplace_back("time", std::uint64_t{ *options.reading.time });
  }
  report.backend = ToString(segmenter.LastBackend());
  report.backendNote = segmenter.BackendNote();
  report.isStreamed = segmenter.Streams() || inputs->GetSlide() != nullptr;
  report.kernelLaunches = GetCounters().kernelLaunches;
  report.computeSeconds = m_Stopwatch.Seconds() - report.readSeconds - report.writeSeconds;
  if (!options.report.empty())
  {
    WriteReport(report, files.Stage(options.report));
  }
  if (!options.slicerResults.empty())
  {
    WriteSlicerResults(report, files.Stage(options.slicerResults));
  }
  files.Commit();
  for (const std::string & note : options.quiet ? Notes() : report.notes)
  {
    PrintMessage("note", note);
  }
  if (!report.results.empty())
  {
    PrintLine(Summarise(report));
  }
}

void
Job::PrintLine(const std::string & line) const
{
  if (!options.quiet)
  {
    PrintResult(line, files.UsesStandardOutput());
  }
}
} // namespace cudaseg::app
