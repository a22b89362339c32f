// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/ray_tracing/region_table.h"

#include "measure/columns/tables.h"
#include "ray_tracing/merging/plane_fit.h"

#include <algorithm>
#include <cmath>

namespace cudaseg
{
namespace
{
constexpr int DepthSums = 1 + ray_tracing::PlaneMoments::Sums;

/** The values, or else the edges of a frame that has nothing else. */
LabelSums::Contents
ContentsOf(const RayFrame & frame)
{
  if (frame.values)
  {
    return { { { frame.values->Type(), static_cast<unsigned>(frame.bands) } } };
  }
  return frame.depth ? LabelSums::Contents{} : LabelSums::Contents{ { { frame.edges->Type(), 1 } } };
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
  const LabelSums::Contents contents = ContentsOf(frame);
  const unsigned            bands = contents.images.empty() ? 0 : contents.images[0].bands;
  return LabelSums::BytesForLabel(contents) + sizeof(Record) + sizeof(double) * (bands + (frame.depth ? DepthSums : 0));
}

void
RegionTable::Measure(Context &        context,
                     const RayFrame & frame,
                     const Shape &    shape,
                     const Camera &   camera,
                     ConstPixels      labels,
                     uint64_t         count)
{
  const LabelSums::Contents contents = ContentsOf(frame);
  // Each thread has a record for the regions in its own rows only. This much room just rules out a scratch file.
  LabelSums sums(shape, contents, (count + 1024) * context.Threads() * LabelSums::BytesForLabel(contents), "");
  sums.Records().Expect(count);
  measure::PixelsToSum pixels{ WholeOf(shape), labels, {} };
  if (!contents.images.empty())
  {
    pixels.images.push_back({ frame.values ? *frame.values : *frame.edges });
  }
  sums.Add(context, pixels);

  m_Bands = static_cast<int>(sums.Bands());
  m_HasDepth = frame.depth.has_value();
  m_Camera = camera;
  m_Records.resize(count);
  m_Means.resize(count * m_Bands);
  for (uint64_t index = 0; index < count; ++index)
  {
    const uint64_t *   record = sums.RecordOf(index + 1, index);
    measure::PlacedRow row{};
    measure::Describe(index + 1, measure::PartOf<measure::PositionSums>(record), row);
    m_Records[index] = { row.pixels, row.box };
    for (int band = 0; band < m_Bands; ++band)
    {
      m_Means[index * m_Bands + band] = sums.MeanOf(record, band);
    }
  }
  if (frame.depth)
  {
    SumDepth(context, *frame.depth, shape, labels);
  }
}

void
RegionTable::SumDepth(Context & context, ConstPixels depths, const Shape & shape, ConstPixels labels)
{
  constexpr int64_t ChunkPixels = 1 << 16;
  m_DepthSums.assign(Count() * DepthSums, 0);
  for (int64_t first = 0; first < shape.Count(); first += ChunkPixels)
  {
    context.Tick(1);
    const int64_t pixels = std::min(ChunkPixels, shape.Count() - first);
    Load<LabelTypes>(context, labels + first, pixels, m_Chunk.bytes, m_Chunk.labels);
    Load<PixelTypes>(context, depths + first, pixels, m_Chunk.bytes, m_Chunk.depths);
    for (int64_t i = 0; i < pixels;)
    {
      const Voxel  at = VoxelAt(shape, first + i);
      const double y = static_cast<double>(at.y + at.z) - m_Camera.cy; // The rows lie along one of the two.
      for (int64_t column = at.x; column < shape.nx && i < pixels; ++column, ++i)
      {
        if (const double label = m_Chunk.labels[i]; label > 0 && label <= static_cast<double>(Count()))
        {
          double *     sum = m_DepthSums.data() + (static_cast<size_t>(label) - 1) * DepthSums;
          const double depth = m_Chunk.depths[i] / m_Camera.unitsPerMetre;
          const double x = static_cast<double>(column) - m_Camera.cx;
          const double w = 1 / depth;
          for (const double term : { depth, x, y, w, x * x, x * y, y * y, x * w, y * w, w * w })
          {
            *sum++ += term;
          }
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
  return m_DepthSums.data() + (label - 1) * DepthSums;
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
  RecordOf(label);
  if (band < 0 || band >= m_Bands)
  {
    throw Error(ErrorKind::InvalidInput, "the table has no band " + std::to_string(band) + "; count them from 0");
  }
  return m_Means[(label - 1) * m_Bands + band];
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
