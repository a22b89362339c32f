// SPDX-License-Identifier: Apache-2.0
#include "io/tiff.h"

#include "common/error.h"
#include "common/text.h"
#include "io/gdal_scope.h"
#include "io/tiff_directories.h"

#include <cpl_conv.h>
#include <ogr_srs_api.h>

#include <cmath>
#include <sstream>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

std::string
Item(GDALMajorObjectH object, const char * name, const char * domain = nullptr)
{
  const char * const value = GDALGetMetadataItem(object, name, domain);
  return value != nullptr ? value : "";
}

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
  image.hasAlpha = image.bands > 1 && meaning(image.bands) == GCI_AlphaBand;
  int          hasNoData = 0;
  const double noData = GDALGetRasterNoDataValue(GDALGetRasterBand(page, 1), &hasNoData);
  if (hasNoData != 0)
  {
    image.noData = noData;
  }
  return image;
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

std::string
ToWkt(OGRSpatialReferenceH crs)
{
  char *                            text = nullptr;
  const std::array<const char *, 2> options{ "FORMAT=WKT2", nullptr };
  if (crs != nullptr)
  {
    OSRExportToWktEx(crs, &text, options.data());
  }
  const std::unique_ptr<char, void (*)(void *)> release(text, VSIFree);
  return text != nullptr ? text : "";
}

bool
ReadGeoReference(GDALDatasetH dataset, Geometry & geometry)
{
  GeoReference          reference;
  std::array<double, 6> t{};
  if (GDALGetGeoTransform(dataset, t.data()) == CE_None)
  {
    reference.transform = t;
    reference.crs = ToWkt(GDALGetSpatialRef(dataset));
    geometry.SetStep(0, { t[1], t[4], 0 });
    geometry.SetStep(1, { t[2], t[5], 0 });
    // GDAL's origin is the first pixel's corner.
    geometry.origin = { t[0] + (t[1] + t[2]) / 2, t[3] + (t[4] + t[5]) / 2, 0 };
    geometry.isPlaced = true;
  }
  else if (GDALGetGCPCount(dataset) > 0)
  {
    reference.crs = ToWkt(GDALGetGCPSpatialRef(dataset));
    std::for_each_n(GDALGetGCPs(dataset), GDALGetGCPCount(dataset), [&](const GDAL_GCP & p) {
      reference.controlPoints.push_back({ p.dfGCPPixel, p.dfGCPLine, { p.dfGCPX, p.dfGCPY, p.dfGCPZ } });
    });
  }
  else
  {
    return false;
  }
  geometry.geoReference = reference;
  return true;
}

bool
ReadOwnGeometry(GDALDatasetH dataset, Geometry & geometry)
{
  std::istringstream text(Item(dataset, GeometryItem));
  Geometry           stored;
  text >> stored.dimension >> stored.size[0] >> stored.size[1] >> stored.size[2];
  for (Vector3 * vector : { &stored.spacing, &stored.origin, &stored.axes[0], &stored.axes[1], &stored.axes[2] })
  {
    text >> (*vector)[0] >> (*vector)[1] >> (*vector)[2];
  }
  // A program that crops or resamples the image may copy the item without knowing what it means.
  if (!text || stored.size != geometry.size || stored.dimension < geometry.dimension || stored.dimension > 3)
  {
    return false;
  }
  geometry = stored;
  geometry.isPlaced = true;
  return true;
}

void
ReadSpacing(GDALDatasetH dataset, const std::string & description, Geometry & geometry)
{
  if (NumberAfter(description, " PhysicalSizeX=\""))
  {
    geometry.spacing = { NumberAfter(description, " PhysicalSizeX=\"").value_or(1),
                         NumberAfter(description, " PhysicalSizeY=\"").value_or(1),
                         NumberAfter(description, " PhysicalSizeZ=\"").value_or(1) };
    return;
  }
  // Inches and centimetres become millimetres, as in ITK. ImageJ names its own unit, which is kept.
  const std::string unit = Item(dataset, "TIFFTAG_RESOLUTIONUNIT");
  const double      unitLength = StartsWith(unit, "2") ? 25.4 : StartsWith(unit, "3") ? 10 : 1;
  const bool        isImageJ = StartsWith(description, "ImageJ=");
  const double      x = NumberAfter(Item(dataset, "TIFFTAG_XRESOLUTION"), "").value_or(0);
  const double      y = NumberAfter(Item(dataset, "TIFFTAG_YRESOLUTION"), "").value_or(0);
  if (x > 0 && y > 0 && (unitLength != 1 || isImageJ))
  {
    geometry.spacing = { unitLength / x, unitLength / y, 1 };
    geometry.spacingIsResolution = !isImageJ;
  }
  if (const auto z = NumberAfter(description, "\nspacing="); z && isImageJ)
  {
    geometry.spacing[2] = std::abs(*z) * unitLength;
  }
}

