// SPDX-License-Identifier: Apache-2.0

#include "job/job_inputs.h"

#include "common/error.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "io/grids/grid_fitting.h"
#include "io/grids/viewer_geometry.h"
#include "io/read_image.h"
#include "io/selection.h"
#include "outputs/slicer_segments.h"

namespace cudaseg::app
{
namespace
{
std::uint64_t
CountMissing(const Piece & piece)
{
  return piece.present ? std::count(piece.present->Bytes().begin(), piece.present->Bytes().end(), 0) : 0;
}
} // namespace

JobInputs::JobInputs(const JobOptions &  options,
                     const Segmenter &   segmenter,
                     const OutputFiles & outputs,
                     Report &            report)
  : m_Options(options)
  , m_Outputs(outputs)
  , m_Report(report)
{
  ImageUse     use = segmenter.Use();
  InputOptions chosen = segmenter.inputOptions;
  const Notes  earlier = report.notes;
  ImageReader  reader = OpenImageOrSlide(chosen, use);
  if (reader.header.hasAlpha && reader.storesAlpha && use.weights == reader.header.bands && !reader.isPipe)
  {
    // With a weight, alpha is a band. It must keep its place among the others, and stay apart from the file's mask.
    report.notes = earlier;
    chosen.noAlpha = true;
    reader = OpenImageOrSlide(chosen, use);
  }
  chosen.noAlpha = chosen.noAlpha && !reader.header.hasAlpha; // What is left of alpha is the file's own mask.
  use.weights = reader.header.hasAlpha && !reader.storesAlpha ? 0 : use.weights; // Nor can a weight make that a band.
  const ImageSource source = SourceOfStart(reader, options.input, options.scratch);
  m_Bands = ChooseBands(source, chosen, use, Spelling::Command, segmenter.settings.note);
  if (m_Bands.hasAlpha && reader.header.hasAlpha && reader.storesAlpha && !use.combinesBands)
  {
    report.notes.push_back(source.name +
                           " has an alpha band, which serves only as a mask; if it holds measurements, use --no-alpha");
  }

  // Every missing voxel is found here, so that the notes can count them. The segmenter finds a mask's zeros itself.
  use.skipsNonFinite = use.takesAlpha = use.zeroIsMissing = false;
  const InputRules rules(source, m_Bands, use);
  const BandChoice all = AllChannels(source, m_Bands);
  const bool       keepsOthers = use.measuresAllChannels && all.stored != m_Bands.stored;
  const InputRules kept = keepsOthers ? InputRules(source, all, use) : rules;
  for (unsigned band = 0; keepsOthers && band < m_Bands.ValueBands(); ++band)
  {
    m_PreparedChannels.push_back(FormatNumber(m_Bands.stored[band] + 1));
  }
  m_ChannelNames = cudaseg::ChannelNames(all, reader.bandNames);
  BandChoice anyBand = m_Bands;
  anyBand.isNoDataInAnyBand = true;
  const bool mayLackSomeBands = m_Bands.HasNoData() && m_Bands.ValueBands() > 1 && m_Bands.isNoDataInAnyBand != true;
  ImageUse   inColour = use;
  inColour.combinesBands = false;
  const bool       showsColour = m_Bands.isRgb && use.combinesBands;
  const InputRules shown(source, m_Bands, showsColour ? inColour : use);

  report.pixelType = NameOf(reader.header.type);
  ChooseShownBands(shown.Bands());
  if (!options.preview.empty())
  {
    Image header = MakeHeader(reader.header.geometry, SampleTypeOf(shown.Type()));
    header.bands = shown.Bands();
    m_Preview.emplace(header, m_ShownBands, use.seeksNuclei);
  }
  auto convert = [=,
                  strict = InputRules(source, anyBand, inColour),
                  filler = MissingVoxelFiller(reader.header.geometry.LayerCount())](std::size_t   first,
                                                                                    const Image & stored) mutable {
    Piece               piece = ApplyRules(rules, first, stored);
    const std::uint64_t missing = CountMissing(piece);
    m_MissingVoxels = (first == 0 ? 0 : m_MissingVoxels) + missing;
    if (mayLackSomeBands)
    {
      m_PartlyMissingVoxels =
        (first == 0 ? 0 : m_PartlyMissingVoxels) + CountMissing(ApplyRules(strict, first, stored)) - missing;
    }
    if (m_Preview)
    {
      m_Preview->AddInput(first, showsColour ? ApplyRules(shown, first, stored).values : piece.values);
    }
    m_BandsDiffer = m_BandsDiffer || (use.combinesBands && rules.BandsDiffer({ stored.samples.get(), source.type },
                                                                             stored.geometry.GetShape().Count()));
    if (keepsOthers) // The chosen channels still decide which pixels are missing.
    {
      piece.values = ApplyRules(kept, first, stored).values;
    }
    return use.fillsMissing ? filler.Fill(piece) : std::vector{ piece };
  };
  m_Inputs.emplace_back(std::move(reader), source.name, kept, convert, report.readSeconds);
}

ImageSource
JobInputs::Source()
{
  ImageSource source = m_Inputs.front().Source();
  source.preparedChannels = m_PreparedChannels;
  return source;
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
  return reader;
}

ImageReader
JobInputs::Draw(const VectorName & polygons, ImageRole role)
{
  const ScopedTimer timer(m_Report.readSeconds);
  m_Outputs.Protect(polygons.file);
  Notes &     notes = m_Report.notes;
  ImageReader reader =
    OpenVectorFile(polygons, Header().geometry, role == ImageRole::Segments ? "" : m_Options.idField, notes);
  if (role == ImageRole::Markers && reader.ids)
  {
    notes.push_back("the ids of " + Quote(polygons.file) +
                    " cannot be labels, so they are numbered from 1 in the file's order");
  }
  return reader;
}

ImageReader
JobInputs::OpenImageOrSlide(const InputOptions & chosen, const ImageUse & use)
{
  ReadOptions options = m_Options.reading;
  options.ignoresAlpha = chosen.noAlpha;
  options.keepsIndices = options.keepsIndices || use.zeroIsMissing;
  if (use.seeksNuclei)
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
  ImageReader reader = ReaderOf(m_Slide);
  RequireOneTimePoint(reader, options, m_Options.input);
  ChooseSpacing(reader, options, m_Options.input, m_Report.notes);
  m_IsSlide = true;
  if (chosen.noData || !chosen.channels.empty()) // Boxes that are read from the slide itself would ignore these.
  {
    m_Slide.reset();
  }
  return reader;
}

void
JobInputs::ChooseShownBands(unsigned bands)
{
  for (const unsigned band : m_Options.shownBands)
  {
    if (band > bands)
    {
      throw InputError("--show-bands names band " + FormatNumber(band) + ", but " + Quote(m_Options.input) + " has " +
                       FormatNumber(bands) + "; count them from 1");
    }
    m_ShownBands.push_back(band - 1);
  }
  if (m_ShownBands.empty())
  {
    m_ShownBands = bands >= 3 ? std::vector{ 0U, 1U, 2U } : std::vector{ 0U };
  }
}

void
JobInputs::FitToGrid(ImageReader & reader, const std::filesystem::path & path, const std::string & noun)
{
  // After --spacing, it may fit IN's own header, or the labels of an earlier run with that option.
  const ImageReader & input = Reader();
  const Geometry &    grid = Header().geometry;
  const Geometry      stated = input.statedGeometry.value_or(grid);
  const Geometry      own = reader.header.geometry;
  const auto          difference = DescribeMisfit(own, stated);
  const std::string   name = noun + ' ' + Quote(path);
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
JobInputs::OpenOther(const std::filesystem::path & path,
                     const std::string &           noun,
                     ImageRole                     role,
                     ElementType                   labelType,
                     const SlabInspector &         inspect)
{
  ReadOptions options;
  options.keepsIndices = role < ImageRole::Measurements;
  options.time = m_Options.reading.time;
  options.stacksTimePoints = m_Options.reading.stacksTimePoints;
  options.isFurtherImage = true;
  const auto  polygons = role < ImageRole::Measurements ? AsVectorName(path) : std::nullopt;
  ImageReader reader = polygons ? Draw(*polygons, role) : Open(path, options);
  FitToGrid(reader, path, noun);
  // Probabilities keep their type, as depth does, because the segmenter takes their scale from it.
  const ImageRole  conversion = role == ImageRole::Probability ? ImageRole::Depth : role;
  const InputRules rules(SourceFor(reader.header, Quote(path)), conversion, labelType, Spelling::Command);
  const auto       convert = [rules, role, path, inspect](std::size_t first, const Image & stored) {
    if (role != ImageRole::Mask)
    {
      RequireOneLayer(rules, stored, path);
    }
    const Piece piece = ApplyRules(rules, first, stored);
    if (inspect)
    {
      inspect(first, piece.values);
    }
    return std::vector{ piece };
  };
  return m_Inputs.emplace_back(std::move(reader), Quote(path), rules, convert, m_Report.readSeconds);
}

std::string
JobInputs::DescribeCosts(std::uint64_t budget) const
{
  std::string costs;
  for (const Input & input : m_Inputs)
  {
    if (const std::size_t granule = input.Reader().granule; granule > 1 && granule == Header().geometry.LayerCount())
    {
      costs +=
        "; " + input.Name() + " can only be decoded whole, while raw or gzipped NRRD, NIfTI and MetaImage are streamed";
    }
  }
  if (m_Preview && m_Preview->MemoryBytes() > static_cast<double>(budget) / 4)
  {
    costs += "; --preview takes " + DescribeBytes(static_cast<std::uint64_t>(m_Preview->MemoryBytes()));
  }
  return costs;
}

void
JobInputs::Release()
{
  std::for_each(m_Inputs.begin(), m_Inputs.end(), std::mem_fn(&Input::Release));
}

void
JobInputs::AddNotes()
{
  const std::string name = Quote(m_Options.input);
  Notes &           notes = m_Report.notes;
  if (!m_Bands.scales.empty())
  {
    notes.push_back("the values of " + name +
                    " are multiplied by its scale and shifted by its offset, which 'cudaseg info' lists");
  }
  if (m_BandsDiffer)
  {
    notes.push_back(m_Bands.isRgb ? name + " is in colour; using its luminance, 0.2125 R + 0.7154 G + 0.0721 B" +
                                      (m_Bands.ValueBands() > 3 ? ", and ignoring its other bands" : "")
                                  : name + " has " + FormatNumber(m_Bands.ValueBands()) +
                                      " bands; using their mean, unless --channel picks one");
  }
  if (m_PartlyMissingVoxels > 0)
  {
    notes.push_back("voxels that have the no-data value in only some bands are segmented with it: " +
                    FormatNumber(m_PartlyMissingVoxels) + "; --no-data-in any leaves them out");
  }
  if (m_MissingVoxels > 0)
  {
    notes.push_back("voxels of " + name + " that are transparent, no-data or not a number get label 0: " +
                    FormatNumber(m_MissingVoxels) + " of " + FormatNumber(Header().geometry.VoxelCount()));
  }
}
} // namespace cudaseg::app
