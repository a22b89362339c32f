// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_bands.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/itk/stand_in.h"

#include <cpl_conv.h>

#include <cmath>
#include <numeric>

namespace cudaseg::app
{
namespace
{

/** Finds the type that can hold the values of every band, since the bands of a VRT may differ in type. */
SampleType
TypeOf(GDALDatasetH dataset, const fs::path & path)
{
  GDALRasterBandH first = GDALGetRasterBand(dataset, 1);
  if (Item(first, "PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE")
  {
    return SampleType::Int8;
  }
  GDALDataType stored = GDALGetRasterDataType(first);
  for (int band = 2; band <= GDALGetRasterCount(dataset); ++band)
  {
    const GDALDataType own = GDALGetRasterDataType(GDALGetRasterBand(dataset, band));
    stored = own == stored ? stored : GDALDataTypeUnion(stored, own);
  }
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

/** Which of a page's bands go where in a pixel. */
struct Layout
{
  std::vector<int> bands; /**< From 1, with any alpha last. */
  bool             hasAlpha = false;
  bool             hasMask = false; /**< It clears the alpha, or stands for it. */
};

/** The bands whose masks say more than alpha and the no-data values do. One stands for all if they share a mask. */
std::vector<int>
MaskedBands(GDALDatasetH page)
{
  std::vector<int> bands;
  for (int band = 1; band <= GDALGetRasterCount(page); ++band)
  {
    const int flags = GDALGetMaskFlags(GDALGetRasterBand(page, band));
    if ((flags & ~GMF_NODATA) == GMF_PER_DATASET)
    {
      return { band };
    }
    if (flags == 0)
    {
      bands.push_back(band);
    }
  }
  return bands;
}

Layout
LayoutOf(GDALDatasetH page, const ReadOptions & options, bool usesMask)
{
  Layout layout;
  layout.bands.resize(GDALGetRasterCount(page));
  std::iota(layout.bands.begin(), layout.bands.end(), 1);
  const auto alpha = std::find_if(layout.bands.begin() + 1, layout.bands.end(), [&](int band) {
    return GDALGetRasterColorInterpretation(GDALGetRasterBand(page, band)) == GCI_AlphaBand;
  });
  // GDAL turns CMYK into RGB, and adds an alpha that is always opaque.
  if (alpha != layout.bands.end() && Item(page, "SOURCE_COLOR_SPACE", "IMAGE_STRUCTURE") == "CMYK")
  {
    layout.bands.erase(alpha);
    return layout;
  }
  layout.hasAlpha = alpha != layout.bands.end() && !options.ignoresAlpha;
  if (layout.hasAlpha)
  {
    std::rotate(alpha, alpha + 1, layout.bands.end());
  }
  layout.hasMask = usesMask && !MaskedBands(page).empty();
  return layout;
}

bool
ApplyMask(GDALDatasetH page, const Layout & layout, int firstRow, const Image & slab)
{
  const int                 width = static_cast<int>(slab.geometry.size[0]);
  const int                 height = static_cast<int>(slab.geometry.VoxelCount() / width);
  std::vector<std::uint8_t> mask(slab.geometry.VoxelCount());
  bool                      alphaIsSet = layout.hasAlpha;
  for (const int number : MaskedBands(page))
  {
    GDALRasterBandH band = GDALGetMaskBand(GDALGetRasterBand(page, number));
    if (GDALRasterIO(band, GF_Read, 0, firstRow, width, height, mask.data(), width, height, GDT_Byte, 0, 0) != CE_None)
    {
      return false;
    }
    GDALFlushRasterCache(band);
    VisitType(slab.type, [&](auto zero) {
      for (std::size_t i = 0; i < mask.size(); ++i)
      {
        auto & alpha = slab.Data<decltype(zero)>()[(i + 1) * slab.bands - 1];
        alpha = mask[i] != 0 && (!alphaIsSet || alpha != 0) ? 1 : 0;
      }
    });
    alphaIsSet = true;
  }
  return alphaIsSet;
}

void
ReadRows(GDALDatasetH page, Layout layout, std::size_t firstRow, const Image & slab, const fs::path & path)
{
  const int  width = static_cast<int>(slab.geometry.size[0]);
  const int  height = static_cast<int>(slab.geometry.VoxelCount() / width);
  const auto sampleBytes = static_cast<GSpacing>(SizeOf(slab.type));
  const auto pixelBytes = sampleBytes * slab.bands;
  // Before 3.7, GDAL gives signed bytes as unsigned ones.
  const GDALDataType type = ToGdalType(slab.type) != GDT_Unknown ? ToGdalType(slab.type) : GDT_Byte;
  const GdalScope    gdal;
  // clang-format off
  const CPLErr status = GDALDatasetRasterIOEx(page, GF_Read, 0, static_cast<int>(firstRow), width, height,
                                              slab.samples.get(), width, height, type,
                                              static_cast<int>(layout.bands.size()), layout.bands.data(),
                                              pixelBytes, pixelBytes * width, sampleBytes, nullptr);
  // clang-format on
  // A VRT whose source is missing may report the error and yet succeed.
  if (status != CE_None || !gdal.Error().empty() ||
      (layout.hasMask && !ApplyMask(page, layout, static_cast<int>(firstRow), slab)))
  {
    throw DamagedFile(path, "its pixels are truncated, corrupt or out of reach (" + gdal.Error() + ")");
  }
  // No block is needed twice. Flushing the dataset instead would rewind the decoder of a single long strip.
  for (const int band : layout.bands)
  {
    GDALFlushRasterCache(GDALGetRasterBand(page, band));
  }
}

/** Sets the no-data values and the scales of `header` from the bands of a layout other than alpha. */
void
DescribeValues(GDALDatasetH dataset, const Layout & layout, Image & header)
{
  std::vector<std::optional<double>> noData;
  std::vector<ValueScale>            scales;
  std::for_each(layout.bands.begin(), layout.bands.end() - (layout.hasAlpha ? 1 : 0), [&](int number) {
    GDALRasterBandH band = GDALGetRasterBand(dataset, number);
    int             isSet = 0;
    double          value = GDALGetRasterNoDataValue(band, &isSet);
    if (GDALGetRasterDataType(band) == GDT_Float32 && header.type != SampleType::Float32)
    {
      value = GDALAdjustValueToDataType(GDT_Float32, value, nullptr, nullptr);
    }
    noData.push_back(isSet != 0 ? std::optional(value) : std::nullopt);
    scales.push_back({ GDALGetRasterScale(band, nullptr), GDALGetRasterOffset(band, nullptr) });
  });
  const bool agree = std::equal(noData.begin() + 1, noData.end(), noData.begin(), [](auto a, auto b) {
    return a == b || (a && b && std::isnan(*a) && std::isnan(*b));
  });
  const bool isScaled = !std::all_of(scales.begin(), scales.end(), [](auto scale) { return scale == ValueScale{}; });
  header.noData = agree ? noData.front() : std::nullopt;
  header.bandNoData = agree ? decltype(noData){} : noData;
  header.scales = isScaled ? scales : decltype(scales){};
}

/** The names of the bands. The list is empty if no band has one. */
std::vector<std::string>
NamesOf(GDALDatasetH dataset, const Layout & layout)
{
  std::vector<std::string> names;
  names.reserve(layout.bands.size());
  for (const int number : layout.bands)
  {
    names.emplace_back(GDALGetDescription(GDALGetRasterBand(dataset, number)));
  }
  return std::all_of(names.begin(), names.end(), std::mem_fn(&std::string::empty)) ? decltype(names){} : names;
}

/** Reads the rows of a dataset, which is open only from its first row to its last. */
struct RowReader
{
  Image
  operator()(std::size_t first, std::size_t count)
  {
    const GdalScope gdal;
    Image           slab = header.MakeSlab(count);
    if (first == 0)
    {
      dataset = open(gdal);
    }
    ReadRows(dataset.get(), layout, first, slab, path);
    if (first + count == header.geometry.LayerCount())
    {
      dataset.reset();
    }
    return slab;
  }

  fs::path              path;
  Image                 header;
  Layout                layout;
  DatasetOpener         open;
  std::shared_ptr<void> dataset{};
};

} // namespace

GdalSource::GdalSource(const fs::path & path, std::initializer_list<const char *> texts, const fs::path & scratch)
  : m_Path(fs::absolute(path))
  , m_Texts(ListSideFiles(m_Path))
{
  for (const char * extension : texts)
  {
    for (const fs::path & text : { SiblingFile(m_Path, extension), fs::path(m_Path.string() + extension) })
    {
      if (std::error_code ignored; fs::is_regular_file(text, ignored))
      {
        m_Texts.push_back(text);
      }
    }
  }
  std::vector<fs::path> marked;
  std::copy_if(m_Texts.begin(), m_Texts.end(), std::back_inserter(marked), HasByteOrderMark);
  if (marked.empty() || ToLower(path.extension().string()) == ".vrt") // A VRT's sources have other stems.
  {
    return;
  }
  m_StandIn = std::make_shared<StandIn>(scratch);
  for (const fs::path & file : fs::directory_iterator(m_Path.parent_path()))
  {
    if (StartsWith(file.filename().string(), m_Path.stem().string()) && fs::exists(file))
    {
      m_StandIn->Link(file);
    }
  }
  std::for_each(
    marked.begin(), marked.end(), [&](const fs::path & text) { m_StandIn->CopyTidied(text, ByteOrderMark.size()); });
  m_Path = m_StandIn->Link(m_Path);
}

Image
DescribeBands(GDALDatasetH dataset, const fs::path & path)
{
  Image image;
  image.geometry.size = { static_cast<std::size_t>(GDALGetRasterXSize(dataset)),
                          static_cast<std::size_t>(GDALGetRasterYSize(dataset)),
                          1 };
  image.bands = GDALGetRasterCount(dataset);
  RequireWithinLimits(image, path);
  image.type = TypeOf(dataset, path);
  const auto meaning = [&](unsigned band) {
    return GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset, static_cast<int>(band)));
  };
  if (meaning(1) == GCI_CyanBand)
  {
    throw InputError(Quote(path) + " is CMYK of more than 8 bits; convert it to RGB or grey");
  }
  image.isRgb = image.bands >= 3 && meaning(1) == GCI_RedBand && meaning(2) == GCI_GreenBand;
  DescribeValues(dataset, LayoutOf(dataset, {}, false), image);
  return image;
}

Palette
PaletteOf(GDALDatasetH dataset)
{
  GDALColorTableH table = GDALGetRasterColorTable(GDALGetRasterBand(dataset, 1));
  Palette         palette(table != nullptr ? GDALGetColorEntryCount(table) : 0);
  for (std::size_t index = 0; index < palette.size(); ++index)
  {
    const GDALColorEntry & entry = *GDALGetColorEntry(table, static_cast<int>(index));
    const std::array       values{ entry.c1, entry.c2, entry.c3, entry.c4 };
    std::transform(values.begin(), values.end(), palette[index].begin(), [](short value) {
      return static_cast<std::uint8_t>(value);
    });
  }
  return palette;
}

ImageReader
ReadBands(Image               header,
          GDALDatasetH        first,
          bool                usesMask,
          DatasetOpener       open,
          const fs::path &    path,
          const ReadOptions & options)
{
  const Layout layout = LayoutOf(first, options, usesMask);
  header.hasAlpha = layout.hasAlpha || layout.hasMask;
  header.bands = static_cast<unsigned>(layout.bands.size()) + (layout.hasMask && !layout.hasAlpha ? 1 : 0);
  DescribeValues(first, layout, header);
  ImageReader reader;
  reader.bandNames = NamesOf(first, layout);
  reader.storesAlpha = layout.hasAlpha;
  reader.header = header;
  reader.spareVoxelBytes = header.VoxelBytes(); // GDAL's blocks.
  int blockWidth = 1;
  int blockHeight = 1;
  GDALGetBlockSize(GDALGetRasterBand(first, 1), &blockWidth, &blockHeight);
  reader.granule = std::clamp<std::size_t>(blockHeight, 1, header.geometry.size[1]);
  reader.read = RowReader{ path, header, layout, std::move(open) };
  return reader;
}

} // namespace cudaseg::app
