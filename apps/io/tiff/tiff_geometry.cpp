// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_geometry.h"

#include "common/text.h"
#include "io/gdal/crs.h"
#include "io/pictures/picture_reader.h"
#include "io/tiff/tiff_ome.h"
#include "io/tiff/tiff_programs.h"

#include <cpl_string.h>
#include <ogr_srs_api.h>

#include <cmath>
#include <sstream>

namespace cudaseg::app
{
namespace
{

/** The metadata item in which a TIFF without map coordinates keeps its size, spacing, origin and axes. */
constexpr const char * GeometryItem = "CUDASEG_GEOMETRY";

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
  for (CSLConstList item = GDALGetMetadata(dataset, "RPC"); item != nullptr && *item != nullptr; ++item)
  {
    reference.rpc.emplace_back(*item);
  }
  if (GDALGetGeoTransform(dataset, t.data()) == CE_None)
  {
    reference.transform = t;
    reference.crs = ToWkt(GDALGetSpatialRef(dataset));
    reference.epoch = reference.crs.empty() ? 0 : OSRGetCoordinateEpoch(GDALGetSpatialRef(dataset));
    geometry.ground = GroundOf(ParseHorizontalCrs(reference.crs));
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
  else if (reference.rpc.empty())
  {
    return false;
  }
  geometry.geoReference = reference;
  return true;
}

void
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
    return;
  }
  stored.unit = geometry.unit;
  stored.hasSliceSpacing = stored.dimension == 3;
  geometry = stored;
  geometry.isPlaced = true;
}

void
ApplyCalibration(const TiffCalibration & calibration, Geometry & geometry)
{
  const auto [x, y, z] = calibration.spacing;
  geometry.unit = calibration.unit;
  geometry.hasSliceSpacing = z > 0;
  geometry.spacing = { x, y > 0 ? y : x, z > 0 ? z : 1 };
}

/** ImageJ writes every slice spacing but exactly 1. A stack of 1 um slices therefore states 1000 if it is saved in nm
 * and nothing in um, and the two must agree. A depth that was never set is 1 as well. That shows when no instrument has
 * such a proportion to the pixel, and the spacing is then unknown. */
bool
ImpliesSliceSpacingOfOne(const std::map<std::string, std::string> & fields, double pixelWidth, double one)
{
  constexpr double ThinnestInPixels = 0.5;
  constexpr double ThickestInPixels = 32;
  // ImageJ writes "loop" for every stack. Programs that imitate its files usually call themselves version 1.11a.
  const bool isImageJsOwn = fields.count("loop") > 0 && fields.count("ImageJ") > 0 && fields.at("ImageJ") != "1.11a";
  return isImageJsOwn && fields.count("slices") > 0 && one >= ThinnestInPixels * pixelWidth &&
         one <= ThickestInPixels * pixelWidth;
}

/** The resolution is in pixels for each `unit`, and y and z may have units of their own. All take that of x. */
TiffCalibration
ReadImageJCalibration(std::map<std::string, std::string> fields, const Vector3 & pixel, double resolutionUnit)
{
  const auto unit = ParseLengthUnit(fields["unit"]);
  const auto scale = [&](const char * key) {
    const auto own = ParseLengthUnit(fields[key]);
    return own && unit ? own->millimetres / unit->millimetres : 1;
  };
  const double zUnit = resolutionUnit * scale("zunit");
  const bool   isOne = unit && ImpliesSliceSpacingOfOne(fields, pixel[0], zUnit);
  const double z = std::abs(ParseNumber<double>(fields["spacing"]).value_or(isOne ? 1 : 0));
  return { { pixel[0], pixel[1] * scale("yunit"), z * zUnit }, resolutionUnit == 1 ? unit : std::nullopt };
}

void
ReadResolution(GDALDatasetH dataset, Geometry & geometry)
{
  // Inches and centimetres become millimetres, as in ITK. ImageJ names its own unit, which is kept.
  constexpr double  Inch = 25.4;
  const std::string unit = Item(dataset, "TIFFTAG_RESOLUTIONUNIT");
  const double      unitLength = StartsWith(unit, "2") ? Inch : StartsWith(unit, "3") ? 10 : 1;
  const double      x = ParseNumber<double>(Item(dataset, "TIFFTAG_XRESOLUTION")).value_or(0);
  const double      y = ParseNumber<double>(Item(dataset, "TIFFTAG_YRESOLUTION")).value_or(0);
  const Vector3     pixel = x > 0 && y > 0 ? Vector3{ unitLength / x, unitLength / y, 1 } : Geometry{}.spacing;
  if (const auto fields = ParseImageJDescription(Item(dataset, "TIFFTAG_IMAGEDESCRIPTION")); !fields.empty())
  {
    // ImageJ takes the 96 dpi of a screenshot for a calibration in inches, and saves it as one.
    const TiffCalibration calibration = ReadImageJCalibration(fields, pixel, unitLength);
    const bool            isInches = unitLength == Inch || (calibration.unit && calibration.unit->symbol == "inch");
    if (!isInches || fields.count("spacing") > 0 || !IsScreenResolution(Scaled(pixel, Inch / unitLength)))
    {
      ApplyCalibration(calibration, geometry);
      geometry.spacingIsResolution = unitLength == Inch;
    }
  }
  else if (unitLength != 1 && x > 0 && y > 0 && !IsScreenResolution(pixel))
  {
    geometry.spacing = pixel;
    geometry.spacingIsResolution = true;
  }
}

