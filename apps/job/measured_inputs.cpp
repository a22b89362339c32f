// SPDX-License-Identifier: Apache-2.0

#include "job/measured_inputs.h"

#include "common/text.h"
#include "io/formats.h"
#include "io/gdal/gdal_plugin.h"
#include "io/grids/grid_fitting.h"
#include "io/grids/resampling.h"
#include "io/read_image.h"
#include "io/selection.h"
#include "io/vector_file.h"
#include "outputs/slicer_segments.h"

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

struct OpenedFile
{
  fs::path    path;
  ImageReader reader;

  const Geometry &
  GetGeometry() const
  {
    return reader.header.geometry;
  }
};

bool
IsOnKnownMap(const Geometry & geometry)
{
  return geometry.size[2] == 1 && geometry.geoReference && geometry.geoReference->transform &&
         !geometry.geoReference->crs.empty();
}

/** A place on a known map says most, then any position, then a spacing in a unit of length, and then a picture's
 * resolution. */
int
RankOf(const Geometry & geometry)
{
  const bool hasSpacing = geometry.unit || geometry.spacing != Placement{}.spacing;
  if (geometry.isPlaced && (hasSpacing || !geometry.HasDefaultOrigin() || !geometry.HasDefaultAxes()))
  {
    return IsOnKnownMap(geometry) ? 4 : 3;
  }
  return !hasSpacing ? 0 : (geometry.spacingIsResolution ? 1 : 2);
}

/** Extends labels that were cropped from an image's grid, as Slicer saves them. No label may lie outside the image. */
void
ExtendCropped(OpenedFile & labels, const OpenedFile & image, Notes & notes)
{
  if (labels.GetGeometry().VoxelCount() < image.GetGeometry().VoxelCount() &&
      FitCropped(labels.reader, image.GetGeometry(), /* isSegmentation */ false))
  {
    notes.push_back(Quote(labels.path) + " covers a part of " + Quote(image.path) +
                    ", and is taken to be 0 in the rest");
  }
}

/** Resamples the images on a map that lie otherwise than the labels. Labels without a CRS take that of an image on
 * their grid. */
void
MoveToLabels(std::deque<OpenedFile> & files, const fs::path & scratch, Notes & notes)
{
  const auto fits = [&](const OpenedFile & file) {
    return DescribeMisfit(file.GetGeometry(), files[0].GetGeometry()).empty();
  };
  const auto grid = std::find_if(files.begin(), files.end(), [&](const OpenedFile & file) {
    return IsOnKnownMap(file.GetGeometry()) && fits(file);
  });
  for (OpenedFile & image : files)
  {
    if (grid == files.end() || !IsOnKnownMap(image.GetGeometry()) ||
        DescribeMisfit(image.GetGeometry(), grid->GetGeometry()).empty())
    {
      continue;
    }
    const auto toImage =
      [own = grid->GetGeometry(),
       onto = Gdal().projectionBetween(grid->GetGeometry(), image.GetGeometry(), Quote(grid->path))](Ring points) {
        for (auto & [x, y] : points)
        {
          const Vector3 position = own.Position({ x - 0.5, y - 0.5, 0 });
          x = position[0];
          y = position[1];
        }
        return onto.ToPixels(std::move(points));
      };
    if (!Resample(image.reader, grid->GetGeometry(), toImage, scratch))
    {
      throw InputError(Quote(image.path) + " lies elsewhere on the map than " + Quote(files[0].path) +
                       "; check both with 'cudaseg info'");
    }
    notes.push_back(Quote(image.path) + " is on another grid, so each pixel of the labels takes its nearest one");
  }
}

/** Refuses files that are not on one grid, and returns the one that says best where that grid lies. */
const OpenedFile &
ChooseGrid(const std::deque<OpenedFile> & files, Notes & notes)
{
  const OpenedFile * grid = &files.front();
  for (size_t i = 1; i < files.size(); ++i)
  {
    for (size_t earlier = 0; earlier < i; ++earlier) // Two images may differ although both fit labels without a place.
    {
      if (const auto difference = DescribeMisfit(files[i].GetGeometry(), files[earlier].GetGeometry());
          !difference.empty())
      {
        throw InputError(Quote(files[i].path) + " is on another grid than " + Quote(files[earlier].path) + ": " +
                         difference + "; resample it");
      }
    }
    grid = RankOf(files[i].GetGeometry()) > RankOf(grid->GetGeometry()) ? &files[i] : grid;
  }
  const auto hasOtherSpacing = [grid](const OpenedFile & file) {
    constexpr double Tolerance = 1e-4;
    const auto       isNear = [](double a, double b) { return std::abs(a - b) <= Tolerance * a; };
    const Geometry   chosen = grid->GetGeometry().InMillimetres();
    const Geometry   own = file.GetGeometry().InMillimetres();
    return !std::equal(chosen.spacing.begin(), chosen.spacing.begin() + chosen.dimension, own.spacing.begin(), isNear);
  };
  if (std::any_of(files.begin(), files.end(), hasOtherSpacing))
  {
    const Geometry & geometry = grid->GetGeometry();
    notes.push_back("the files differ in their spacing; taking that of " + Quote(grid->path) + ", " +
                    JoinNumbers(geometry.spacing, geometry.dimension, " x "));
  }
  return *grid;
}

