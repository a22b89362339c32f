// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/region_growing/region_growing.h"

#include "primitives/label_range.h"
#include "region_growing/grower.h"

namespace cudaseg
{
using namespace region_growing;

namespace
{
const Segment &
Head(const double * record)
{
  return *reinterpret_cast<const Segment *>(record);
}
} // namespace

SegmentTable::SegmentTable(uint64_t count, const Shape & shape, int64_t bands, std::vector<double> records)
  : m_Count(count)
  , m_Shape(shape)
  , m_Bands(bands)
  , m_Records(std::move(records))
{}

const double *
SegmentTable::Record(uint64_t label, int64_t band) const
{
  if (label < 1 || label > m_Count || band < 0 || band >= m_Bands)
  {
    throw Error(ErrorKind::InvalidInput,
                "the table has no segment " + std::to_string(label) + " with a band " + std::to_string(band));
  }
  if (m_Records.empty())
  {
    throw Error(ErrorKind::InvalidInput, "the segments were not measured; ask for that before the run");
  }
  return m_Records.data() + (label - 1) * (m_Records.size() / m_Count);
}

uint64_t
SegmentTable::Area(uint64_t label) const
{
  return Head(Record(label)).area;
}

uint64_t
SegmentTable::Perimeter(uint64_t label) const
{
  return Head(Record(label)).perimeter;
}

std::array<Voxel, 2>
SegmentTable::Box(uint64_t label) const
{
  const Segment & segment = Head(Record(label));
  const auto      corner = [&](const uint32_t * at) {
    return VoxelAt(m_Shape, IndexOf(Squeezed(m_Shape), { at[0], at[1], at[2] }));
  };
  return { corner(segment.low), corner(segment.high) };
}

double
SegmentTable::Mean(uint64_t label, int64_t band) const
{
  return Head(Record(label, band)).Sums()[band];
}

double
SegmentTable::Deviation(uint64_t label, int64_t band) const
{
  const Segment & segment = Head(Record(label, band));
  return std::sqrt(segment.Sums()[m_Bands + band] / segment.area);
}

void
Grower::Run(Context & context, const std::vector<Step> & steps, const std::function<void(int64_t)> & scaleDone)
{
  // The work falls with the number of segments. The final number is unknown, so progress is a rough guess.
  const double  begin = context.PhaseEnd();
  const int64_t nodes = Nodes();
  int64_t       merged = 0;
  for (const Step & step : steps)
  {
    Begin(step.phase);
    for (int64_t fewer = 1; fewer > 0; merged += fewer)
    {
      const double done = static_cast<double>(merged) / static_cast<double>(std::max<int64_t>(nodes, 1));
      context.BeginPhase(begin + (0.95 - begin) * done * done);
      fewer = Advance();
    }
    if (step.endsScale)
    {
      scaleDone(CountSegments());
    }
  }
}

std::vector<double>
Grower::Records(int64_t segments, int64_t recordDoubles)
{
  std::vector<double> records;
  records.reserve(segments * recordDoubles);
  Extract(0, Nodes(), /* withEdges */ false, [&](const Piece & piece) {
    records.insert(records.end(), piece.records.begin(), piece.records.end());
  });
  return records;
}

std::vector<SegmentTable>
GrowRegions(Context &                   context,
            const GrowingInput &        input,
            const Shape &               shape,
            const GrowingOptions &      options,
            const std::vector<Pixels> & labels)
{
  CheckGrowing(options, shape, input.bands);
  if (labels.size() != options.scales.size())
  {
    throw Error(ErrorKind::InvalidInput, "there must be one label image for each scale");
  }
  if (shape.Count() == 0)
  {
    return std::vector<SegmentTable>(labels.size());
  }
  const auto grower = Grower::For(context, options, Squeezed(shape), input.bands);
  context.BeginPhase(0.05);
  grower->Start(input, 0, Squeezed(shape).nz);
  std::vector<SegmentTable> tables;
  grower->Run(context, StepsFor(options, input.segments != nullptr), [&](int64_t count) {
    const Pixels output = labels[tables.size()];
    RequireLabelsFit(count, output.Type(), "segments");
    grower->Label(output);
    const int64_t stride = ModelFor(options, shape, input.bands).RecordDoubles();
    tables.emplace_back(
      count, shape, input.bands, options.measure ? grower->Records(count, stride) : std::vector<double>());
  });
  return tables;
}
} // namespace cudaseg