void
WriteGeoReference(GDALDatasetH dataset, GeoReference reference)
{
  CPLStringList rpc;
  for (const std::string & item : reference.rpc)
  {
    rpc.AddString(item.c_str());
  }
  if (!rpc.empty())
  {
    GDALSetMetadata(dataset, rpc.List(), "RPC");
  }
  if (reference.transform)
  {
    GDALSetGeoTransform(dataset, reference.transform->data());
    if (const Crs crs = ParseCrs(reference.crs))
    {
      OSRSetCoordinateEpoch(crs.get(), reference.epoch);
      GDALSetSpatialRef(dataset, crs.get());
    }
  }
  if (reference.controlPoints.empty())
  {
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
  // Without an "images" line, ImageJ follows the directories instead of assuming contiguous raw pages.
  const auto describe = [&](std::string_view unit, double sliceSpacing) {
    set("TIFFTAG_IMAGEDESCRIPTION",
        "ImageJ=1.11a\nslices=" + FormatNumber(geometry.size[2]) + "\nunit=" + std::string(unit) +
          (geometry.dimension == 3 || sliceSpacing != 1 ? "\nspacing=" + FormatNumber(sliceSpacing) : "") + '\n');
  };
  if (geometry.unit)
  {
    set("TIFFTAG_RESOLUTIONUNIT", "1");
    set("TIFFTAG_XRESOLUTION", FormatNumber(1 / geometry.spacing[0]));
    set("TIFFTAG_YRESOLUTION", FormatNumber(1 / geometry.spacing[1]));
    describe(geometry.unit->symbol, geometry.spacing[2]);
  }
  else if (geometry.spacing != Geometry{}.spacing)
  {
    constexpr double Centimetre = 10;
    set("TIFFTAG_RESOLUTIONUNIT", "3");
    set("TIFFTAG_XRESOLUTION", FormatNumber(Centimetre / geometry.spacing[0]));
    set("TIFFTAG_YRESOLUTION", FormatNumber(Centimetre / geometry.spacing[1]));
    if (geometry.size[2] > 1)
    {
      describe("cm", geometry.spacing[2] / Centimetre);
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
ReadTiffGeometry(GDALDatasetH dataset, Geometry & geometry, const std::optional<TiffCalibration> & calibration)
{
  geometry.hasSliceSpacing = false;
  if (!ReadGeoReference(dataset, geometry))
  {
    calibration && calibration->spacing[0] > 0 ? ApplyCalibration(*calibration, geometry)
                                               : ReadResolution(dataset, geometry);
    ReadOwnGeometry(dataset, geometry);
  }
}

Dataset
CreateTiffPage(const Image & header, const OutputFile & file, std::initializer_list<std::string> layout)
{
  const Geometry & geometry = header.geometry;
  CPLStringList    options;
  std::for_each(layout.begin(), layout.end(), [&](const std::string & option) { options.AddString(option.c_str()); });
  if (options.FindName("COMPRESS") < 0)
  {
    options.AddString("COMPRESS=DEFLATE").AddString("ZLEVEL=1");
  }
  Dataset page(GDALCreate(GDALGetDriverByName("GTiff"),
                          file.staged.c_str(),
                          static_cast<int>(geometry.size[0]),
                          static_cast<int>(geometry.size[1]),
                          static_cast<int>(header.bands),
                          ToGdalType(header.type),
                          options.List()));
  if (page)
  {
    geometry.geoReference ? WriteGeoReference(page.get(), *geometry.geoReference) : WriteGeometry(page.get(), geometry);
  }
  if (page && header.noData && geometry.geoReference)
  {
    GDALSetRasterNoDataValue(GDALGetRasterBand(page.get(), 1), *header.noData);
  }
  if (page && !file.software.empty())
  {
    GDALSetMetadataItem(page.get(), "TIFFTAG_SOFTWARE", file.software.c_str(), nullptr);
  }
  if (page && ToLower(file.name.stem().extension().string()) == ".ome")
  {
    GDALSetMetadataItem(page.get(), "TIFFTAG_IMAGEDESCRIPTION", DescribeAsOme(header).c_str(), nullptr);
  }
  return page;
}

} // namespace cudaseg::app
