// SPDX-License-Identifier: Apache-2.0
#include "io/grids/resampling.h"

#include "cudaseg/nuclei/box.h"
#include "cudaseg/runtime/scratch_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace cudaseg::app
{
namespace
{
/** A box of the source's pixels, with a margin, around the points of a lattice over the grid. */
Box
FootprintOf(const Geometry & grid, const MapProjection::Conversion & toSource)
{
  constexpr int    Steps = 64;
  constexpr double Far = 1e12;
  Ring             lattice;
  for (int row = 0; row <= Steps; ++row)
  {
    for (int column = 0; column <= Steps; ++column)
    {
      lattice.push_back(
        { static_cast<double>(grid.size[0] * column) / Steps, static_cast<double>(grid.size[1] * row) / Steps });
    }
  }
  std::array<double, 4> box{ Far, Far, -Far, -Far };
  for (const auto & [x, y] : toSource(lattice))
  {
    box = std::abs(x) < Far && std::abs(y) < Far
            ? std::array{ std::min(box[0], x), std::min(box[1], y), std::max(box[2], x), std::max(box[3], y) }
            : std::array{ -Far, -Far, Far, Far };
  }
  const double margin = 1 + std::max(box[2] - box[0], box[3] - box[1]) / Steps;
  const auto   whole = [](double position) { return static_cast<std::int64_t>(position); };
  return { whole(box[0] - margin),
           whole(box[1] - margin),
           whole(box[2] - box[0] + 3 * margin),
           whole(box[3] - box[1] + 3 * margin) };
}

class Resampler
{
public:
  Resampler(ImageReader                   source,
            Image                         header,
            const Box &                   part,
            MapProjection::Conversion     toSource,
            const std::filesystem::path & scratch)
    : m_Source(std::move(source))
    , m_Header(std::move(header))
    , m_Part(part)
    , m_ToSource(std::move(toSource))
    , m_File(scratch.string())
  {}

  Image
  Read(std::size_t first, std::size_t count)
  {
    if (!std::exchange(m_IsStored, true))
    {
      Store();
    }
    Image slab = m_Header.MakeSlab(count);
    std::memset(slab.samples.get(), 0, slab.ByteCount());
    for (std::size_t row = 0; row < count; ++row)
    {
      FillRow(first + row, slab.Data<char>() + row * m_Header.geometry.size[0] * m_Header.VoxelBytes());
    }
    return slab;
  }

private:
  std::uint64_t
  OffsetOf(std::int64_t x, std::int64_t y) const
  {
    return ((y - m_Part.y) * m_Part.width + x - m_Part.x) * m_Source.header.VoxelBytes();
  }

  void
  Store()
  {
    const Geometry &  own = m_Source.header.geometry;
    const std::size_t bytes = m_Source.header.VoxelBytes();
    for (std::size_t first = 0; static_cast<std::int64_t>(first) < m_Part.Bottom(); first += m_Source.granule)
    {
      const Image slab = m_Source.read(first, std::min(m_Source.granule, own.size[1] - first));
      for (std::size_t row = 0; row < slab.Depth(); ++row)
      {
        if (const auto y = static_cast<std::int64_t>(first + row); y >= m_Part.y && y < m_Part.Bottom())
        {
          m_File.Write(
            OffsetOf(m_Part.x, y), slab.Data<char>() + (row * own.size[0] + m_Part.x) * bytes, m_Part.width * bytes);
        }
      }
    }
  }

  /** Pixels that follow each other and come from one row of the source are read together. */
  void
  FillRow(std::size_t row, char * pixels) const
  {
    Ring points(m_Header.geometry.size[0]);
    for (std::size_t x = 0; x < points.size(); ++x)
    {
      points[x] = { static_cast<double>(x) + 0.5, static_cast<double>(row) + 0.5 };
    }
    points = m_ToSource(std::move(points));
    const auto isCovered = [this](const std::array<double, 2> & point) {
      return point[0] >= static_cast<double>(m_Part.x) && point[0] < static_cast<double>(m_Part.Right()) &&
             point[1] >= static_cast<double>(m_Part.y) && point[1] < static_cast<double>(m_Part.Bottom());
    };
    const auto        whole = [](double position) { return static_cast<std::int64_t>(position); };
    const std::size_t bytes = m_Source.header.VoxelBytes();
    std::vector<char> span;
    for (auto run = std::find_if(points.begin(), points.end(), isCovered); run != points.end();)
    {
      const std::int64_t y = whole((*run)[1]);
      const auto         end =
        std::find_if(run, points.end(), [&](const auto & point) { return !isCovered(point) || whole(point[1]) != y; });
      const auto [leftmost, rightmost] = std::minmax_element(run, end);
      const std::int64_t left = whole((*leftmost)[0]);
      span.resize((whole((*rightmost)[0]) - left + 1) * bytes);
      m_File.Read(OffsetOf(left, y), span.data(), span.size());
      for (; run != end; ++run)
      {
        char * const pixel = pixels + (run - points.begin()) * m_Header.VoxelBytes();
        std::memcpy(pixel, &span[(whole((*run)[0]) - left) * bytes], bytes);
        std::memset(pixel + bytes, 1, m_Header.VoxelBytes() - bytes); // Any alpha but 0 is opaque.
      }
      run = std::find_if(end, points.end(), isCovered);
    }
  }

  ImageReader               m_Source;
  Image                     m_Header;
  Box                       m_Part; /**< That of the source which is stored. */
  MapProjection::Conversion m_ToSource;
  ScratchFile               m_File;
  bool                      m_IsStored = false;
};
} // namespace

bool
Resample(ImageReader &                     reader,
         const Geometry &                  grid,
         const MapProjection::Conversion & toSource,
         const std::filesystem::path &     scratch)
{
  const Shape own = reader.header.geometry.GetShape();
  const Box   part = FootprintOf(grid, toSource).Within({ 0, 0, own.nx, own.ny });
  if (part.width <= 0 || part.height <= 0)
  {
    return false;
  }
  Image header = reader.header;
  header.geometry = grid;
  header.bands += header.hasAlpha ? 0 : 1;
  header.hasAlpha = true;
  const auto resampler = std::make_shared<Resampler>(reader, header, part, toSource, scratch);
  reader.storesAlpha = reader.storesAlpha && reader.header.hasAlpha;
  reader.bandNames.resize(reader.bandNames.empty() ? 0 : header.bands);
  reader.header = header;
  reader.read = [resampler](std::size_t first, std::size_t count) { return resampler->Read(first, count); };
  reader.granule = 1;
  reader.spareVoxelBytes = 0;
  reader.isPipe = false;
  return true;
}
} // namespace cudaseg::app
