// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/vector_writer.h"

#include "common/error.h"
#include "io/bytes/file_bytes.h"
#include "io/bytes/file_writer.h"
#include "io/gdal/crs.h"
#include "io/gdal/gdal_scope.h"
#include "io/library_guard.h"
#include "outputs/outlines.h"

#include "cudaseg/runtime/memory.h"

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

using Transform = std::array<double, 6>;

template <typename THandle>
using Owned = std::unique_ptr<std::remove_pointer_t<THandle>, void (*)(THandle)>;

/** From a corner of the pixel grid to a position, in GDAL's order. */
Transform
TransformOf(const Geometry & geometry)
{
  if (geometry.geoReference && geometry.geoReference->transform)
  {
    return *geometry.geoReference->transform;
  }
  if (!geometry.isPlaced)
  {
    return { 0, 1, 0, 0, 0, 1 };
  }
  const Vector3 corner = geometry.Position({ -0.5, -0.5, 0 });
  const auto step = [&](unsigned axis, unsigned along) { return geometry.spacing[axis] * geometry.axes[axis][along]; };
  return { corner[0], step(0, 0), step(1, 0), corner[1], step(0, 1), step(1, 1) };
}

Crs
CrsOf(const Geometry & geometry)
{
  const auto & reference = geometry.geoReference;
  Crs          crs = ParseHorizontalCrs(reference && reference->transform ? reference->crs : "");
  if (crs && reference)
  {
    OSRSetCoordinateEpoch(crs.get(), reference->epoch);
  }
  return crs;
}

class VectorWriter : public ImageWriter
{
public:
  VectorWriter(OutputFile       file,
               bool             isGeoJson,
               const Geometry & geometry,
               const Table &    table,
               std::uint64_t    memoryBytes)
    : m_File(std::move(file))
    , m_PlainPath(m_File.staged.string() + (m_File.isGzipped ? ".plain" : ""))
    , m_IsGeoJson(isGeoJson)
    , m_Width(geometry.size[0])
    , m_Transform(TransformOf(geometry))
    , m_Table(table)
    , m_MemoryBytes(memoryBytes)
    , m_Tracer(m_Width, [this](std::uint32_t label, const auto & rings) { AddFeature(label, rings); })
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
  Append(const Image & slab) override
  {
    // GDAL holds a whole feature in several forms while it writes it.
    const std::uint64_t cornerBytes = m_IsGeoJson ? 500 : 100;
    Guarded([&] {
      for (std::size_t row = 0; row < slab.Depth(); ++row)
      {
        m_Tracer.AddRow(slab.Data<std::uint32_t>() + row * m_Width);
        if (m_Tracer.HeldCorners() * cornerBytes > m_MemoryBytes)
        {
          throw InputError("the outlines for " + Quote(m_File.name) + " need more than " +
                           DescribeBytes(m_MemoryBytes) +
                           " at once; raise --memory, or remove the smallest segments with --min-size");
        }
      }
    });
  }

  void
  Close() override
  {
    Guarded([&] {
      m_Tracer.Finish();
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
    GDALAllRegister();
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
    m_Layer = GDALDatasetCreateLayer(m_Dataset.get(), "segments", crs.get(), wkbPolygon, options.List());
    Require(m_Layer != nullptr);
    for (const auto & [name, type, width] : m_Table.columns)
    {
      const Owned<OGRFieldDefnH> field(
        OGR_Fld_Create(name.c_str(), type == Table::Column::Type::Real ? OFTReal : OFTInteger64), OGR_Fld_Destroy);
      Require(OGR_L_CreateField(m_Layer, field.get(), FALSE) == OGRERR_NONE);
    }
    Require(m_IsGeoJson || GDALDatasetStartTransaction(m_Dataset.get(), FALSE) == OGRERR_NONE);
  }

  /** A straight side on the map is a curve in degrees, but short pieces of it stay on the edges of the pixels. They end
   * at fixed columns and rows, so that two neighbours get the same vertices. */
  static Ring
  WithShortSides(const Ring & corners)
  {
    constexpr std::uint32_t SidePixels = 32;
    const auto              towards = [](std::uint32_t from, std::uint32_t to) {
      return from < to    ? std::min(to, (from / SidePixels + 1) * SidePixels)
             : from == to ? to
                          : std::max(to, (from - 1) / SidePixels * SidePixels);
    };
    Ring divided;
    for (std::size_t i = 0; i < corners.size(); ++i)
    {
      const Corner end = corners[(i + 1) % corners.size()];
      for (Corner at = corners[i]; at.x != end.x || at.y != end.y; at = { towards(at.x, end.x), towards(at.y, end.y) })
      {
        divided.push_back(at);
      }
    }
    return divided;
  }

  /** Converts a ring to map coordinates, so that outer rings run anticlockwise there. */
  OGRGeometryH
  MakeRing(const Ring & corners) const
  {
    const Transform & t = m_Transform;
    const bool        isMirrored = t[1] * t[5] < t[2] * t[4];
    const std::size_t count = corners.size();
    OGRGeometryH      ring = OGR_G_CreateGeometry(wkbLinearRing);
    OGR_G_SetPointCount(ring, static_cast<int>(count + 1));
    for (std::size_t i = 0; i <= count; ++i)
    {
      const auto [x, y] = corners[(isMirrored ? count - i : i) % count];
      OGR_G_SetPoint_2D(ring, static_cast<int>(i), t[0] + x * t[1] + y * t[2], t[3] + x * t[4] + y * t[5]);
    }
    return ring;
  }

  void
  AddFeature(std::uint32_t label, const std::vector<Ring> & rings)
  {
    const Owned<OGRFeatureH> feature(OGR_F_Create(OGR_L_GetLayerDefn(m_Layer)), OGR_F_Destroy);
    OGRGeometryH             polygon = OGR_G_CreateGeometry(wkbPolygon);
    OGR_F_SetGeometryDirectly(feature.get(), polygon);
    for (const Ring & ring : rings)
    {
      OGR_G_AddGeometryDirectly(polygon, MakeRing(m_DividesSides ? WithShortSides(ring) : ring));
    }
    int field = 0;
    for (const auto & cells : m_Table.read(label - 1, 1))
    {
      m_Table.columns[field].type == Table::Column::Type::Real
        ? OGR_F_SetFieldDouble(feature.get(), field, cells[0].real)
        : OGR_F_SetFieldInteger64(feature.get(), field, static_cast<GIntBig>(cells[0].whole));
      ++field;
    }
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
  Crs                   m_ReprojectedCrs = ParseCrs(""); /**< Null unless positions are converted from it to WGS 84. */
  bool                  m_DividesSides = false;
  std::size_t           m_Width;
  Transform             m_Transform;
  Table                 m_Table;
  std::uint64_t         m_MemoryBytes;
  OutlineTracer         m_Tracer;
  Dataset               m_Dataset;
  OGRLayerH             m_Layer = nullptr;
};

} // namespace

std::unique_ptr<ImageWriter>
CreateVectorFile(const OutputFile & file,
                 bool               isGeoJson,
                 const Geometry &   geometry,
                 const Table &      table,
                 std::uint64_t      memoryBytes)
{
  auto writer = std::make_unique<VectorWriter>(file, isGeoJson, geometry, table, memoryBytes);
  writer->Open(geometry);
  return writer;
}

} // namespace cudaseg::app
