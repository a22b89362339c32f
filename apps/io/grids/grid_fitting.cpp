// SPDX-License-Identifier: Apache-2.0
#include "io/grids/grid_fitting.h"

#include "io/gdal/gdal_plugin.h"
#include "io/nifti/nifti_placement.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cudaseg::app
{
namespace
{

/** Index i of the grid takes index (i + 0.5) / reduction - start of the source, rounded down. */
struct AxisMap
{
  double start = 0;
  double reduction = 1;
};
using GridMap = std::array<AxisMap, 3>;

constexpr std::size_t Outside = ~std::size_t{};

/** Gives the rows of an image in rising order, counted through all its slices. It holds only a few layers. */
class RowCursor
{
public:
  explicit RowCursor(ImageReader reader)
    : m_Reader(std::move(reader))
  {}

  /** How many layers it holds. */
  std::size_t
  Step() const
  {
    constexpr std::size_t WantedVoxels = 1 << 14;
    const Geometry &      geometry = m_Reader.header.geometry;
    const std::size_t     granules = 1 + WantedVoxels / (m_Reader.granule * geometry.LayerVoxels());
    return std::min(granules * m_Reader.granule, geometry.LayerCount());
  }

  const char *
  Row(std::size_t row)
  {
    const Geometry &  geometry = m_Reader.header.geometry;
    const std::size_t layerRows = geometry.LayerVoxels() / geometry.size[0];
    while (row >= m_End * layerRows)
    {
      m_Slab = {};
      m_First = m_End;
      m_End = std::min(m_First + Step(), geometry.LayerCount());
      m_Slab = m_Reader.read(m_First, m_End - m_First);
    }
    return m_Slab.Data<char>() + (row - m_First * layerRows) * geometry.size[0] * m_Slab.VoxelBytes();
  }

  void
  Rewind()
  {
    m_Slab = {};
    m_First = m_End = 0;
  }

private:
  ImageReader m_Reader;
  Image       m_Slab;
  std::size_t m_First = 0;
  std::size_t m_End = 0;
};

/** Reads slabs of `header` from an image of another size. */
struct Resampler
{
  std::size_t
  SourceIndex(unsigned axis, std::size_t index) const
  {
    const auto [start, reduction] = map[axis];
    const double at = std::floor((static_cast<double>(index) + 0.5) / reduction - start);
    const auto   last = static_cast<double>(sourceSize[axis] - 1);
    // A pyramid's level may leave out the last few pixels, which do not fill one of its own.
    return at < 0 || (at > last && reduction == 1) ? Outside : static_cast<std::size_t>(std::min(at, last));
  }

  void
  CopyRow(const char * in, char * out) const
  {
    const std::size_t bytes = header.VoxelBytes();
    for (std::size_t x = 0; x < header.geometry.size[0]; ++x)
    {
      if (const std::size_t from = SourceIndex(0, x); from != Outside)
      {
        std::memcpy(out + x * bytes, in + from * bytes, bytes);
      }
    }
  }

  Image
  operator()(std::size_t first, std::size_t count)
  {
    if (first == 0)
    {
      source.Rewind();
    }
    const Geometry &  grid = header.geometry;
    const std::size_t layerRows = grid.LayerVoxels() / grid.size[0];
    const std::size_t rowBytes = grid.size[0] * header.VoxelBytes();
    Image             slab = header.MakeSlab(count);
    char *            out = slab.Data<char>();
    std::memset(out, 0, slab.ByteCount());
    std::size_t previous = Outside;
    for (std::size_t row = first * layerRows; row < (first + count) * layerRows; ++row, out += rowBytes)
    {
      const std::size_t y = SourceIndex(1, row % grid.size[1]);
      const std::size_t z = SourceIndex(2, row / grid.size[1]);
      const std::size_t from = y == Outside || z == Outside ? Outside : z * sourceSize[1] + y;
      if (from != Outside && from == previous)
      {
        std::memcpy(out, out - rowBytes, rowBytes);
      }
      else if (from != Outside)
      {
        CopyRow(source.Row(from), out);
      }
      previous = from;
    }
    if (first + count == grid.LayerCount())
    {
      source.Row(sourceSize[1] * sourceSize[2] - 1); // A checksum is verified with the last layer.
      source.Rewind();
    }
    return slab;
  }

  RowCursor                  source;
  std::array<std::size_t, 3> sourceSize;
  Image                      header;
  GridMap                    map;
};

void
Resample(ImageReader & reader, const Geometry & grid, const GridMap & map)
{
  const Geometry own = reader.header.geometry;
  RowCursor      source(reader);
  reader.header.geometry = grid;
  // The budget counts memory by the voxels of a slab, so a slab must be about as large as what the cursor holds.
  const std::size_t heldVoxels = source.Step() * own.LayerVoxels();
  reader.granule = std::clamp<std::size_t>(heldVoxels / grid.LayerVoxels(), 1, grid.LayerCount());
  const std::size_t slabVoxels = reader.granule * grid.LayerVoxels();
  reader.spareVoxelBytes = 1 + (reader.spareVoxelBytes + reader.header.VoxelBytes()) * heldVoxels / slabVoxels;
  reader.read = Resampler{ std::move(source), own.size, reader.header, map };
}

double
Determinant(const std::array<Vector3, 3> & columns)
{
  return Dot(Cross(columns[0], columns[1]), columns[2]);
}

/** The index of the voxel nearest to a position, by Cramer's rule, since the axes may be oblique to each other. */
Vector3
NearestIndex(const Geometry & grid, const Vector3 & position)
{
  Vector3 index{};
  for (unsigned axis = 0; axis < grid.dimension; ++axis)
  {
    std::array<Vector3, 3> columns = grid.axes;
    columns[axis] = Difference(position, grid.origin);
    index[axis] = std::round(Determinant(columns) / Determinant(grid.axes) / grid.spacing[axis]);
  }
  return index;
}

/** Where `part` starts on the lattice of `grid`, if it lies on that lattice. */
std::optional<Vector3>
FindStart(Geometry part, Geometry grid)
{
  // A header's own transforms would not follow the window.
  part.niftiHeader.clear();
  grid.niftiHeader.clear();
  // A file that names no unit may be in millimetres, or in the unit of the other.
  for (const Vector3 & start :
       { NearestIndex(grid.InMillimetres(), part.InMillimetres().origin), NearestIndex(grid, part.origin) })
  {
    Geometry window = grid;
    window.size = part.size;
    window.origin = grid.Position(start);
    window.isPlaced = true;
    if (std::isfinite(Length(start)) && DescribeMisfit(part, window).empty())
    {
      return start;
    }
  }
  return std::nullopt;
}

/** Where an image starts on the lattice of `grid`, if it meets the conditions of FitCropped. */
std::optional<Vector3>
FindCroppedStart(const Geometry & own, const Geometry & grid, bool isSegmentation)
{
  // Programs write an origin of 0 when they know of none, so two such images show no sign of belonging together.
  const bool statesPlace = isSegmentation || !own.HasDefaultOrigin() || !grid.HasDefaultOrigin();
  if (!own.isPlaced || !statesPlace)
  {
    return std::nullopt;
  }
  auto start = FindStart(own, grid);
  start = start ? start : FindStart(PlacedBySform(own), PlacedBySform(grid));
  if (!start)
  {
    return std::nullopt;
  }
  bool liesWithin = true;
  bool covers = true;
  bool overlaps = true;
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    const double begin = (*start)[axis];
    const double end = begin + static_cast<double>(own.size[axis]);
    const auto   length = static_cast<double>(grid.size[axis]);
    liesWithin = liesWithin && begin >= 0 && end <= length;
    covers = covers && begin <= 0 && end >= length;
    overlaps = overlaps && begin < length && end > 0;
  }
  return liesWithin || covers || (isSegmentation && overlaps) ? start : std::nullopt;
}

GridMap
StartingAt(const Vector3 & start)
{
  return { AxisMap{ start[0] }, AxisMap{ start[1] }, AxisMap{ start[2] } };
}

} // namespace

