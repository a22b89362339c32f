// SPDX-License-Identifier: Apache-2.0
#include "commands/job.h"

#include "common/console.h"
#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "image/conversion.h"
#include "io/read_image.h"
#include "streaming/output.h"

#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/error.h"
#include "cudaseg/runtime/memory.h"
#include "cudaseg/runtime/pool.h"

#include <cmath>
#include <cstring>
#include <iostream>
#include <limits>

namespace cudaseg::app
{
namespace
{

void
SortUnique(std::vector<std::uint64_t> & values)
{
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/** The slab in `type`, on samples of its own. */
Image
CopyAs(const Image & slab, SampleType type)
{
  if (type != slab.type)
  {
    return CastImage(slab, type);
  }
  Image copy = MakeImage(slab.geometry, type);
  std::memcpy(copy.samples.get(), slab.samples.get(), slab.ByteCount());
  return copy;
}

} // namespace

Job::Job(std::string command, CommonOptions options, Reading reading)
  : m_Options(std::move(options))
  , m_Reading(std::move(reading))
  , m_Output(m_Options.output, "OUT", m_Options.compress, m_Files)
  , m_LabelType(m_Options.labelType.value_or(std::min(SampleType::UInt32, m_Output.GetFormat().widestLabel)))
{
  m_Report.command = std::move(command);
  if (const FormatInfo & format = m_Output.GetFormat(); SizeOf(m_LabelType) > SizeOf(format.widestLabel))
  {
    throw InputError(std::string(format.name) + " cannot hold " + NameOf(m_LabelType) +
                     " labels; leave out --label-type, or write .nii.gz, .mha or .nrrd");
  }
  DeclareSideOutputs();
  const std::array inputs{ m_Options.input, m_Options.mask, m_Reading.markers };
  std::for_each(inputs.begin(), inputs.end(), [&](const auto & path) { m_Files.Protect(path); });
  if (std::count(inputs.begin(), inputs.end(), StandardStream) > 1)
  {
    throw InputError("only one image can come from standard input; name a file for the others");
  }
  ApplySettings();

  ShowProgress("reading", 0);
  OpenInput();
  if (!m_Options.mask.empty())
  {
    m_Mask = OpenCompanion(m_Options.mask, "the mask", SampleType::UInt8, ToMask);
  }
  if (!m_Reading.markers.empty())
  {
    m_Markers = OpenCompanion(m_Reading.markers, "the marker image", LabelType(), [this](const Image & stored) {
      Image markers = ToLabels(stored, LabelType(), m_Reading.markers);
      if (m_Shares.markerValues > 0)
      {
        CollectMarkerValues(markers);
      }
      return markers;
    });
  }
}

void
Job::DeclareSideOutputs()
{
  if (!m_Options.mean.empty())
  {
    m_MeanOutput.emplace(m_Options.mean, "--mean", m_Options.compress, m_Files);
  }
  if (!m_Options.preview.empty())
  {
    if (!HasExtension(m_Options.preview, ".png"))
    {
      throw InputError("--preview writes PNG, but was given " + Quote(m_Options.preview) + "; end the name in .png");
    }
    m_Files.Declare(m_Options.preview, "--preview");
  }
  if (!m_Options.table.empty())
  {
    m_Files.Declare(m_Options.table, "--table", true);
  }
  if (!m_Options.report.empty())
  {
    m_Files.Declare(m_Options.report, "--report", true);
  }
}

void
Job::ApplySettings()
{
  if (!m_Options.scratch.empty())
  {
    try
    {
      const ScratchFile trial(m_Options.scratch.string());
    }
    catch (const Error & error)
    {
      throw InputError(error.what());
    }
  }
  if (m_Options.threads)
  {
    SetThreadCount(*m_Options.threads);
  }
  if (m_Options.backend)
  {
    SetDefaultBackend(*m_Options.backend);
  }
  if (GetDefaultBackend() == Backend::Cuda && GetCudaStatus().devices.empty())
  {
    throw std::runtime_error("CUDA is unavailable: " + GetCudaStatus().unavailableReason + "; use --backend cpu");
  }
  if (!m_Options.quiet)
  {
    EnableProgress();
  }
}

ImageReader
Job::Open(const std::filesystem::path & path)
{
  const ScopedTimer timer(m_Report.readSeconds);
  ImageReader       reader = OpenImage(path, m_Options.scratch, m_Report.notes);
  for (const auto & file : reader.files)
  {
    m_Files.Protect(file);
  }
  return reader;
}

void
Job::OpenInput()
{
  ImageReader      reader = Open(m_Options.input);
  const Image      stored = reader.header;
  const Geometry & geometry = stored.geometry;
  const SampleType type = ToGrey(stored.MakeSlab(0), m_Options.input).type;
  m_Report.pixelType = NameOf(stored.type);
  m_Output.CheckGeometry(geometry, m_Report.notes);
  if (!m_Options.preview.empty())
  {
    m_Preview.emplace(stored.isRgb ? stored : MakeHeader(geometry, type));
  }
  auto convert = [this, filler = MissingVoxelFiller(geometry.LayerCount())](std::size_t   first,
                                                                            const Image & slab) mutable {
    const auto  present = FindPresentVoxels(slab, m_Reading.infinityIsMissing);
    const Image grey = ToGrey(slab, m_Options.input);
    m_BandsDiffer = m_BandsDiffer || !BandsAreEqual(slab);
    m_MissingVoxels = (first == 0 ? 0 : m_MissingVoxels) +
                      (present ? std::count(present->Bytes().begin(), present->Bytes().end(), 0) : 0);
    if (m_Preview)
    {
      m_Preview->AddInput(first, slab.isRgb ? slab : grey);
    }
    return filler.Fill(first, grey, present);
  };
  m_Inputs.emplace_back(std::move(reader), type, convert, m_Report.readSeconds);

  if (m_MeanOutput)
  {
    Notes repeated;
    m_MeanOutput->CheckGeometry(geometry, repeated);
    MeanType(*m_MeanOutput);
  }
}

Input *
Job::OpenCompanion(const std::filesystem::path &               path,
                   const std::string &                         role,
                   SampleType                                  type,
                   const std::function<Image(const Image &)> & convert)
{
  ImageReader reader = Open(path);
  if (const auto difference = DescribeGridDifference(reader.header.geometry, Header().geometry); !difference.empty())
  {
    throw InputError(role + ' ' + Quote(path) + " is on another grid: " + difference +
                     "; resample it onto the input's grid");
  }
  const auto toPieces = [convert](std::size_t first, const Image & stored) {
    return std::vector<Piece>{ { first, stored.Depth(), convert(stored), std::nullopt } };
  };
  return &m_Inputs.emplace_back(std::move(reader), type, toPieces, m_Report.readSeconds);
}

SampleType
Job::MeanType(const ImageOutput & output) const
{
  const Format     format = output.GetFormat().format;
  const SampleType stored = m_Inputs.front().Reader().header.type;
  if (format != Format::Png)
  {
    return Header().type == SampleType::Float64 && format != Format::Mrc ? SampleType::Float64 : SampleType::Float32;
  }
  if (stored != SampleType::UInt8 && stored != SampleType::UInt16)
  {
    throw InputError("PNG cannot hold the means of " + NameOf(stored) +
                     " values; give --mean a .nii.gz, .mha or .nrrd");
  }
  return stored;
}

void
Job::CollectMarkerValues(const Image & markers)
{
  const auto add = [&](std::uint64_t value) {
    if (m_MarkerValues.size() == m_MarkerValues.capacity())
    {
      SortUnique(m_MarkerValues);
      // While the list grows, the old one and the new one are both held.
      const std::size_t room = std::max<std::size_t>(2 * m_MarkerValues.size(), 1024);
      if (3 * m_MarkerValues.size() * sizeof value > m_Shares.markerValues)
      {
        throw InputError(Quote(m_Reading.markers) + " has too many different values for the memory budget (over " +
                         FormatNumber(m_MarkerValues.size()) + "); raise --memory to 1 KiB for each");
      }
      m_MarkerValues.reserve(room);
    }
    m_MarkerValues.push_back(value);
  };
  VisitLabelType(markers.type, [&](auto last) {
    std::for_each_n(markers.Data<decltype(last)>(), markers.SampleCount(), [&](auto value) {
      if (value != last && value != 0)
      {
        add(last = value);
      }
    });
  });
}

Workload
Job::GetWorkload() const
{
  Workload workload{ {},
                     m_Preview ? m_Preview->MemoryBytes() : 0,
                     SizeOf(LabelType()),
                     m_MeanOutput || !m_Options.table.empty(),
                     HasMarkers() };
  for (const Input & input : m_Inputs)
  {
    workload.inputs.push_back(&input);
  }
  return workload;
}

void
Job::Refuse(const Demand & demand) const
{
  const Workload      workload = GetWorkload();
  const std::uint64_t budget = m_Report.memoryBudget;
  std::string         remedy = demand.remedy;
  for (const Input & input : m_Inputs)
  {
    if (input.Reader().granule > 1 && input.Reader().granule == Header().geometry.LayerCount())
    {
      const auto & path = &input == m_Mask ? m_Options.mask : &input == m_Markers ? m_Reading.markers : m_Options.input;
      remedy +=
        "; " + Quote(path) + " can only be decoded whole, while raw or gzipped NRRD, NIfTI and MetaImage are streamed";
    }
  }
  if (workload.previewBytes > static_cast<double>(budget) / 4)
  {
    remedy += "; --preview takes " + DescribeBytes(static_cast<std::uint64_t>(workload.previewBytes));
  }
  const std::string need = FormatNumber(SufficientBudget(budget, workload, demand) >> 20U);
  if (m_Options.memory)
  {
    throw InputError("a budget of " + DescribeBytes(budget) + " is too small for this run; use --memory " + need +
                     "M or more" + remedy);
  }
  throw std::runtime_error("this run needs " + need + " MiB of memory, and " + DescribeBytes(budget) +
                           " can be spared; free some" + remedy);
}

const Shares &
Job::Start(const Demand & demand)
{
  // The rest is for the program itself, the cache of files, and others.
  m_Report.memoryBudget = m_Options.memory ? *m_Options.memory : AvailableHostMemory() / 4 * 3;
  const Workload workload = GetWorkload();
  const auto     shares = DivideBudget(m_Report.memoryBudget, workload, demand);
  if (!shares)
  {
    Refuse(demand);
  }
  m_Shares = *shares;
  m_Margin = demand.margin;
  for (Input & input : m_Inputs)
  {
    // The first slab has no margin or overlap below it.
    constexpr std::size_t Overlap = 8;
    input.Configure(m_Shares.decoder, m_Margin + Overlap);
  }
  Input & image = m_Inputs.front();
  if (m_Shares.holdsInput)
  {
    image.Get(0, Header().geometry.LayerCount());
  }
  else if (image.Reader().isPipe && workload.measures)
  {
    image.Reader().Spool(m_Options.scratch);
  }
  return m_Shares;
}

Image
Job::Values(std::size_t first, std::size_t count)
{
  return m_Inputs.front().Get(first, count);
}

bool
Job::NeedsMask() const
{
  const Input & image = m_Inputs.front();
  return m_Mask != nullptr ||
         (m_Shares.holdsInput ? image.HasMissingVoxels() : MayHaveMissingVoxels(image.Reader().header));
}

Image
Job::Mask(std::size_t first, std::size_t count)
{
  const std::size_t from = first - std::min(first, m_Margin);
  Values(from, std::min(Header().geometry.LayerCount(), first + count + m_Margin) - from);
  if (m_Mask == nullptr && (!m_Presence.samples || m_Presence.Depth() < count))
  {
    m_Presence = {};
    m_Presence = MakeHeader(Header().geometry, SampleType::UInt8).MakeSlab(count);
  }
  Image mask = m_Mask != nullptr ? m_Mask->Get(first, count) : m_Presence.Part(0, count);
  if (m_Mask == nullptr)
  {
    std::memset(mask.samples.get(), 1, mask.ByteCount());
  }
  m_Inputs.front().ClearMissingVoxels(mask, first);
  return mask;
}

Image
Job::Markers(std::size_t first, std::size_t count)
{
  return m_Markers->Get(first, count);
}

void
Job::RequireLabelsFit(std::uint64_t largest) const
{
  if (m_LabelType == SampleType::UInt16 && largest > std::numeric_limits<std::uint16_t>::max())
  {
    const FormatInfo & format = m_Output.GetFormat();
    const std::string  found = HasMarkers() ? "markers up to " + FormatNumber(largest) + " do not fit in "
                                            : FormatNumber(largest) + " labels do not fit in ";
    throw InputError(format.widestLabel == SampleType::UInt16
                       ? found + std::string(format.name) + ", which holds 65535; write .nii.gz, .mha or .nrrd"
                       : found + "uint16, which holds 65535; use --label-type uint32");
  }
}

void
Job::Sweep(const Segmentation &                                    result,
           const char *                                            stage,
           double                                                  from,
           double                                                  to,
           const std::function<void(std::size_t, const Image &)> & visit) const
{
  const std::size_t total = Header().geometry.LayerCount();
  for (std::size_t first = 0; first < total; first += m_Shares.outputLayers)
  {
    ShowProgress(stage, from + (to - from) * static_cast<double>(first) / static_cast<double>(total));
    visit(first, result.labels(first, std::min(m_Shares.outputLayers, total - first)));
  }
}

void
Job::WriteImages(const Segmentation & result)
{
  SortUnique(m_MarkerValues);
  const LabelSet            labels{ HasMarkers() ? m_MarkerValues.size() : result.count, std::move(m_MarkerValues) };
  const Geometry &          geometry = Header().geometry;
  std::optional<LabelTable> table;
  if (m_Shares.table > 0)
  {
    table.emplace(geometry, labels, m_Shares.table, m_Options.scratch);
  }
  const auto write =
    [&](const ImageOutput & file, SampleType type, const char * stage, double from, double to, const auto & make) {
      Output output(file.Create(MakeHeader(geometry, type), m_Shares.encoder), m_Report.writeSeconds);
      Sweep(result, stage, from, to, [&](std::size_t first, const Image & slab) { output.Append(make(first, slab)); });
      output.Close();
    };
  write(m_Output, m_LabelType, "writing", ComputeEnd, 0.85, [&](std::size_t first, const Image & slab) {
    if (table)
    {
      table->Add(first, slab, Values(first, slab.Depth()));
    }
    if (m_Preview)
    {
      m_Preview->AddLabels(first, slab);
    }
    return CopyAs(slab, m_LabelType);
  });
  m_Inputs.front().Release();
  if (table && m_MeanOutput)
  {
    const SampleType type = MeanType(*m_MeanOutput);
    write(*m_MeanOutput, type, "means", 0.85, 0.9, [&](std::size_t, const Image & slab) {
      return table->PaintMeans(slab, type);
    });
  }
  if (table && !m_Options.table.empty())
  {
    ShowProgress("table", 0.9);
    const ScopedTimer timer(m_Report.writeSeconds);
    table->Write(m_Files.Stage(m_Options.table), m_Shares.encoder);
  }
}

void
Job::Finish(const Segmentation & result, Parameters parameters)
{
  std::for_each(m_Inputs.begin() + (m_Shares.holdsInput ? 1 : 0), m_Inputs.end(), std::mem_fn(&Input::Release));
  m_Presence = {};
  EmptyPool();
  RequireLabelsFit(result.largest);
  WriteImages(result);
  if (m_Preview)
  {
    ShowProgress("preview", 0.95);
    m_Preview->Write(m_Files.Stage(m_Options.preview), m_Shares.encoder, m_Report.writeSeconds);
  }
  EraseProgress();

  if (m_BandsDiffer)
  {
    m_Report.notes.push_back(DescribeGrey(m_Inputs.front().Reader().header, m_Options.input));
  }
  if (m_MissingVoxels > 0)
  {
    m_Report.notes.push_back("voxels of " + Quote(m_Options.input) +
                             " that are transparent, no-data or not a number get label 0: " +
                             FormatNumber(m_MissingVoxels) + " of " + FormatNumber(Header().geometry.VoxelCount()));
  }
  m_Report.input = m_Options.input;
  m_Report.output = m_Options.output;
  m_Report.geometry = Header().geometry;
  m_Report.labelType = NameOf(m_LabelType);
  m_Report.parameters = std::move(parameters);
  m_Report.backend = ToString(result.backend);
  m_Report.backendNote = result.backendNote;
  m_Report.isStreamed = result.isStreamed;
  m_Report.kernelLaunches = GetCounters().kernelLaunches;
  m_Report.labels = result.count;
  m_Report.computeSeconds = m_Stopwatch.Seconds() - m_Report.readSeconds - m_Report.writeSeconds;
  if (!m_Options.report.empty())
  {
    WriteReport(m_Report, m_Files.Stage(m_Options.report));
  }
  m_Files.Commit();
  if (!m_Options.quiet)
  {
    PrintSummary();
  }
}

void
Job::PrintSummary() const
{
  for (const std::string & note : m_Report.notes)
  {
    PrintMessage("note", note);
  }
  const auto seconds = [](double value) { return FormatNumber(std::round(value * 1000) / 1000) + " s"; };
  (m_Files.UsesStandardOutput() ? std::cerr : std::cout)
    << m_Report.labels << (m_Report.labels == 1 ? " label in " : " labels in ") << OneLine(m_Options.output.string())
    << " (" << m_Report.backend << (m_Report.isStreamed ? ", streamed" : "") << "; read "
    << seconds(m_Report.readSeconds) << ", compute " << seconds(m_Report.computeSeconds) << ", write "
    << seconds(m_Report.writeSeconds) << ")\n";
}

} // namespace cudaseg::app
