// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/gdal/gdal_bands.h"
#include "io/pictures/picture_reader.h"
#include "io/raw/raw_reader.h"
#include "io/tiff/tiff_geometry.h"
#include "io/tiff/tiff_programs.h"
#include "io/tiff/tiff_stack.h"

namespace cudaseg::app
{
namespace
{

/** `name` is what GDAL calls the page. */
Dataset
Open(const std::string & name, const TiffDirectory & page, const GdalScope & gdal)
{
  Dataset dataset(GDALOpen(name.c_str(), GA_ReadOnly));
  if (!dataset || GDALGetRasterCount(dataset.get()) < 1 || gdal.Error().find(LostTagWarning) != std::string::npos)
  {
    RequireDecodable(page);
    throw DamagedFile(page.path, "it is truncated or is not valid TIFF (" + gdal.Error() + ")");
  }
  return dataset;
}

/** Reads planes of a raw stack as the slices of `header`. */
ImageReader
OpenRawPlanes(const Image & header, const std::vector<TiffPlane> & planes)
{
  const fs::path & path = planes.front().page->path;
  Image            slice = header;
  slice.geometry.size[2] = 1;
  const bool isSwapped = (ReadBytes(path, 0, 1) == "M") != HostIsBigEndian();
  const auto open = [&](const Image & part, const TiffPlane & plane) {
    if (!plane.page->rawOffset || plane.page->bits != 8 * SizeOf(header.type))
    {
      throw InputError(Quote(path) + " packs its planes in a rare way; save it with a page for each");
    }
    const std::uint64_t offset = *plane.page->rawOffset + plane.index * slice.ByteCount();
    return OpenRaw(part, { { path }, offset, RawLayout::Encoding::Stored, isSwapped }, path);
  };
  if (planes.back().page == planes.front().page && planes.back().index - planes.front().index + 1 == planes.size())
  {
    return open(header, planes.front());
  }
  std::vector<ImageReader> slices;
  std::transform(
    planes.begin(), planes.end(), std::back_inserter(slices), [&](const auto & plane) { return open(slice, plane); });
  return Stack(header, std::move(slices));
}

/** Reads the planes of a stack. `page` is what GDAL makes of one page, with the geometry of the whole stack. */
ImageReader
OpenPlanes(const ImageReader & page, GDALDatasetH dataset, const TiffStack & stack)
{
  const TiffDirectory & first = *stack.channels[0][0].page;
  Image                 header = page.header;
  for (std::size_t channel = 1; channel < stack.channels.size(); ++channel)
  {
    header.isRgb = false;
    header.areChannels = true;
    header.bands += page.header.bands;
    header.scales.insert(header.scales.end(), page.header.scales.begin(), page.header.scales.end());
    header.bandNoData.insert(header.bandNoData.end(), page.header.bandNoData.begin(), page.header.bandNoData.end());
    RequireWithinLimits(header, first.path);
  }
  RequireWithinLimits(header, first.path);
  for (const std::vector<TiffPlane> & planes : stack.channels)
  {
    for (const TiffPlane & plane : planes)
    {
      RequireDecodable(*plane.page);
      if (!AreAlike(*plane.page, first))
      {
        throw InputError("the planes of " + Quote(plane.page->path) +
                         " differ in size or type; save the ones that are meant by themselves");
      }
    }
  }

  // libtiff decodes whole strips, and an uncompressed channel of a large picture is often a single one.
  const bool hasRawChannels = header.geometry.size[2] == 1 && page.header.bands == 1 &&
                              first.bits == 8 * SizeOf(header.type) &&
                              std::all_of(stack.channels.begin(), stack.channels.end(), [](const auto & planes) {
                                return planes[0].page->rawOffset.has_value();
                              });
  if (stack.isRaw || hasRawChannels)
  {
    if (stack.channels.size() > 1 && page.header.bands > 1)
    {
      throw TooManyDimensions(first.path, FormatNumber(stack.channels.size()) + " channels of several bands each");
    }
    std::vector<ImageReader> channels;
    std::transform(stack.channels.begin(),
                   stack.channels.end(),
                   std::back_inserter(channels),
                   [&](const auto & planes) { return OpenRawPlanes(page.header, planes); });
    ImageReader reader = Interleave(std::move(channels));
    reader.header.areChannels = header.areChannels;
    return reader;
  }
  std::optional<unsigned> alpha;
  for (unsigned band = header.hasAlpha ? header.bands - 1 : 0; band > 0; --band)
  {
    if (GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset, static_cast<int>(band) + 1)) == GCI_AlphaBand)
    {
      alpha = band;
    }
  }
  return DecodeTiffStack(header, stack.channels, alpha);
}

/** Turns MinIsWhite samples, which are the first of every `step`, into brightness. */
void
Invert(Image & image, int bits, std::size_t step)
{
  VisitType(image.type, [&](auto zero) {
    using T = decltype(zero);
    // Signed and floating-point samples have no natural white, so they are only reversed.
    const auto invert = [bits](T value) {
      if constexpr (std::is_unsigned_v<T>)
      {
        return static_cast<T>((~std::uint64_t{} >> (64 - bits)) - value);
      }
      else
      {
        return static_cast<T>(-T{ std::is_integral_v<T> } - value);
      }
    };
    for (std::size_t i = 0; i < image.SampleCount(); i += step)
    {
      T & value = image.Data<T>()[i];
      value = invert(value);
    }
    if (image.noData)
    {
      image.noData = static_cast<double>(invert(static_cast<T>(*image.noData)));
    }
  });
}