/** Replaces indices with colours. A no-data index becomes transparency. */
Image
ExpandPalette(const Image & indices, GDALColorTableH palette)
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
Interpret(ImageReader & reader, GDALDatasetH dataset, const std::string & description)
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
  else if (GDALColorTableH table = GDALGetRasterColorTable(band))
  {
    const std::shared_ptr<void> palette(GDALCloneColorTable(table), GDALDestroyColorTable);
    reader.storesAlpha = false;
    reader.Transform([palette](const Image & slab) { return ExpandPalette(slab, palette.get()); });
  }
}

/** A band that the slab has beyond those of the page gets the page's mask. */
void
ReadRows(GDALDatasetH page, std::size_t firstRow, const Image & slab, const fs::path & path, const GdalScope & gdal)
{
  const int  width = static_cast<int>(slab.geometry.size[0]);
  const int  height = static_cast<int>(slab.geometry.VoxelCount() / width);
  const auto sampleBytes = static_cast<GSpacing>(SizeOf(slab.type));
  const auto pixelBytes = sampleBytes * slab.bands;
  const int  bands = std::min(GDALGetRasterCount(page), static_cast<int>(slab.bands));
  // clang-format off
  CPLErr status = GDALDatasetRasterIOEx(page, GF_Read, 0, static_cast<int>(firstRow), width, height,
                                        slab.samples.get(), width, height, ToGdalType(slab.type), bands, nullptr,
                                        pixelBytes, pixelBytes * width, sampleBytes, nullptr);
  if (status == CE_None && bands < static_cast<int>(slab.bands))
  {
    GDALRasterBandH mask = GDALGetMaskBand(GDALGetRasterBand(page, 1));
    status = GDALRasterIOEx(mask, GF_Read, 0, static_cast<int>(firstRow), width, height,
                            slab.Data<char>() + bands * sampleBytes, width, height, ToGdalType(slab.type),
                            pixelBytes, pixelBytes * width, nullptr);
    GDALFlushRasterCache(mask);
  }
  // clang-format on
  if (status != CE_None)
  {
    throw DamagedFile(path, "its pixels are truncated or corrupt (" + gdal.Error() + ")");
  }
  // No block is needed twice. Flushing the dataset instead would rewind the decoder of a single long strip.
  for (int band = 1; band <= bands; ++band)
  {
    GDALFlushRasterCache(GDALGetRasterBand(page, band));
  }
}

/** Reads a page for each layer, or the rows of an only page. */
class PageReader
{
public:
  PageReader(fs::path path, Image header, std::vector<TiffDirectory> pages)
    : m_Path(std::move(path))
    , m_Header(std::move(header))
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
        ReadRows(OpenPage(m_Pages[first + i], m_Path, gdal).get(), 0, slab.Part(i, 1), m_Path, gdal);
      }
      return slab;
    }
    if (first == 0)
    {
      m_OnlyPage = Open(fs::absolute(m_Path).string(), m_Path, gdal); // By name, or its mask is not found.
    }
    ReadRows(m_OnlyPage.get(), first, slab, m_Path, gdal);
    if (first + count == m_Header.geometry.LayerCount())
    {
      m_OnlyPage.reset();
    }
    return slab;
  }

private:
  fs::path                   m_Path;
  Image                      m_Header;
  std::vector<TiffDirectory> m_Pages;
  std::shared_ptr<void>      m_OnlyPage;
};

} // namespace

ImageReader
OpenTiff(const fs::path & path, Notes & notes)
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
  const auto matchesFirst = [&](const TiffDirectory & directory) {
    const Image page = DescribePage(OpenPage(directory, path, gdal).get(), path);
    return page.geometry.size == image.geometry.size && page.bands == image.bands && page.type == image.type;
  };
  if (!std::all_of(laterPages.begin(), laterPages.end(), matchesFirst))
  {
    notes.push_back("the pages of " + Quote(path) + " differ in size or type; reading only the first");
    laterPages.clear();
  }
  if (directories->front().isRotated)
  {
    notes.push_back(Quote(path) + " has an orientation tag, which is not applied; labels follow the stored pixels");
  }

  Geometry & geometry = image.geometry;
  geometry.size[2] = 1 + laterPages.size();
  geometry.dimension = laterPages.empty() ? 2 : 3;
  RequirePagesAreSlices(description, image, path);
  if (!ReadGeoReference(first.get(), geometry) && !ReadOwnGeometry(first.get(), geometry))
  {
    ReadSpacing(first.get(), description, geometry);
  }
  if (geometry.spacingIsResolution && !laterPages.empty() && geometry.spacing[0] != 1)
  {
    notes.push_back(Quote(path) + " gives a pixel size but no slice spacing; taking the slices to be 1 mm apart");
  }

  ImageReader reader;
  if (laterPages.empty() && !image.hasAlpha && GDALGetMaskFlags(GDALGetRasterBand(first.get(), 1)) == GMF_PER_DATASET)
  {
    ++image.bands;
    image.hasAlpha = true;
    reader.storesAlpha = false;
  }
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
  reader.read = PageReader(path, image, std::move(laterPages));
  Interpret(reader, first.get(), description);
  return reader;
}

} // namespace cudaseg::app
