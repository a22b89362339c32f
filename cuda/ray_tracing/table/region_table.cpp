// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/ray_tracing/region_table.h"

#include "measure/columns/tables.h"
#include "ray_tracing/table/surfaces.h"
#include "runtime/message.h"

#include <algorithm>

namespace cudaseg
{
namespace
{
/** The values, or else the edges of a frame that has nothing else. */
std::optional<ConstPixels>
AveragedImageOf(const RayFrame & frame)
{
  return frame.values || frame.depth || frame.points ? frame.values : frame.edges;
}

LabelSums::Contents
ContentsOf(const RayFrame & frame)
{
  const std::optional<ConstPixels> image = AveragedImageOf(frame);
  const unsigned                   bands = frame.values ? frame.bands : 1;
  return image ? LabelSums::Contents{ { { image->Type(), bands } } } : LabelSums::Contents{};
}
} // namespace

uint64_t
RegionTable::BytesPerRegion(const RayFrame & frame)
{
  const LabelSums::Contents contents = ContentsOf(frame);
  const unsigned            bands = contents.images.empty() ? 0 : contents.images[0].bands;
  return LabelSums::BytesForLabel(contents) + sizeof(Record) + sizeof(double) * bands +
         (frame.depth || frame.points ? ray_tracing::BytesPerSurface() : 0);
}

void
RegionTable::Measure(Context &                         context,
                     const RayFrame &                  frame,
                     const Shape &                     shape,
                     const Camera &                    camera,
                     ConstPixels                       labels,
                     uint64_t                          count,
                     const std::optional<Projection> & projection)
{
  const LabelSums::Contents contents = ContentsOf(frame);
  // Each thread has a record for the regions in its own rows only. This much room just rules out a scratch file.
  LabelSums sums(shape, contents, (count + 1024) * context.Threads() * LabelSums::BytesForLabel(contents), "");
  sums.Records().Expect(count);
  measure::PixelsToSum pixels{ WholeOf(shape), labels, {} };
  if (const std::optional<ConstPixels> image = AveragedImageOf(frame))
  {
    pixels.images.push_back({ *image });
  }
  sums.Add(context, pixels);

  m_Bands = static_cast<int>(sums.Bands());
  m_HasDepth = frame.depth || frame.points;
  m_Records.resize(count);
  m_Means.resize(count * m_Bands);
  for (uint64_t index = 0; index < count; ++index)
  {
    const uint64_t * record = sums.RecordOf(index + 1, index);
    RegionRow        row{};
    measure::Describe(index + 1, measure::PartOf<measure::PositionSums>(record), row);
    m_Records[index] = { index + 1, index, row.pixels, row.box };
    for (int band = 0; band < m_Bands; ++band)
    {
      m_Means[index * m_Bands + band] = sums.MeanOf(record, band);
    }
  }
  if (m_HasDepth)
  {
    Require(!frame.points || projection, "measuring points needs their projection");
    m_Surfaces = ray_tracing::MeasureSurfaces(
      context, frame, shape, camera, frame.points && projection ? *projection : Projection::Of(camera), labels, count);
  }
}

void
RegionTable::Relabel(const std::vector<uint64_t> & labels)
{
  Require(labels.size() == Count(), "there must be a label for each region of the table");
  for (size_t row = 0; row < labels.size(); ++row)
  {
    m_Records[row].label = labels[row];
  }
  std::sort(m_Records.begin(), m_Records.end(), [](const Record & a, const Record & b) { return a.label < b.label; });
}

const RegionTable::Record &
RegionTable::RecordOf(uint64_t label) const
{
  const auto found = std::partition_point(
    m_Records.begin(), m_Records.end(), [label](const Record & record) { return record.label < label; });
  Require(found != m_Records.end() && found->label == label,
          "the table has no region ",
          label,
          " among its ",
          Count(),
          "; it is filled only if measuring is on");
  return *found;
}

const ray_tracing::Surface &
RegionTable::SurfaceOf(uint64_t label) const
{
  const uint64_t index = RecordOf(label).index;
  Require(m_HasDepth, "the frame had no depth");
  return m_Surfaces[index];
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
  const uint64_t index = RecordOf(label).index;
  if (band < 0 || band >= m_Bands)
  {
    throw Error(ErrorKind::InvalidInput, "the table has no band " + std::to_string(band) + "; count them from 0");
  }
  return m_Means[index * m_Bands + band];
}

double
RegionTable::MeanDepth(uint64_t label) const
{
  return SurfaceOf(label).meanDepth;
}

std::optional<FittedPlane>
RegionTable::Plane(uint64_t label) const
{
  return SurfaceOf(label).plane;
}

RegionExtent
RegionTable::Extent(uint64_t label) const
{
  return SurfaceOf(label).extent;
}
} // namespace cudaseg
