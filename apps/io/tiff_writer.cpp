// SPDX-License-Identifier: Apache-2.0
#include "io/tiff.h"

#include "common/error.h"
#include "common/text.h"
#include "io/gdal_scope.h"

#include <cpl_conv.h>

namespace cudaseg::app
{
namespace
{

void
WriteGeoReference(GDALDatasetH dataset, GeoReference reference)
{
  if (reference.transform)
  {
    GDALSetGeoTransform(dataset, reference.transform->data());
    GDALSetProjection(dataset, reference.crs.c_str());
    return;
  }
  std::string           unnamed;
  std::vector<GDAL_GCP> points;
  points.reserve(reference.controlPoints.size());
  for (const auto & [column, row, position] : reference.controlPoints)
  {
    points.push_back({ unnamed.data(), unnamed.data(), column, row, position[0], position[1], position[2] });
  }
  GDALSetGCPs(dataset, static_cast<int>(points.size()), points.data(), reference.crs.c_str());
}

/** The spacing in the tags that ITK and ImageJ read, and the whole geometry in an item of our own. */
void
WriteGeometry(GDALDatasetH dataset, const Geometry & geometry)
{
  const auto set = [&](const char * name, const std::string & value) {
    GDALSetMetadataItem(dataset, name, value.c_str(), nullptr);
  };
  if (geometry.spacing != Geometry{}.spacing)
  {
    constexpr double Centimetre = 10;
    set("TIFFTAG_RESOLUTIONUNIT", "3");
    set("TIFFTAG_XRESOLUTION", FormatNumber(Centimetre / geometry.spacing[0]));
    set("TIFFTAG_YRESOLUTION", FormatNumber(Centimetre / geometry.spacing[1]));
    if (geometry.size[2] > 1)
    {
      // Without an "images" line, ImageJ follows the directories instead of assuming contiguous raw pages.
      set("TIFFTAG_IMAGEDESCRIPTION",
          "ImageJ=1.11a\nslices=" + FormatNumber(geometry.size[2]) +
            "\nunit=cm\nspacing=" + FormatNumber(geometry.spacing[2] / Centimetre) + '\n');
    }
  }
  if (geometry.isPlaced)
  {
    std::string text = FormatNumber(geometry.dimension) + ' ' + JoinNumbers(geometry.size, 3, " ");
    for (const Vector3 & v :
         { geometry.spacing, geometry.origin, geometry.axes[0], geometry.axes[1], geometry.axes[2] })
    {
      text += ' ' + JoinNumbers(v, 3, " ");
    }
    set(GeometryItem, text);
  }
}

} // namespace

void
WriteTiff(const Image & labels, const OutputFile & file)
{
  const GdalScope gdal;
  // A side-car file would stay behind in the scratch folder.
  CPLSetConfigOption("GDAL_PAM_ENABLED", "NO");

  const Geometry &   geometry = labels.geometry;
  const int          width = static_cast<int>(geometry.size[0]);
  const int          height = static_cast<int>(geometry.size[1]);
  const std::size_t  pageBytes = labels.ByteCount() / geometry.size[2];
  const GDALDataType type = ToGdalType(labels.type);

  // GDAL judges the need for BigTIFF by one page. Strips of about 256 kB compress well and in parallel.
  const bool        isBig = labels.ByteCount() > std::size_t{ 3 } << 30U;
  const std::size_t stripRows = std::clamp<std::size_t>((std::size_t{ 256 } << 10U) * height / pageBytes, 1, height);
  const std::string strips = "BLOCKYSIZE=" + FormatNumber(stripRows);
  for (std::size_t z = 0; z < geometry.size[2]; ++z)
  {
    std::array<const char *, 6> options{ "COMPRESS=DEFLATE",
                                         "ZLEVEL=1",
                                         strips.c_str(),
                                         isBig ? "BIGTIFF=YES" : "BIGTIFF=NO",
                                         z > 0 ? "APPEND_SUBDATASET=YES" : nullptr,
                                         nullptr };
    Dataset                     page(GDALCreate(
      GDALGetDriverByName("GTiff"), file.staged.c_str(), width, height, 1, type, const_cast<char **>(options.data())));
    if (page && z == 0)
    {
      geometry.geoReference ? WriteGeoReference(page.get(), *geometry.geoReference)
                            : WriteGeometry(page.get(), geometry);
    }
    // clang-format off
    const bool isWritten = page && GDALRasterIO(GDALGetRasterBand(page.get(), 1), GF_Write, 0, 0, width, height,
                                                labels.Data<char>() + z * pageBytes, width, height,
                                                type, 0, 0) == CE_None;
    // clang-format on
    // Most of the writing, and so most failures, happen on closing.
    page.reset();
    if (!isWritten || !gdal.Error().empty())
    {
      throw WriteFailure(file.name, gdal.Error());
    }
  }
}

} // namespace cudaseg::app
