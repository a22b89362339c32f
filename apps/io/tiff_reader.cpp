// SPDX-License-Identifier: Apache-2.0
#include "io/tiff.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_bytes.h"
#include "io/gdal_scope.h"
#include "io/raw_reader.h"
#include "io/tiff_directories.h"
#include "io/tiff_geometry.h"

#include <cpl_conv.h>

#include <cmath>
#include <numeric>
#include <sstream>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

Dataset
Open(const std::string & name, const fs::path & path, const GdalScope & gdal)
{
  Dataset dataset(GDALOpen(name.c_str(), GA_ReadOnly));
  if (!dataset || GDALGetRasterCount(dataset.get()) < 1 || gdal.Error().find(LostTagWarning) != std::string::npos)
  {
    throw DamagedFile(path, "it is truncated or is not valid TIFF (" + gdal.Error() + ")");
  }
  return dataset;
}

/** By offset, since opening by number walks the whole chain again for each page. */
Dataset
OpenPage(const TiffDirectory & page, const fs::path & path, const GdalScope & gdal)
{
  return Open("GTIFF_DIR:off:" + FormatNumber(page.offset) + ':' + fs::absolute(path).string(), path, gdal);
}

SampleType
TypeOf(GDALRasterBandH band, const fs::path & path)
{
  const GDALDataType stored = GDALGetRasterDataType(band);
  if (GDALDataTypeIsComplex(stored) != 0)
  {
    throw InputError(Quote(path) + " holds complex numbers; convert it to their magnitude");
  }
  for (int i = 0; i <= static_cast<int>(SampleType::Float64); ++i)
  {
    if (ToGdalType(static_cast<SampleType>(i)) == stored)
    {
      return static_cast<SampleType>(i);
    }
  }
  return SampleType::Float32; // Half precision, which GDAL widens as it reads.
}

/** Everything about one page but its samples and its place. */
Image
DescribePage(GDALDatasetH page, const fs::path & path)
{
  Image image;
  image.geometry.size = { static_cast<std::size_t>(GDALGetRasterXSize(page)),
                          static_cast<std::size_t>(GDALGetRasterYSize(page)),
                          1 };
  image.bands = GDALGetRasterCount(page);
  image.type = TypeOf(GDALGetRasterBand(page, 1), path);
  const auto meaning = [&](unsigned band) {
    return GDALGetRasterColorInterpretation(GDALGetRasterBand(page, static_cast<int>(band)));
  };
  if (meaning(1) == GCI_CyanBand)
  {
    throw InputError(Quote(path) + " is CMYK of more than 8 bits; convert it to RGB or grey");
  }
  image.isRgb = image.bands >= 3 && meaning(1) == GCI_RedBand && meaning(2) == GCI_GreenBand;
  int          hasNoData = 0;
  const double noData = GDALGetRasterNoDataValue(GDALGetRasterBand(page, 1), &hasNoData);
  if (hasNoData != 0)
  {
    image.noData = noData;
  }
  return image;
}

/** Which of a page's bands go where in a pixel. */
struct Layout
{
  std::vector<int> bands; /**< From 1, with any alpha last. */
  bool             hasAlpha = false;
  bool             hasMask = false; /**< It clears the alpha, or stands for it. */
};

Layout
LayoutOf(GDALDatasetH page, const ReadOptions & options, bool isOnlyPage)
{
  Layout layout;
  layout.bands.resize(GDALGetRasterCount(page));
  std::iota(layout.bands.begin(), layout.bands.end(), 1);
  const auto alpha = std::find_if(layout.bands.begin() + 1, layout.bands.end(), [&](int band) {
    return GDALGetRasterColorInterpretation(GDALGetRasterBand(page, band)) == GCI_AlphaBand;
  });
  layout.hasAlpha = alpha != layout.bands.end() && !options.ignoresAlpha;
  if (layout.hasAlpha)
  {
    std::rotate(alpha, alpha + 1, layout.bands.end());
  }
  layout.hasMask = isOnlyPage && GDALGetMaskFlags(GDALGetRasterBand(page, 1)) == GMF_PER_DATASET;
  return layout;
}

