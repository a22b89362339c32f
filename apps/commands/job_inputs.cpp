// SPDX-License-Identifier: Apache-2.0
#include "commands/job_inputs.h"

#include "commands/nuclear_channel.h"
#include "common/error.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "image/conversion.h"
#include "io/grids/grid_fitting.h"
#include "io/grids/misfit.h"
#include "io/read_image.h"
#include "io/selection.h"
#include "io/grids/viewer_geometry.h"
#include "outputs/slicer_segments.h"

#include "cudaseg/runtime/memory.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace cudaseg::app
{
namespace
{

std::uint64_t
CountMissing(const std::optional<Image> & present)
{
  return present ? std::count(present->Bytes().begin(), present->Bytes().end(), 0) : 0;
}

Image
ToMeasurements(const Image & stored, const std::filesystem::path & path, const std::string & role)
{
  if (!BandsAreEqual(stored))
  {
    throw InputError(role + ' ' + Quote(path) + " has bands that differ; save the one that is meant by itself");
  }
  Image values = CastImage(ToGrey(stored, path), SampleType::Float32);
  if (const auto present = stored.HasNoData() || stored.hasAlpha ? FindPresentVoxels(stored, false) : std::nullopt)
  {
    for (std::size_t i = 0; i < present->ByteCount(); ++i)
    {
      float & value = values.Data<float>()[i];
      value = present->Bytes()[i] != 0 || std::isnan(value) ? value : 0;
    }
  }
  return values;
}

SlabSource
SourceOf(Input & input)
{
  return [&input](std::size_t first, std::size_t count) { return input.Get(first, count); };
}

} // namespace

JobInputs::JobInputs(const CommonOptions & options, Reading reading, const OutputFiles & outputs, Report & report)
  : m_Options(options)
  , m_Outputs(outputs)
  , m_Report(report)
{
  OpenValues(reading);
  if (!m_Options.mask.empty())
  {
    m_Mask = &OpenCompanion(m_Options.mask, "the mask", SampleType::UInt8, ToMask);
  }
}

ImageReader
JobInputs::Open(const std::filesystem::path & path, const ReadOptions & options)
{
  const ScopedTimer timer(m_Report.readSeconds);
  ImageReader       reader = OpenImage(path, m_Options.scratch, options, m_Report.notes);
  for (const auto & file : reader.files)
  {
    m_Outputs.Protect(file);
  }
  m_Paths.push_back(path);
  return reader;
}

void
JobInputs::ChooseShownBands(const Image & header)
{
  for (const unsigned band : m_Options.shownBands)
  {
    if (band > header.ValueBands())
    {
      throw InputError("--show-bands names band " + FormatNumber(band) + ", but " + Quote(m_Options.input) + " has " +
                       FormatNumber(header.ValueBands()) + "; count them from 1");
    }
    m_ShownBands.push_back(band - 1);
  }
  if (m_ShownBands.empty())
  {
    m_ShownBands = header.ValueBands() >= 3 ? std::vector{ 0U, 1U, 2U } : std::vector{ 0U };
  }
}

ImageReader
JobInputs::OpenImageOrSlide(Reading reading)
{
  ReadOptions options{ m_Options.ignoresAlpha, reading.isMask };
  options.time = m_Options.time;
  options.spacing = m_Options.spacing;
  if (reading.findsObjects)
  {
    const ScopedTimer timer(m_Report.readSeconds);
    Notes             repeated;
    m_Slide =
      Slide::Open(m_Options.input, [&] { return OpenImage(m_Options.input, m_Options.scratch, options, repeated); });
  }
  if (!m_Slide)
  {
    return Open(m_Options.input, options);
  }
  m_Paths.push_back(m_Options.input);
  ImageReader reader = ReaderOf(m_Slide);
  RequireOneTimePoint(reader, options, m_Options.input);
  ChooseSpacing(reader, options, m_Options.input, m_Report.notes);
  m_IsSlide = true;
  if (m_Options.noData || !m_Options.channels.empty()) // Boxes that are read from the slide itself would ignore these.
  {
    m_Slide.reset();
  }
  return reader;
}

void
JobInputs::OpenValues(Reading reading)
{
  ImageReader reader = OpenImageOrSlide(reading);
  Image &     stored = reader.header;
  const bool  choosesFourth = std::count(m_Options.channels.begin(), m_Options.channels.end(), "4") > 0;
  if (m_Options.expectsRgba && !m_Options.ignoresAlpha && stored.bands == 4 && stored.type == SampleType::UInt8 &&
      !stored.hasAlpha && !choosesFourth)
  {
    m_Report.notes.push_back(Quote(m_Options.input) + " has 4 bands; taking them for red, green, blue and alpha");
    reader.Transform([](Image slab) {
      slab.isRgb = slab.hasAlpha = true;
      return slab;
    });
  }
  ReadOptions chosen;
  chosen.channels = m_Options.channels;
  if (reading.findsObjects && chosen.channels.empty())
  {
    chosen.channels = FindNuclearChannel(reader, m_Options.input, m_Report.notes);
  }
  ChooseChannels(reader, chosen, m_Options.input);
  if (m_Options.noData)
  {
    stored.noData = m_Options.noData;
    stored.bandNoData.clear();
  }
  stored.isNoDataInAnyBand = m_Options.isNoDataInAnyBand;
  if (stored.hasAlpha && reader.storesAlpha && reading.keepsBands)
  {
    m_Report.notes.push_back(
      Quote(m_Options.input) +
      " has an alpha band, which serves only as a mask; if it holds measurements, use --no-alpha");
  }
  const auto toValues = [this, reading](const Image & slab) {
    return reading.keepsBands ? ToValueBands(slab, m_Options.input) : ToGrey(slab, m_Options.input);
  };
  Image header = toValues(stored.MakeSlab(0));
  header.geometry = stored.geometry;
  header.samples.reset();
  m_Report.pixelType = NameOf(stored.type);

  const bool showsStored = stored.isRgb && !reading.keepsBands;
  ChooseShownBands(showsStored ? stored : header);
  if (!m_Options.preview.empty())
  {
    m_Preview.emplace(showsStored ? stored : header, m_ShownBands, reading.findsObjects);
  }
  auto convert =
    [this, reading, stored, showsStored, toValues, filler = MissingVoxelFiller(stored.geometry.LayerCount())](
      std::size_t first, Image slab) mutable -> std::vector<Piece> {
    slab.noData = stored.noData;
    slab.bandNoData = stored.bandNoData;
    slab.isNoDataInAnyBand = stored.isNoDataInAnyBand;
    const auto          present = FindPresentVoxels(slab, reading.infinityIsMissing);
    const Image         values = toValues(slab);
    const std::uint64_t missing = CountMissing(present);
    m_MissingVoxels = (first == 0 ? 0 : m_MissingVoxels) + missing;
    if (slab.HasNoData() && slab.ValueBands() > 1 && !slab.isNoDataInAnyBand.value_or(false))
    {
      Image strict = slab;
      strict.isNoDataInAnyBand = true;
      m_PartlyMissingVoxels = (first == 0 ? 0 : m_PartlyMissingVoxels) +
                              CountMissing(FindPresentVoxels(strict, reading.infinityIsMissing)) - missing;
    }
    if (m_Preview)
    {
      m_Preview->AddInput(first, showsStored ? slab : values);
    }
    if (reading.keepsBands)
    {
      return { { first, values.Depth(), values, present } };
    }
    m_BandsDiffer = m_BandsDiffer || !BandsAreEqual(slab);
    return filler.Fill(first, values, present);
  };
  m_Inputs.emplace_back(std::move(reader), header.type, header.bands, convert, m_Report.readSeconds);
}

void
JobInputs::FitToGrid(ImageReader & reader, const std::filesystem::path & path, const std::string & role)
{
  // After --spacing, it may fit IN's own header, or the labels of an earlier run with that option.
  const ImageReader & input = m_Inputs.front().Reader();
  const Geometry &    grid = Header().geometry;
  const Geometry      stated = input.statedGeometry.value_or(grid);
  const Geometry      own = reader.header.geometry;
  const auto          difference = DescribeMisfit(own, stated);
  const std::string   name = role + ' ' + Quote(path);
  const bool          isSegmentation = IsSlicerSegmentation(path);
  if (isSegmentation && input.isTurned)
  {
    throw InputError("Slicer reads " + Quote(m_Options.input) + " without its orientation, so " + name +
                     " does not overlay it; save the picture upright, and draw on that");
  }
  if (difference.empty() || DescribeMisfit(own, grid).empty())
  {
    return;
  }
  // A segmentation was drawn where Slicer shows IN, which may be a whole number of voxels from IN's true place.
  const auto fitsInSlicer = [&] {
    Geometry viewed = GeometryInViewers(m_Options.input, input);
    viewed.dimension = grid.dimension;
    return viewed.size == grid.size && FitCropped(reader, viewed, true);
  };
  if ((isSegmentation && fitsInSlicer()) || FitCropped(reader, stated, isSegmentation) ||
      FitCropped(reader, grid, isSegmentation))
  {
    if (own.VoxelCount() < grid.VoxelCount())
    {
      m_Report.notes.push_back(name + " covers a part of the input, and is taken to be 0 in the rest");
    }
    return;
  }
  if ((m_IsSlide || OpenScannedSlide(m_Options.input)) && FitReduced(reader, grid))
  {
    m_Report.notes.push_back(name + " has " + own.SizeText() + " pixels, and is enlarged to cover the whole slide");
    return;
  }
  const bool mayBeCropped = own.isPlaced && own.size != grid.size;
  throw InputError(name + " is on another grid: " + difference +
                   (mayBeCropped ? ", and its spacing and position are not those of a cropped copy" : "") +
                   "; resample it onto the input's grid");
}

Input &
JobInputs::OpenCompanion(const std::filesystem::path &               path,
                         const std::string &                         role,
                         SampleType                                  type,
                         const std::function<Image(const Image &)> & convert,
                         bool                                        keepsIndices,
                         const SlabInspector &                       inspect)
{
  ReadOptions options{ false, keepsIndices };
  options.time = m_Options.time;
  options.isFurtherImage = true;
  ImageReader reader = Open(path, options);
  FitToGrid(reader, path, role);
  const auto toPieces = [convert, inspect](std::size_t first, const Image & stored) {
    const Image slab = convert(stored);
    if (inspect)
    {
      inspect(first, slab);
    }
    return std::vector<Piece>{ { first, stored.Depth(), slab, std::nullopt } };
  };
  return m_Inputs.emplace_back(std::move(reader), type, 1, toPieces, m_Report.readSeconds);
}

SlabSource
JobInputs::OpenLabels(const std::filesystem::path & path,
                      const std::string &           role,
                      SampleType                    type,
                      const SlabInspector &         inspect)
{
  const auto convert = [path, type](const Image & stored) { return ToLabels(stored, type, path); };
  return SourceOf(OpenCompanion(path, role, type, convert, true, inspect));
}

SlabSource
JobInputs::OpenZones(const std::filesystem::path & path)
{
  return SourceOf(OpenCompanion(path, "the image of zones", SampleType::UInt32, ZoneNumbers(path)));
}

SlabSource
JobInputs::OpenMeasurements(const std::filesystem::path & path, const std::string & role)
{
  const auto convert = [path, role](const Image & stored) { return ToMeasurements(stored, path, role); };
  return SourceOf(OpenCompanion(path, role, SampleType::Float32, convert, false));
}

SlabSource
JobInputs::OpenDepth(const std::filesystem::path & path)
{
  const std::string role = "the depth";
  const auto        convert = [path, role](const Image & stored) {
    Image depth = ToMeasurements(stored, path, role);
    Image saturated = stored;
    saturated.bandNoData.clear();
    saturated.noData =
      VisitType(stored.type, [](auto zero) { return static_cast<double>(std::numeric_limits<decltype(zero)>::max()); });
    for (const auto & present : { FindPresentVoxels(stored, true), FindPresentVoxels(saturated, true) })
    {
      for (std::size_t i = 0; present && i < present->ByteCount(); ++i)
      {
        depth.Data<float>()[i] = present->Bytes()[i] != 0 ? depth.Data<float>()[i] : 0;
      }
    }
    return depth;
  };
  return SourceOf(OpenCompanion(path, role, SampleType::Float32, convert, false));
}

Workload
JobInputs::GetWorkload() const
{
  Workload workload;
  workload.previewBytes = m_Preview ? m_Preview->MemoryBytes() : 0;
  for (const Input & input : m_Inputs)
  {
    workload.inputs.push_back(&input);
  }
  return workload;
}

std::string
JobInputs::DescribeCosts(std::uint64_t budget) const
{
  std::string costs;
  for (std::size_t i = 0; i < m_Inputs.size(); ++i)
  {
    if (const std::size_t granule = m_Inputs[i].Reader().granule;
        granule > 1 && granule == Header().geometry.LayerCount())
    {
      costs += "; " + Quote(m_Paths[i]) +
               " can only be decoded whole, while raw or gzipped NRRD, NIfTI and MetaImage are streamed";
    }
  }
  if (m_Preview && m_Preview->MemoryBytes() > static_cast<double>(budget) / 4)
  {
    costs += "; --preview takes " + DescribeBytes(static_cast<std::uint64_t>(m_Preview->MemoryBytes()));
  }
  return costs;
}

void
JobInputs::Start(const Shares & shares, const Demand & demand)
{
  m_HoldsValues = shares.holdsInput;
  m_Margin = demand.margin;
  for (Input & input : m_Inputs)
  {
    // The first slab has no margin or overlap below it.
    constexpr std::size_t Overlap = 8;
    input.Configure(shares.decoder, m_Margin + Overlap);
    if (GetDefaultBackend() == Backend::Auto)
    {
      input.SpoolPipeIfOnGpu(m_Options.scratch);
    }
  }
  Input & image = m_Inputs.front();
  if (m_HoldsValues)
  {
    image.Get(0, Header().geometry.LayerCount());
  }
  else if (image.Reader().isPipe && demand.measures)
  {
    image.Reader().Spool(m_Options.scratch);
  }
}

Image
JobInputs::Values(std::size_t first, std::size_t count)
{
  return m_Inputs.front().Get(first, count);
}

bool
JobInputs::NeedsMask() const
{
  return m_Mask != nullptr ||
         (m_HoldsValues ? m_Inputs.front().HasMissingVoxels() : MayHaveMissingVoxels(StoredHeader()));
}

Image
JobInputs::Mask(std::size_t first, std::size_t count)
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

void
JobInputs::Release(bool keepHeld)
{
  std::for_each(m_Inputs.begin() + (keepHeld && m_HoldsValues ? 1 : 0), m_Inputs.end(), std::mem_fn(&Input::Release));
  m_Presence = {};
}

void
JobInputs::ReportSelection() const
{
  std::string channels;
  for (const std::string & channel : m_Options.channels)
  {
    channels.append(channels.empty() ? "" : ",").append(channel);
  }
  if (!channels.empty())
  {
    m_Report.parameters.emplace_back("channel", channels);
  }
  if (m_Options.time)
  {
    m_Report.parameters.emplace_back("time", std::uint64_t{ *m_Options.time });
  }
}

void
JobInputs::AddNotes()
{
  if (!StoredHeader().scales.empty())
  {
    m_Report.notes.push_back("the values of " + Quote(m_Options.input) +
                             " are multiplied by its scale and shifted by its offset, which 'cudaseg info' lists");
  }
  if (m_BandsDiffer)
  {
    m_Report.notes.push_back(DescribeGrey(StoredHeader(), m_Options.input));
  }
  if (m_PartlyMissingVoxels > 0)
  {
    m_Report.notes.push_back("voxels that have the no-data value in only some bands are segmented with it: " +
                             FormatNumber(m_PartlyMissingVoxels) + "; --no-data-in any leaves them out");
  }
  if (m_MissingVoxels > 0)
  {
    m_Report.notes.push_back("voxels of " + Quote(m_Options.input) +
                             " that are transparent, no-data or not a number get label 0: " +
                             FormatNumber(m_MissingVoxels) + " of " + FormatNumber(Header().geometry.VoxelCount()));
  }
}

} // namespace cudaseg::app