/** tifffile, which describes an array by its shape, saves booleans as MinIsWhite although 1 is true. */
bool
HoldsBooleans(const TiffDirectory & page)
{
  return page.bits == 1 && page.photometric == 0 && page.description.rfind("{\"shape\"", 0) == 0;
}

/** Applies the palette or the photometric convention, so that values mean what they do in other formats. */
void
Interpret(ImageReader & reader, GDALDatasetH dataset, const TiffStack & stack, const ReadOptions & options)
{
  const int bits = std::min<int>(stack.channels[0][0].page->bits, static_cast<int>(8 * SizeOf(reader.header.type)));
  // GDAL makes up a palette for MinIsWhite, which would cut 16 bits to 8.
  if (Item(dataset, "MINISWHITE", "IMAGE_STRUCTURE") == "YES" && bits > 1)
  {
    reader.Transform([bits, step = reader.header.bands / stack.channels.size()](Image slab) {
      Invert(slab, bits, step);
      return slab;
    });
  }
  // The palette of one channel among several only tints it.
  else if (Palette made = PaletteOf(dataset); !made.empty() && stack.channels.size() == 1)
  {
    if (HoldsBooleans(*stack.channels[0][0].page))
    {
      std::reverse(made.begin(), made.end());
    }
    std::vector<Palette> palettes;
    for (const TiffPlane & plane : stack.channels.front())
    {
      palettes.push_back(plane.page->palette.empty() ? made : plane.page->palette);
    }
    ApplyPalettes(reader, std::move(palettes), options);
  }
}

} // namespace

ImageReader
OpenTiff(const fs::path & path, const ReadOptions & options, Notes & notes)
{
  const GdalScope       gdal;
  const TiffDirectories directories = ListTiffDirectories(path);
  const TiffStack       stack = FindTiffStack(directories, options, notes);
  const auto &          firstPlane = stack.channels[0][0].page;
  // The first page describes all that are like it. Only for that page does GDAL find the side files and the mask.
  const bool startsFile = AreAlike(*directories.front(), *firstPlane);
  const auto page = startsFile ? directories.front() : firstPlane;
  if (!page->isWhole)
  {
    throw TruncatedFile(page->path);
  }
  const GdalSource  source(path, { ".tfw" }, options.scratch);
  const std::string name = startsFile
                             ? source.Path().string()
                             : "GTIFF_DIR:off:" + FormatNumber(page->offset) + ':' + fs::absolute(page->path).string();
  const Dataset     dataset = Open(name, *page, gdal);

  Image      image = DescribeBands(dataset.get(), path);
  Geometry & geometry = image.geometry;
  geometry.size[2] = stack.channels.front().size();
  geometry.dimension = geometry.size[2] > 1 ? 3 : 2;
  ReadTiffGeometry(dataset.get(), geometry, stack.calibration);

  // GDAL reads a lone page. It would take quadratic time to open each page of a stack.
  const bool isLonePage =
    stack.channels.size() == 1 && geometry.size[2] == 1 && firstPlane == page && page->depth == 1 && !stack.isRaw;
  ReadOptions pageOptions = options;
  pageOptions.ignoresAlpha = options.ignoresAlpha || stack.channels.size() > 1;
  // The copy of `source` keeps any stand-in alive.
  const auto  open = [source, name, page](const GdalScope & scope) { return Open(name, *page, scope); };
  ImageReader reader = ReadBands(image, dataset.get(), isLonePage, open, path, pageOptions);
  if (!isLonePage)
  {
    std::vector<std::string> names = reader.bandNames;
    reader = OpenPlanes(reader, dataset.get(), stack);
    reader.bandNames = stack.channels.size() == 1 ? std::move(names) : decltype(names){};
  }
  // ImageJ saves its display table as a palette or as MinIsWhite; the stored numbers are the measurements.
  if (ParseImageJDescription(page->description).empty())
  {
    if (page->photometric == 0 && options.keepsIndices && !HoldsBooleans(*page))
    {
      notes.push_back(Quote(path) + " is MinIsWhite, so what a viewer shows as black is 0, and is the background");
    }
    Interpret(reader, dataset.get(), stack, options);
  }
  if (stack.bandNames.size() == reader.header.ValueBands() &&
      !std::all_of(stack.bandNames.begin(), stack.bandNames.end(), std::mem_fn(&std::string::empty)))
  {
    reader.bandNames = stack.bandNames;
  }
  reader.timePoints = stack.timePoints;
  reader.files = stack.files;
  reader.files.insert(reader.files.end(), source.Texts().begin(), source.Texts().end());
  TurnUpright(reader, page->orientation, path, notes);
  return reader;
}

} // namespace cudaseg::app