/** Past 4 GB, ImageJ writes one directory and then all the slices in one block. If so, this adds them to `image`. */
std::optional<RawLayout>
FindImageJBlock(GDALDatasetH page, const std::string & description, Image & image, const fs::path & path)
{
  const double slices = NumberAfter(description, "\nimages=").value_or(1);
  if (!StartsWith(description, "ImageJ=") || !(slices > 1 && slices < 1e12) || image.bands > 1 ||
      !Item(page, "COMPRESSION", "IMAGE_STRUCTURE").empty())
  {
    return std::nullopt;
  }
  const auto offset = NumberAfter(Item(GDALGetRasterBand(page, 1), "BLOCK_OFFSET_0_0", "TIFF"), "");
  if (!offset)
  {
    return std::nullopt;
  }
  image.geometry.size[2] = static_cast<std::size_t>(slices);
  image.geometry.dimension = 3;
  return RawLayout{
    path, static_cast<std::uint64_t>(*offset), false, 0, (ReadBytes(path, 0, 1) == "M") != HostIsBigEndian()
  };
}

/** ImageJ, OME and tifffile store channels and time points as pages too, and say so only in the description. */
void
RequirePagesAreSlices(const std::string & description, const Image & image, const fs::path & path)
{
  const auto pages = static_cast<double>(image.geometry.size[2]);
  const auto count = [&](std::string_view key) { return NumberAfter(description, key).value_or(1); };
  if (count("\nimages=") > pages && count("\nimages=") > pages * image.bands)
  {
    throw InputError(Quote(path) + " describes more images than it has pages; save it as OME-TIFF or NRRD");
  }
  const double channels = std::max(count("\nchannels="), count(" SizeC=\""));
  const double times = std::max(count("\nframes="), count(" SizeT=\""));
  if (pages > 1 && (channels > image.bands || (times > 1 && times < pages)))
  {
    throw TooManyDimensions(path, FormatNumber(channels) + " channels, " + FormatNumber(times) + " time points");
  }
  if (StartsWith(description, "{\"shape\": ["))
  {
    // The slowest axis that is longer than 1 must account for every page.
    std::istringstream shape(description.substr(description.find('[') + 1));
    double             length = 1;
    for (char comma = 0; length == 1 && shape >> length >> comma;)
    {
    }
    if (length > 1 && length < pages)
    {
      throw TooManyDimensions(path, description.substr(1, description.find(']')));
    }
  }
}

using Palette = std::shared_ptr<void>;

/** Null if the page has none. */
Palette
PaletteOf(GDALDatasetH page)
{
  GDALColorTableH table = GDALGetRasterColorTable(GDALGetRasterBand(page, 1));
  return table != nullptr ? Palette(GDALCloneColorTable(table), GDALDestroyColorTable) : nullptr;
}

bool
HasColours(const Palette & palette)
{
  for (int index = 0; index < GDALGetColorEntryCount(palette.get()); ++index)
  {
    if (const GDALColorEntry & entry = *GDALGetColorEntry(palette.get(), index);
        entry.c1 != entry.c2 || entry.c1 != entry.c3)
    {
      return true;
    }
  }
  return false;
}

/** Replaces indices with colours, from a palette for each page. A no-data index becomes transparency. */
Image
ExpandPalettes(const Image & indices, const std::vector<Palette> & palettes, std::size_t firstLayer)
{
  Image image;
  image.geometry = indices.geometry;
  image.bands = 4;
  image.isRgb = image.hasAlpha = true;
  image.Allocate();
  std::vector<double> row(indices.geometry.size[0] * indices.bands);
  auto *              out = image.Data<std::uint8_t>();
  for (std::size_t first = 0; first < indices.SampleCount(); first += row.size())
  {
    const std::size_t layer = firstLayer + first / row.size() / indices.geometry.size[1];
    GDALColorTableH   palette = palettes[palettes.size() > 1 ? layer : 0].get();
    LoadSamples(indices, first, row.size(), row.data());
    for (std::size_t i = 0; i < row.size(); i += indices.bands)
    {
      const GDALColorEntry * const entry = GDALGetColorEntry(palette, static_cast<int>(row[i]));
      const GDALColorEntry         colour = entry != nullptr ? *entry : GDALColorEntry{};
      const bool isAbsent = row[i] == indices.noData || (indices.hasAlpha && row[i + indices.bands - 1] == 0);
      for (const short value : { colour.c1, colour.c2, colour.c3, isAbsent ? short{} : colour.c4 })
      {
        *out++ = static_cast<std::uint8_t>(value);
      }
    }
  }
  return image;
}

/** Turns MinIsWhite samples into brightness. */
void
Invert(Image & image, int bits)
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
    for (std::size_t i = 0; i < image.SampleCount(); i += image.bands)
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

