// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/vector_writer.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/bytes/file_writer.h"
#include "io/gdal/gdal_scope.h"
#include "io/gdal/map_grid.h"
#include "io/library_guard.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>

#include <cmath>
#include <fstream>

namespace cudaseg::app
{
namespace
{

class VectorWriter : public FeatureWriter
{
public:
  VectorWriter(OutputFile file, const Geometry & geometry, const VectorLayout & layout)
    : m_File(std::move(file))
    , m_PlainPath(m_File.staged.string() + (m_File.isGzipped ? ".plain" : ""))
    , m_IsGeoJson(layout.isGeoJson)
    , m_HasParts(layout.hasParts)
    , m_Transform(TransformOf(geometry))
    , m_Table(layout.table)
  {}

  ~VectorWriter() override
  {
    const LibraryGuard guard(m_File);
    m_Dataset.reset();
  }

  /** This is not part of the constructor, so that the destructor closes the file after a failure. */
  void
  Open(const Geometry & geometry)
  {
    Guarded([&] { CreateLayer(geometry); });
  }

  void
  Write(const Features & features) override
  {
    Guarded([&] {
      for (const auto & [label, parts] : features)
      {
        AddFeature(label, parts);
      }
    });
  }

  void
  Close() override
  {
    Guarded([&] {
      Require(m_IsGeoJson || GDALDatasetCommitTransaction(m_Dataset.get()) == OGRERR_NONE);
      m_Dataset.reset();
    });
    if (m_IsGeoJson)
    {
      // The driver does not check its last writes.
      constexpr std::string_view Ending = "\n]\n}\n";
      std::string                last(Ending.size(), ' ');
      std::ifstream              written(m_PlainPath, std::ios::binary);
      written.seekg(-static_cast<std::streamoff>(last.size()), std::ios::end).read(last.data(), Ending.size());
      if (last != Ending)
      {
        throw WriteFailure(m_File.name, "the file was cut short");
      }
    }
    if (m_File.isGzipped)
    {
      Compress();
    }
  }

private:
  /** GDAL could compress as it writes, but would then hide a full disk. */
  void
  Compress() const
  {
    constexpr std::size_t PieceBytes = std::size_t{ 1 } << 18U;
    const std::uint64_t   length = std::filesystem::file_size(m_PlainPath);
    FileWriter            writer(m_File);
    for (std::uint64_t offset = 0; offset < length; offset += PieceBytes)
    {
      writer.Write(ReadBytes(m_PlainPath, offset, PieceBytes));
    }
    writer.Close();
  }

  struct Failure
  {};

  static void
  Require(bool succeeded)
  {
    if (!succeeded)
    {
      throw Failure{};
    }
  }

  void
  Guarded(const std::function<void()> & work) const
  {
    const LibraryGuard guard(m_File);
    const GdalScope    gdal;
    try
    {
      work();
      Require(gdal.Error().empty());
    }
    catch (const Failure &)
    {
      throw WriteFailure(m_File.name, gdal.Error().empty() ? "GDAL refused it" : gdal.Error());
    }
  }

  void
  CreateLayer(const Geometry & geometry)
  {
    RegisterGdalDrivers();
    GDALDriverH driver = GDALGetDriverByName(m_IsGeoJson ? "GeoJSON" : "GPKG");
    if (driver == nullptr)
    {
      throw InputError("this GDAL has no driver for " + Quote(m_File.name) + "; try the other format of --polygons");
    }
    // Version 1.2 has all that is written here, and older programs warn of later ones.
    const char * const version[] = { m_IsGeoJson ? nullptr : "VERSION=1.2", nullptr };
    m_Dataset.reset(GDALCreate(driver, m_PlainPath.c_str(), 0, 0, 0, GDT_Unknown, version));
    Require(m_Dataset != nullptr);

    const auto    crs = CrsOf(geometry);
    CPLStringList options;
    // RFC 7946 allows only WGS 84, and GDAL converts to it.
    if (m_IsGeoJson && crs)
    {
      options.AddNameValue("RFC7946", "YES").AddNameValue("COORDINATE_PRECISION", "10");
      m_ReprojectedCrs = CrsOf(geometry);
      m_DividesSides = OSRIsGeographic(crs.get()) == 0;
    }
    m_Layer = GDALDatasetCreateLayer(
      m_Dataset.get(), "segments", crs.get(), m_HasParts ? wkbMultiPolygon : wkbPolygon, options.List());
    Require(m_Layer != nullptr);
    for (const auto & [name, type, width, texts] : m_Table.columns)
    {
      const OGRFieldType         kind = type == Table::Column::Type::Real ? OFTReal : texts ? OFTString : OFTInteger64;
      const Owned<OGRFieldDefnH> field(OGR_Fld_Create(name.c_str(), kind), OGR_Fld_Destroy);
      Require(width > 1 || OGR_L_CreateField(m_Layer, field.get(), FALSE) == OGRERR_NONE);
    }
    Require(m_IsGeoJson || GDALDatasetStartTransaction(m_Dataset.get(), FALSE) == OGRERR_NONE);
  }

  /** A straight side on the map is a curve in degrees, but short pieces of it stay on the edges of the pixels. They are
   * measured from the same end by both neighbours, which so get the same vertices. */
  static Ring
  WithShortSides(const Ring & points)
  {
    constexpr double SidePixels = 32;
    Ring             divided;
    for (std::size_t i = 0; i < points.size(); ++i)
    {
      const auto & next = points[(i + 1) % points.size()];
      const auto & [low, high] = std::minmax(points[i], next);
      const double width = high[0] - low[0];
      const double height = high[1] - low[1];
      const auto   pieces = static_cast<int>(std::ceil(std::max(width, std::abs(height)) / SidePixels));
      divided.push_back(points[i]);
      for (int piece = 1; piece < pieces; ++piece)
      {
        const int along = points[i] < next ? piece : pieces - piece;
        divided.push_back({ low[0] + width * along / pieces, low[1] + height * along / pieces });
      }
    }
    return divided;
  }

