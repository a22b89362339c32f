// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/ray_tracing/region_table.h"

#include "ray_tracing/merging/plane_fit.h"

#include <algorithm>
#include <cmath>

namespace cudaseg
{
namespace
{
constexpr int DepthSums = 1 + ray_tracing::PlaneMoments::Sums;

int
BandsOf(const RayFrame & frame)
{
  return frame.values ? frame.bands : (frame.depth ? 0 : 1);
}

/** Elements of an array in the context's memory, as doubles. */
template <typename TTypes>
void
Load(Context & context, ConstPixels from, int64_t count, std::vector<double> & bytes, std::vector<double> & to)
{
  if (context.OnDevice())
  {
    bytes.resize(std::max<size_t>(bytes.size(), count));
    context.CopyOut(bytes.data(), from.Data(), count * from.Type().bytes);
    from = { bytes.data(), from.Type() };
  }
  from.Visit(TTypes{}, [&](const auto * typed) { to.assign(typed, typed + count); });
}
} // namespace

uint64_t
RegionTable::BytesPerRegion(const RayFrame & frame)
{
  return sizeof(Record) + sizeof(double) * (BandsOf(frame) + (frame.depth ? DepthSums : 0));
}

void
RegionTable::Measure(Context &        context,
                     const RayFrame & frame,
                     const Shape &    shape,
                     const Camera &   camera,
                     ConstPixels      labels,
                     uint64_t         count)
{
  m_Bands = BandsOf(frame);
  m_HasDepth = frame.depth.has_value();
  m_Camera = camera;
  m_Records.assign(count, { 0, { Voxel{ shape.nx, shape.ny, shape.nz }, Voxel{} } });
  m_Sums.assign(count * (m_Bands + (m_HasDepth ? DepthSums : 0)), 0);
  const std::optional<ConstPixels> & values = frame.values ? frame.values : frame.edges;
  const int64_t                      step = DivideUp(1 << 16, m_Bands + 1);
  for (int64_t first = 0; first < shape.Count(); first += step)
  {
    context.Tick(1);
    const int64_t pixels = std::min(step, shape.Count() - first);
    Load<LabelTypes>(context, labels + first, pixels, m_Chunk.bytes, m_Chunk.labels);
    if (values && m_Bands > 0)
    {
      Load<PixelTypes>(context, *values + first * m_Bands, pixels * m_Bands, m_Chunk.bytes, m_Chunk.values);
    }
    if (frame.depth)
    {
      Load<PixelTypes>(context, *frame.depth + first, pixels, m_Chunk.bytes, m_Chunk.depths);
    }
    AddChunk(shape, first, pixels);
  }
}

void
RegionTable::AddChunk(const Shape & shape, int64_t first, int64_t count)
{
  const int stride = m_Bands + (m_HasDepth ? DepthSums : 0);
  for (int64_t i = 0, end = 0; i < count; i = end)
  {
    const Voxel   at = VoxelAt(shape, first + i);
    const int64_t rowEnd = std::min(count, i + shape.nx - at.x);
    const double  label = m_Chunk.labels[i];
    for (end = i + 1; end < rowEnd && m_Chunk.labels[end] == label;)
    {
      ++end;
    }
    if (label == 0 || label > static_cast<double>(Count()))
    {
      continue;
    }
    const auto index = static_cast<size_t>(label) - 1;
    auto & [lowest, highest] = m_Records[index].box;
    m_Records[index].area += end - i;
    lowest = { std::min(lowest.x, at.x), std::min(lowest.y, at.y), std::min(lowest.z, at.z) };
    highest = { std::max(highest.x, at.x + end - i - 1), std::max(highest.y, at.y), std::max(highest.z, at.z) };
    for (int64_t pixel = i; pixel < end; ++pixel)
    {
      double * sum = m_Sums.data() + index * stride;
      for (int band = 0; band < m_Bands; ++band)
      {
        *sum++ += m_Chunk.values[pixel * m_Bands + band];
      }
      if (m_HasDepth)
      {
        const double depth = m_Chunk.depths[pixel] / m_Camera.unitsPerMetre;
        const double x = static_cast<double>(at.x + pixel - i) - m_Camera.cx;
        const double y = static_cast<double>(at.y + at.z) - m_Camera.cy; // The rows lie along one of the two.
        const double w = 1 / depth;
        for (const double term : { depth, x, y, w, x * x, x * y, y * y, x * w, y * w, w * w })
        {
          *sum++ += term;
        }
      }
    }
  }
}

const RegionTable::Record &
RegionTable::RecordOf(uint64_t label) const
{
  if (label == 0 || label > Count())
  {
    throw Error(ErrorKind::InvalidInput,
                "the table has no region " + std::to_string(label) + " among its " + std::to_string(Count()) +
                  "; it is filled only if measuring is on");
  }
  return m_Records[label - 1];
}

const double *
RegionTable::DepthSumsOf(uint64_t label) const
{
  RecordOf(label);
  if (!m_HasDepth)
  {
    throw Error(ErrorKind::InvalidInput, "the frame had no depth");
  }
  return m_Sums.data() + label * (m_Bands + DepthSums) - DepthSums;
}

uint64_t
RegionTable::Area(uint64_t label) const
{
  return RecordOf(label).area;
}

std::array<Voxel, 2>
RegionTable::Box(uint64_t label) const
{
  return RecordOf(label).box;
}

double
RegionTable::Mean(uint64_t label, int band) const
{
  const auto area = static_cast<double>(Area(label));
  if (band < 0 || band >= m_Bands)
  {
    throw Error(ErrorKind::InvalidInput, "the table has no band " + std::to_string(band) + "; count them from 0");
  }
  return m_Sums[(label - 1) * (m_Bands + (m_HasDepth ? DepthSums : 0)) + band] / area;
}

double
RegionTable::MeanDepth(uint64_t label) const
{
  return *DepthSumsOf(label) / static_cast<double>(Area(label));
}

std::optional<FittedPlane>
RegionTable::Plane(uint64_t label) const
{
  const auto moments = ray_tracing::PlaneMoments::Of(static_cast<double>(Area(label)), DepthSumsOf(label) + 1);
  // The test rejects pixels on a line. For three pixels that are not on one, the determinant is at least 1/3.
  if (!(moments.xx * moments.yy - moments.xy * moments.xy > 0.1 + 1e-9 * moments.xx * moments.yy))
  {
    return std::nullopt;
  }
  // The plane is m . p = 1, so that the inverse depth of a pixel is m . (x / fx, y / fy, 1).
  const auto                  fit = moments.Fit();
  const std::array<double, 3> m{ fit.slopeX * m_Camera.fx,
                                 fit.slopeY * m_Camera.fy,
                                 fit.w - fit.slopeX * fit.x - fit.slopeY * fit.y };
  const double                distance = 1 / std::sqrt(m[0] * m[0] + m[1] * m[1] + m[2] * m[2]);
  return FittedPlane{ { -m[0] * distance, -m[1] * distance, -m[2] * distance },
                      distance,
                      std::sqrt(std::max(moments.MeanSquareFrom(fit), 0.0)) * distance / fit.w };
}
} // namespace cudaseg