/** Applies the palette or the photometric convention, so that values mean what they do in other formats. */
void
Interpret(ImageReader &                reader,
          GDALDatasetH                 dataset,
          const std::string &          description,
          const std::vector<Palette> & palettes,
          const ReadOptions &          options)
{
  GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
  const int       fullBits = static_cast<int>(8 * SizeOf(reader.header.type));
  const int       bits = static_cast<int>(NumberAfter(Item(band, "NBITS", "IMAGE_STRUCTURE"), "").value_or(fullBits));
  // ImageJ saves its display table as a palette or as MinIsWhite; the stored numbers are the measurements.
  if (StartsWith(description, "ImageJ="))
  {
    return;
  }
  // GDAL makes up a palette for MinIsWhite, which would cut 16 bits to 8.
  if (Item(dataset, "MINISWHITE", "IMAGE_STRUCTURE") == "YES" && bits > 1)
  {
    reader.Transform([bits = std::min(bits, fullBits)](Image slab) {
      Invert(slab, bits);
      return slab;
    });
  }
  else if (palettes.front() && !(options.keepsIndices && HasColours(palettes.front())))
  {
    const auto indices = reader.read;
    reader.storesAlpha = false;
    reader.Transform([palettes](const Image & slab) { return ExpandPalettes(slab, palettes, 0); });
    reader.read = [indices, palettes](std::size_t first, std::size_t count) {
      return ExpandPalettes(indices(first, count), palettes, first);
    };
  }
}

bool
ApplyMask(GDALDatasetH page, const Layout & layout, int firstRow, const Image & slab)
{
  const int                 width = static_cast<int>(slab.geometry.size[0]);
  const int                 height = static_cast<int>(slab.geometry.VoxelCount() / width);
  std::vector<std::uint8_t> mask(slab.geometry.VoxelCount());
  GDALRasterBandH           band = GDALGetMaskBand(GDALGetRasterBand(page, 1));
  const CPLErr              status =
    GDALRasterIO(band, GF_Read, 0, firstRow, width, height, mask.data(), width, height, GDT_Byte, 0, 0);
  GDALFlushRasterCache(band);
  VisitType(slab.type, [&](auto zero) {
    for (std::size_t i = 0; i < mask.size(); ++i)
    {
      auto & alpha = slab.Data<decltype(zero)>()[(i + 1) * slab.bands - 1];
      alpha = mask[i] != 0 && (!layout.hasAlpha || alpha != 0) ? 1 : 0;
    }
  });
  return status == CE_None;
}

void
ReadRows(GDALDatasetH      page,
         Layout            layout,
         std::size_t       firstRow,
         const Image &     slab,
         const fs::path &  path,
         const GdalScope & gdal)
{
  const int  width = static_cast<int>(slab.geometry.size[0]);
  const int  height = static_cast<int>(slab.geometry.VoxelCount() / width);
  const auto sampleBytes = static_cast<GSpacing>(SizeOf(slab.type));
  const auto pixelBytes = sampleBytes * slab.bands;
  // clang-format off
  const CPLErr status = GDALDatasetRasterIOEx(page, GF_Read, 0, static_cast<int>(firstRow), width, height,
                                              slab.samples.get(), width, height, ToGdalType(slab.type),
                                              static_cast<int>(layout.bands.size()), layout.bands.data(),
                                              pixelBytes, pixelBytes * width, sampleBytes, nullptr);
  // clang-format on
  if (status != CE_None || (layout.hasMask && !ApplyMask(page, layout, static_cast<int>(firstRow), slab)))
  {
    throw DamagedFile(path, "its pixels are truncated or corrupt (" + gdal.Error() + ")");
  }
  // No block is needed twice. Flushing the dataset instead would rewind the decoder of a single long strip.
  for (const int band : layout.bands)
  {
    GDALFlushRasterCache(GDALGetRasterBand(page, band));
  }
}

/** Reads a page for each layer, or the rows of an only page. */
class PageReader
{
public:
  PageReader(fs::path path, Image header, Layout layout, std::vector<TiffDirectory> pages)
    : m_Path(std::move(path))
    , m_Header(std::move(header))
    , m_Layout(std::move(layout))
    , m_Pages(std::move(pages))
  {}

