// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_side_data.h"

#include "common/error.h"
#include "common/text.h"
#include "io/gdal/gdal_bands.h"
#include "io/tiff/tiff_file.h"

#include <cpl_error.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <tiffio.h>

#include <algorithm>
#include <array>

namespace cudaseg::app
{
namespace
{

/** Gives the slab an alpha band, which is 0 where any earlier alpha or the first band's mask is 0. */
Image
ApplyMask(const Image & slab, GDALDatasetH dataset, std::size_t firstRow, const fs::path & path)
{
  const GdalScope           gdal;
  const int                 width = static_cast<int>(slab.geometry.size[0]);
  const int                 height = static_cast<int>(slab.Depth());
  const int                 top = static_cast<int>(firstRow);
  std::vector<std::uint8_t> mask(slab.geometry.VoxelCount());
  GDALRasterBandH           band = GDALGetMaskBand(GDALGetRasterBand(dataset, 1));
  if (GDALRasterIO(band, GF_Read, 0, top, width, height, mask.data(), width, height, GDT_Byte, 0, 0) != CE_None)
  {
    throw DamagedFile(path, "its mask is truncated or corrupt (" + gdal.Error() + ")");
  }
  GDALFlushRasterCache(band);
  GDALFlushRasterCache(GDALGetRasterBand(dataset, 1));

  Image masked = slab;
  masked.bands = slab.ValueBands() + 1;
  masked.hasAlpha = true;
  masked.Allocate();
  VisitType(slab.type, [&](auto zero) {
    const auto * in = slab.Data<decltype(zero)>();
    auto *       out = masked.Data<decltype(zero)>();
    for (std::size_t i = 0; i < mask.size(); ++i, in += slab.bands)
    {
      out = std::copy_n(in, slab.ValueBands(), out);
      *out++ = mask[i] != 0 && (!slab.hasAlpha || in[slab.bands - 1] != 0) ? 1 : 0;
    }
  });
  return masked;
}

/** Whether every element among a node and its later siblings is a statistic, or holds only statistics. */
bool
AreStatistics(const CPLXMLNode * first, unsigned depth)
{
  constexpr std::array<std::string_view, 3> Containers{ "PAMDataset", "PAMRasterBand", "Metadata" };
  for (const CPLXMLNode * node = first; node != nullptr; node = node->psNext)
  {
    const std::string_view name = node->pszValue;
    const bool isStatistic = name == "Histograms" || StartsWith(CPLGetXMLValue(node, "key", ""), "STATISTICS_");
    const bool isContainer = depth < Containers.size() && name == Containers.at(depth);
    if (node->eType != CXT_Attribute && !isStatistic && !(isContainer && AreStatistics(node->psChild, depth + 1)))
    {
      return false;
    }
  }
  return true;
}

bool
HoldsOnlyStatistics(const fs::path & file)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const CPLXMLTreeCloser      tree(CPLParseXMLFile(fs::absolute(file).c_str()));
  return tree && AreStatistics(tree.get(), 0);
}

bool
HoldsOverviews(const fs::path & file)
{
  try
  {
    const TiffFile tiff(file);
    std::uint32_t  kind = 0;
    return TIFFGetField(tiff.Get(), TIFFTAG_SUBFILETYPE, &kind) != 0 && kind == FILETYPE_REDUCEDIMAGE;
  }
  catch (const InputError &)
  {
    return false;
  }
}

} // namespace

void
AddGdalSideData(ImageReader & picture, const fs::path & path, const ReadOptions & options)
{
  const GdalScope gdal;
  RegisterGdalDrivers();
  const GdalSource source(path, {}, options.scratch);
  const Dataset    dataset(GDALOpen(source.Path().c_str(), GA_ReadOnly));
  if (!dataset) // Then the side data is not GDAL's.
  {
    return;
  }
  const Image     described = DescribeBands(dataset.get(), path);
  GDALRasterBandH band = GDALGetRasterBand(dataset.get(), 1);
  const int       flags = GDALGetMaskFlags(band);
  // The numbers that GDAL describes are not the picture's if those came from a palette or were widened to bytes.
  const bool hasSameNumbers =
    GDALGetRasterColorTable(band) == nullptr && Item(band, "NBITS", "IMAGE_STRUCTURE").empty();
  if (hasSameNumbers)
  {
    picture.Transform([described](Image slab) {
      slab.noData = described.noData;
      slab.bandNoData = described.bandNoData;
      slab.scales = described.scales;
      return slab;
    });
  }
  const CPLStringList files(GDALGetFileList(dataset.get()));
  for (int i = 1; i < files.size(); ++i)
  {
    if (fs::is_regular_file(files[i]))
    {
      picture.files.push_back(fs::canonical(files[i]));
    }
  }
  if ((flags & (GMF_ALL_VALID | GMF_ALPHA)) != 0 || (flags == GMF_NODATA && hasSameNumbers))
  {
    return;
  }
  if (described.geometry.size != picture.header.geometry.size)
  {
    throw InputError("the mask of " + Quote(path) + " does not fit the picture; convert it with gdal_translate");
  }
  picture.storesAlpha = picture.storesAlpha && picture.header.hasAlpha;
  picture.spareVoxelBytes += picture.header.VoxelBytes() + 2;
  picture.header.bands = picture.header.ValueBands() + 1;
  picture.header.hasAlpha = true;
  // A folder may hold more slices than there can be open files, so each is open only while it is read.
  picture.read = [source, path, pixels = std::move(picture.read), open = std::shared_ptr<void>()](
                   std::size_t first, std::size_t count) mutable {
    const GdalScope scope;
    if (first == 0)
    {
      open = Dataset(GDALOpen(source.Path().c_str(), GA_ReadOnly));
    }
    if (!open)
    {
      throw DamagedFile(path, "it changed while it was being read");
    }
    Image slab = ApplyMask(pixels(first, count), open.get(), first, path);
    if (first + count == static_cast<std::size_t>(GDALGetRasterYSize(open.get())))
    {
      open.reset();
    }
    return slab;
  };
}

bool
IsGdalCache(const fs::path & file)
{
  return file.extension() == ".xml" ? HoldsOnlyStatistics(file) : file.extension() == ".ovr" && HoldsOverviews(file);
}

} // namespace cudaseg::app