/** Says which columns belong to which channel of which file. */
std::string
DescribeChannels(const OpenedFile & image, const BandChoice & choice, unsigned firstColumn)
{
  const std::vector<std::string> names = ChannelNames(image.reader);
  std::string                    text = Quote(image.path) + " is in the columns that end in ";
  for (unsigned band = 0; band < choice.ValueBands(); ++band)
  {
    const unsigned    stored = choice.stored[band];
    const std::string name = stored < names.size() && !names[stored].empty() ? names[stored]
                             : image.reader.header.bands > 1                 ? "channel " + FormatNumber(stored + 1)
                                                                             : "";
    text += (band > 0 ? ", _" : "_") + FormatNumber(firstColumn + band) + (name.empty() ? "" : " (" + name + ')');
  }
  return text;
}
} // namespace

MeasuredInputs::MeasuredInputs(const JobOptions &            options,
                               const std::vector<fs::path> & images,
                               const OutputFiles &           outputs,
                               Measurer &                    measurer,
                               Notes &                       notes)
{
  std::vector<fs::path> paths{ options.input };
  paths.insert(paths.end(), images.begin(), images.end());
  if (std::count(paths.begin(), paths.end(), StandardStream) > 1)
  {
    throw InputError("only one image can come from standard input; name a file for the others");
  }
  std::deque<OpenedFile> files;
  const auto             polygons = AsVectorName(options.input);
  ReadOptions            reading = options.reading;
  reading.isFurtherImage = paths.size() > 1; // Labels of one time point may go with a series, and the reverse.
  if (polygons ? images.empty() : !options.idField.empty())
  {
    throw InputError(polygons ? Quote(options.input) + " holds polygons, which need an image for their grid; name one"
                              : "--id-field names an attribute, but the labels are no file of polygons; leave it out");
  }
  for (size_t i = polygons ? 1 : 0; i < paths.size(); ++i)
  {
    outputs.Protect(paths[i]);
    reading.keepsIndices = i == 0;
    reading.ignoresAlpha = i > 0 && measurer.inputOptions.noAlpha;
    const ImageReader & reader =
      files.emplace_back(OpenedFile{ paths[i], OpenImage(paths[i], options.scratch, reading, notes) }).reader;
    std::for_each(reader.files.begin(), reader.files.end(), [&](const fs::path & file) { outputs.Protect(file); });
  }
  if (polygons)
  {
    outputs.Protect(polygons->file);
    files.push_front({ options.input, OpenVectorFile(*polygons, files.front().GetGeometry(), options.idField, notes) });
  }
  const auto isShorter = [](const OpenedFile & a, const OpenedFile & b) {
    return a.reader.timePoints < b.reader.timePoints;
  };
  const OpenedFile & longest = *std::max_element(files.begin(), files.end(), isShorter);
  RequireOneTimePoint(longest.reader, options.reading, longest.path);
  if (files.size() > 1 && options.reading.spacing.empty()) // With another spacing, a crop's origin would mislead.
  {
    ExtendCropped(files[0], files[1], notes);
  }
  MoveToLabels(files, options.scratch, notes);
  const OpenedFile & grid = ChooseGrid(files, notes);
  if (const Geometry & geometry = grid.GetGeometry();
      files.size() > 1 && geometry.size[2] > 1 && !geometry.hasSliceSpacing)
  {
    notes.push_back(Quote(grid.path) + " gives no slice spacing; taking the pixel's, " +
                    FormatRounded(geometry.spacing[2]) + "; --spacing X,Y,Z sets it");
  }
  m_Grid = grid.GetGeometry();

  std::vector<ImageSource> starts;
  for (size_t i = 1; i < files.size(); ++i)
  {
    starts.push_back(SourceOfStart(files[i].reader, files[i].path, options.scratch));
    starts.back().areChannels = starts.back().areChannels || measurer.inputOptions.noAlpha;
  }
  if (measurer.inputOptions.noAlpha) // The readers have applied it, so any alpha that is left is a file's own mask.
  {
    measurer.inputOptions.noAlpha = measurer.inputOptions.isRgba = false;
  }
  std::vector<InputRules> rules = measurer.RulesForImages(starts);
  rules.insert(rules.begin(), measurer.RulesForLabels(SourceFor(files[0].reader.header, Quote(options.input))));

  std::vector<ImageSource> sources;
  unsigned                 column = 1;
  for (size_t i = 0; i < files.size(); ++i)
  {
    if (i > 0 && (images.size() > 1 || files[i].reader.header.bands > 1))
    {
      notes.push_back(DescribeChannels(files[i], rules[i].Choice(), column));
      column += rules[i].Bands();
    }
    const auto convert = [own = rules[i], path = files[i].path, areLabels = i == 0](std::size_t   first,
                                                                                    const Image & stored) {
      if (areLabels)
      {
        RequireOneLayer(own, stored, path);
      }
      return std::vector{ ApplyRules(own, first, stored) };
    };
    sources.push_back(
      m_Inputs.emplace_back(std::move(files[i].reader), Quote(files[i].path), rules[i], convert, m_WaitedSeconds)
        .Source());
  }
  sources.front().placement = m_Grid;
  measurer.SetInputs(sources.front(), { sources.begin() + 1, sources.end() });
}
} // namespace cudaseg::app