  /** Converts a ring to map coordinates, so that outer rings run anticlockwise there. */
  OGRGeometryH
  MakeRing(const Ring & points) const
  {
    const MapTransform & t = m_Transform;
    const bool           isMirrored = t[1] * t[5] < t[2] * t[4];
    const std::size_t    count = points.size();
    OGRGeometryH         ring = OGR_G_CreateGeometry(wkbLinearRing);
    OGR_G_SetPointCount(ring, static_cast<int>(count + 1));
    for (std::size_t i = 0; i <= count; ++i)
    {
      const auto [x, y] = Apply(t, points[(isMirrored ? count - i : i) % count]);
      OGR_G_SetPoint_2D(ring, static_cast<int>(i), x, y);
    }
    return ring;
  }

  OGRGeometryH
  MakePolygon(const Polygon & rings) const
  {
    OGRGeometryH polygon = OGR_G_CreateGeometry(wkbPolygon);
    for (const Ring & ring : rings)
    {
      OGR_G_AddGeometryDirectly(polygon, MakeRing(m_DividesSides ? WithShortSides(ring) : ring));
    }
    return polygon;
  }

  /** The table's row for a label, if it has one. Most tables have it in the row of its own number. */
  std::optional<Table::Batch>
  RowOf(std::uint64_t label) const
  {
    for (std::uint64_t first = 0, end = std::min(m_Table.rows, label), row = end - 1; first < end;
         row = (first + end) / 2)
    {
      Table::Batch        cells = m_Table.read(row, 1);
      const std::uint64_t found = cells[0][0].whole;
      if (found == label)
      {
        return cells;
      }
      first = found < label ? row + 1 : first;
      end = found < label ? end : row;
    }
    return std::nullopt;
  }

  /** A value that is missing stays null. */
  void
  SetAttributes(OGRFeatureH feature, std::uint64_t label) const
  {
    OGR_F_SetFieldInteger64(feature, 0, static_cast<GIntBig>(label));
    const std::optional<Table::Batch> row = RowOf(label);
    int                               field = 0;
    for (std::size_t column = 0; row && column < row->size(); ++column)
    {
      const auto & [name, type, width, texts] = m_Table.columns[column];
      const Table::Cell cell = (*row)[column][0];
      if (width > 1)
      {
        continue;
      }
      if (texts ? cell.whole == 0 : type == Table::Column::Type::Real && std::isnan(cell.real))
      {
        OGR_F_SetFieldNull(feature, field);
      }
      else if (texts)
      {
        OGR_F_SetFieldString(feature, field, texts->at(cell.whole).c_str());
      }
      else
      {
        type == Table::Column::Type::Real ? OGR_F_SetFieldDouble(feature, field, cell.real)
                                          : OGR_F_SetFieldInteger64(feature, field, static_cast<GIntBig>(cell.whole));
      }
      ++field;
    }
  }

  void
  AddFeature(std::uint64_t label, const std::vector<Polygon> & parts)
  {
    if (label > INT64_MAX)
    {
      throw InputError("the label " + FormatNumber(label) + " is too large for " + Quote(m_File.name) +
                       "; number the labels below 2^63");
    }
    const Owned<OGRFeatureH> feature(OGR_F_Create(OGR_L_GetLayerDefn(m_Layer)), OGR_F_Destroy);
    // A GeoPackage has one type of geometry for all features.
    const bool   isMultiple = m_IsGeoJson ? parts.size() > 1 : m_HasParts;
    OGRGeometryH polygon = isMultiple ? OGR_G_CreateGeometry(wkbMultiPolygon) : MakePolygon(parts[0]);
    OGR_F_SetGeometryDirectly(feature.get(), polygon);
    for (std::size_t i = 0; isMultiple && i < parts.size(); ++i)
    {
      OGR_G_AddGeometryDirectly(polygon, MakePolygon(parts[i]));
    }
    SetAttributes(feature.get(), label);
    const bool isWritten = OGR_L_CreateFeature(m_Layer, feature.get()) == OGRERR_NONE;
    if (!isWritten && m_ReprojectedCrs)
    {
      OGR_G_AssignSpatialReference(polygon, m_ReprojectedCrs.get());
      if (OGR_G_TransformTo(polygon, ParseCrs(SRS_WKT_WGS84_LAT_LONG).get()) != OGRERR_NONE)
      {
        throw InputError("GeoJSON is in WGS 84, and a part of the input has no longitude and latitude; "
                         "give --polygons a .gpkg");
      }
    }
    Require(isWritten);
  }

  OutputFile            m_File;
  std::filesystem::path m_PlainPath; /**< Where GDAL writes. A gzipped file is made from it afterwards. */
  bool                  m_IsGeoJson;
  bool                  m_HasParts;
  Crs                   m_ReprojectedCrs = ParseCrs(""); /**< Null unless positions are converted from it to WGS 84. */
  bool                  m_DividesSides = false;
  MapTransform          m_Transform;
  Table                 m_Table;
  Dataset               m_Dataset;
  OGRLayerH             m_Layer = nullptr;
};

} // namespace

std::unique_ptr<FeatureWriter>
CreateVectorFile(const OutputFile & file, const Geometry & geometry, const VectorLayout & layout)
{
  auto writer = std::make_unique<VectorWriter>(file, geometry, layout);
  writer->Open(geometry);
  return writer;
}

} // namespace cudaseg::app