  Image
  operator()(std::size_t first, std::size_t count)
  {
    const GdalScope gdal;
    Image           slab = m_Header.MakeSlab(count);
    if (m_Pages.size() > 1)
    {
      for (std::size_t i = 0; i < count; ++i)
      {
        ReadRows(OpenPage(m_Pages[first + i], m_Path, gdal).get(), m_Layout, 0, slab.Part(i, 1), m_Path, gdal);
      }
      return slab;
    }
    if (first == 0)
    {
      m_OnlyPage = Open(fs::absolute(m_Path).string(), m_Path, gdal); // By name, or its mask is not found.
    }
    ReadRows(m_OnlyPage.get(), m_Layout, first, slab, m_Path, gdal);
    if (first + count == m_Header.geometry.LayerCount())
    {
      m_OnlyPage.reset();
    }
    return slab;
  }

private:
  fs::path                   m_Path;
  Image                      m_Header;
  Layout                     m_Layout;
  std::vector<TiffDirectory> m_Pages;
  std::shared_ptr<void>      m_OnlyPage;
};

} // namespace

ImageReader
OpenTiff(const fs::path & path, const ReadOptions & options, Notes & notes)
{
  const auto directories = ListTiffDirectories(path);
  if (!directories)
  {
    throw DamagedFile(path, "its list of pages is truncated or corrupt");
  }
  const GdalScope   gdal;
  const Dataset     first = Open(fs::absolute(path).string(), path, gdal);
  const std::string description = Item(first.get(), "TIFFTAG_IMAGEDESCRIPTION");
  Image             image = DescribePage(first.get(), path);

  std::vector<TiffDirectory> laterPages;
  std::copy_if(directories->begin() + 1, directories->end(), std::back_inserter(laterPages), [](const auto & d) {
    return d.isPage;
  });
  std::vector palettes{ PaletteOf(first.get()) };
  const auto  matchesFirst = [&](const TiffDirectory & directory) {
    const Dataset dataset = OpenPage(directory, path, gdal);
    const Image   page = DescribePage(dataset.get(), path);
    palettes.push_back(PaletteOf(dataset.get()));
    return page.geometry.size == image.geometry.size && page.bands == image.bands && page.type == image.type &&
           !palettes.back() == !palettes.front();
  };
  if (!std::all_of(laterPages.begin(), laterPages.end(), matchesFirst))
  {
    notes.push_back("the pages of " + Quote(path) + " differ in size or type; reading only the first");
    laterPages.clear();
    palettes.resize(1);
  }
  if (directories->front().isRotated)
  {
    notes.push_back(Quote(path) + " has an orientation tag, which is not applied; labels follow the stored pixels");
  }

  Geometry & geometry = image.geometry;
  geometry.size[2] = 1 + laterPages.size();
  geometry.dimension = laterPages.empty() ? 2 : 3;
  const auto block = directories->size() == 1 ? FindImageJBlock(first.get(), description, image, path) : std::nullopt;
  RequirePagesAreSlices(description, image, path);
  if (geometry.size[2] > 1 && NumberAfter(description, "\nframes=") > 1.0)
  {
    notes.push_back(Quote(path) + " calls its pages time points; reading them as the slices of a volume");
  }
  ReadTiffGeometry(first.get(), geometry);
  if (geometry.spacingIsResolution && !laterPages.empty() && geometry.spacing[0] != 1)
  {
    notes.push_back(Quote(path) + " gives a pixel size but no slice spacing; taking the slices to be 1 mm apart");
  }

  if (block)
  {
    return OpenRaw(image, *block);
  }
  const Layout layout = LayoutOf(first.get(), options, laterPages.empty());
  image.hasAlpha = layout.hasAlpha || layout.hasMask;
  image.bands += layout.hasMask && !layout.hasAlpha ? 1 : 0;
  ImageReader reader;
  reader.storesAlpha = layout.hasAlpha;
  reader.header = image;
  reader.spareVoxelBytes = image.VoxelBytes(); // GDAL's blocks.
  if (laterPages.empty())
  {
    int blockWidth = 1;
    int blockHeight = 1;
    GDALGetBlockSize(GDALGetRasterBand(first.get(), 1), &blockWidth, &blockHeight);
    reader.granule = std::clamp<std::size_t>(blockHeight, 1, geometry.size[1]);
  }
  laterPages.insert(laterPages.begin(), directories->front());
  reader.read = PageReader(path, image, layout, std::move(laterPages));
  Interpret(reader, first.get(), description, palettes, options);
  return reader;
}

} // namespace cudaseg::app