bool
FitCropped(ImageReader & reader, const Geometry & grid, bool isSegmentation)
{
  const auto start = FindCroppedStart(reader.header.geometry, grid, isSegmentation);
  if (start)
  {
    Resample(reader, grid, StartingAt(*start));
  }
  return start.has_value();
}

bool
FitToEachOther(ImageReader & first, ImageReader & second, bool isEitherSegmentation)
{
  // The one that is placed on the other's lattice must have a position.
  ImageReader &    placed = second.header.geometry.isPlaced ? second : first;
  ImageReader &    base = second.header.geometry.isPlaced ? first : second;
  const Geometry & other = placed.header.geometry;
  Geometry         both = base.header.geometry;
  const auto       start = FindCroppedStart(other, both, isEitherSegmentation);
  if (!start)
  {
    return false;
  }
  Vector3 corner{};
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    const double end =
      std::max(static_cast<double>(both.size[axis]), (*start)[axis] + static_cast<double>(other.size[axis]));
    corner[axis] = std::min((*start)[axis], 0.0);
    both.size[axis] = static_cast<std::size_t>(end - corner[axis]);
  }
  both.origin = both.Position(corner);
  both.dimension = std::max(both.dimension, other.dimension);
  Resample(base, both, StartingAt(Scaled(corner, -1)));
  Resample(placed, both, StartingAt(Difference(*start, corner)));
  return true;
}

bool
FitReduced(ImageReader & reader, const Geometry & grid)
{
  const Geometry & own = reader.header.geometry;
  if (own.size[2] > 1 || grid.size[2] > 1 || own.geoReference || !own.HasDefaultOrigin() || !own.HasDefaultAxes())
  {
    return false;
  }
  // Programs round a reduced size either way, so each axis allows a range of factors. The ranges must meet.
  GridMap map;
  double  least = 1;
  double  most = HUGE_VAL;
  for (unsigned axis = 0; axis < 2; ++axis)
  {
    const auto full = static_cast<double>(grid.size[axis]);
    const auto reduced = static_cast<double>(own.size[axis]);
    if (reduced < 2 || reduced + 1 >= full)
    {
      return false;
    }
    map[axis].reduction = full / reduced;
    least = std::max(least, full / (reduced + 1));
    most = std::min(most, full / (reduced - 1));
  }
  if (least >= most)
  {
    return false;
  }
  // A pyramid's levels have whole factors, which the rounded sizes only come near.
  if (const double whole = std::round((least + most) / 2); whole > least && whole < most && most - least < 1)
  {
    map[0].reduction = map[1].reduction = whole;
  }
  Resample(reader, grid, map);
  return true;
}

std::string
DescribeMisfit(const Geometry & actual, const Geometry & expected)
{
#if CUDASEG_WITH_GDAL
  if (actual.geoReference && expected.geoReference)
  {
    if (auto difference = Gdal().describeCrsDifference(actual.geoReference->crs, expected.geoReference->crs);
        !difference.empty())
    {
      return difference;
    }
  }
#endif
  // Programs differ in which of NIfTI's two transforms they take, and the further image may come from either kind.
  const std::string difference = DescribeGridDifference(actual, expected);
  return difference.empty() || DescribeGridDifference(PlacedBySform(actual), PlacedBySform(expected)).empty()
           ? ""
           : difference;
}

} // namespace cudaseg::app
