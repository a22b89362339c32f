// SPDX-License-Identifier: Apache-2.0
#include "commands/file_info.h"

#include "common/console.h"
#include "common/text.h"
#include "io/gdal/gdal_plugin.h"
#include "io/read_image.h"
#include "io/selection.h"
#include "io/slides/slide.h"

#include <cmath>
#include <iomanip>
#include <iostream>

namespace cudaseg::app
{
namespace
{

/** Lines of a name and a value, with the values in a column. */
class Listing
{
public:
  void
  Add(const char * name, const std::string & value)
  {
    m_Text << std::left << std::setw(13) << name << value << '\n';
  }

  std::string
  Text() const
  {
    return m_Text.str();
  }

private:
  std::ostringstream m_Text;
};

/** Without the digits that come from storing a decimal number as a float, or from converting its unit. */
std::string
FormatLengths(Vector3 values, unsigned count, const char * separator)
{
  std::ostringstream text;
  for (unsigned i = 0; i < count; ++i)
  {
    const bool isFloat = std::abs(values[i]) < 1e5 && static_cast<float>(values[i]) == values[i];
    text << (i > 0 ? separator : "") << std::setprecision(isFloat ? 7 : 12) << values[i] + 0.0;
  }
  return text.str();
}

/** One text if all bands but alpha have the same, or else each band's. */
template <typename TDescribe>
std::string
ForEachBand(const Image & header, const TDescribe & describe)
{
  std::string list = describe(0);
  bool        agree = true;
  for (unsigned band = 1; band < header.ValueBands(); ++band)
  {
    list += "; " + describe(band);
    agree = agree && describe(band) == describe(0);
  }
  return agree ? describe(0) : list;
}

void
ListValues(const ImageReader & reader, Listing & listing)
{
  const Image &                  header = reader.header;
  const std::vector<std::string> names = ChannelNames(reader);
  std::string                    named;
  for (std::size_t band = 0; band < names.size(); ++band)
  {
    if (!names[band].empty())
    {
      named.append(named.empty() ? " (" : ", ").append(FormatNumber(band + 1)).append(" ").append(names[band]);
    }
  }
  listing.Add("channels", FormatNumber(names.size()) + named + (named.empty() ? "" : ")"));
  listing.Add("time points", FormatNumber(reader.timePoints));
  listing.Add("type", NameOf(header.type));
  if (!header.scales.empty())
  {
    listing.Add("scale", ForEachBand(header, [&](unsigned band) { return FormatNumber(header.ScaleOf(band).factor); }));
    listing.Add("offset",
                ForEachBand(header, [&](unsigned band) { return FormatNumber(header.ScaleOf(band).offset); }));
  }
  listing.Add("no-data", ForEachBand(header, [&](unsigned band) {
                const auto value = header.NoDataOf(band);
                return value ? FormatNumber(*value) : std::string("none");
              }));
  if (header.hasAlpha)
  {
    listing.Add("mask", reader.storesAlpha ? "an alpha band" : "the file's own");
  }
}

/** The names of the unit of length and of the coordinate reference system. The second may be empty. */
std::pair<std::string, std::string>
NameCoordinates(const Geometry & geometry)
{
#if CUDASEG_WITH_GDAL
  if (const auto names = geometry.geoReference ? Gdal().nameCrs(geometry.geoReference->crs) : std::nullopt)
  {
    const double epoch = geometry.geoReference->epoch;
    return { names->unit && geometry.geoReference->transform ? *names->unit : "pixel",
             OneLine(names->system) + (epoch > 0 ? ", at epoch " + FormatNumber(epoch) : "") };
  }
#endif
  if (geometry.unit)
  {
    return { std::string(geometry.unit->symbol), "" };
  }
  if (geometry.geoReference)
  {
    return { "not named", "" };
  }
  const bool isCalibrated = geometry.isPlaced || geometry.spacing != Geometry{}.spacing;
  return { isCalibrated ? "mm (assumed wherever a file names no other)" : "pixel", "" };
}

void
ListPlacement(const Geometry & geometry, Listing & listing)
{
  const auto [unit, crs] = NameCoordinates(geometry);
  const bool isGuessed = geometry.size[2] > 1 && !geometry.hasSliceSpacing;
  listing.Add("spacing",
              FormatLengths(geometry.spacing, geometry.dimension, " x ") +
                (isGuessed ? " (the file gives none for z)" : ""));
  listing.Add("unit", unit);
  if (geometry.isPlaced)
  {
    listing.Add("position",
                FormatLengths(geometry.origin, geometry.dimension, ", ") + " (the centre of the first voxel, in " +
                  (geometry.geoReference ? "map" : "LPS") + " coordinates)");
    std::string directions;
    for (unsigned axis = 0; axis < geometry.dimension; ++axis)
    {
      directions.append(axis > 0 ? " (" : "(").append(FormatLengths(geometry.axes[axis], geometry.dimension, ", ")) +=
        ')';
    }
    listing.Add("directions", directions);
  }
  else
  {
    listing.Add("position", geometry.geoReference ? "by control points or RPCs" : "none");
  }
  if (!crs.empty())
  {
    listing.Add("CRS", crs);
  }
}

} // namespace

void
RunFileInfo(const std::filesystem::path & path, ReadOptions options)
{
  if (options.spacing.size() < 3) // With a slice spacing and no time point, a TIFF's time points may be slices.
  {
    options.time = options.time.value_or(1);
  }
  ReadOptions firstTimePoint;
  firstTimePoint.time = 1;
  Notes       notes;
  Notes       repeated;
  const auto  slide = Slide::Open(path, [&] { return OpenImage(path, {}, firstTimePoint, repeated); });
  ImageReader reader = slide ? ReaderOf(slide) : OpenImage(path, {}, options, notes);
  if (slide)
  {
    RequireOneTimePoint(reader, options, path);
    ChooseSpacing(reader, options, path, notes);
    ChooseChannels(reader, options, path);
  }
  const Geometry & geometry = reader.header.geometry;
  Listing          listing;
  listing.Add("size", geometry.SizeText());
  listing.Add("axes",
              std::string(geometry.dimension == 3 ? "x y z" : "x y") +
                (reader.header.ValueBands() > 1 ? " channel" : "") + (reader.timePoints > 1 ? " time" : ""));
  ListValues(reader, listing);
  ListPlacement(geometry, listing);
  if (!(std::cout << listing.Text() << std::flush))
  {
    throw std::runtime_error("cannot write to standard output");
  }
  for (const std::string & note : notes)
  {
    PrintMessage("note", note);
  }
}

} // namespace cudaseg::app
