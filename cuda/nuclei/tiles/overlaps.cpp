// SPDX-License-Identifier: Apache-2.0

#include "nuclei/tiles/overlaps.h"

#include "nuclei/painting/nucleus_polygon.h"

#include <numeric>

namespace cudaseg::nuclei
{
namespace
{
/** No corner is further from the centre, in steps. */
int32_t
ReachOf(const Record & record)
{
  const int32_t major = record.mean + static_cast<int32_t>(record.GetEllipse().Excess()) + 1;
  return major * *std::max_element(record.outline, record.outline + Directions) / Record::OnEllipse + 1;
}

/** Tells how far out places are in a record's outline, from 0 at the centre to 1 on it. */
class Gauge
{
public:
  explicit Gauge(const Record & record)
    : m_Ellipse(record.GetEllipse())
  {
    std::copy_n(record.outline, Directions, m_Polygon.outline);
  }

  /** The place is at an offset from another record's centre. */
  float
  At(const Record & other, Offset offset) const
  {
    const Ellipse & e = m_Ellipse;
    const Offset    point{ static_cast<float>(other.x - e.x) + offset.x, static_cast<float>(other.y - e.y) + offset.y };
    return m_Polygon.RelativeRadius(Transform({ 0, 0, e.mean, -e.stretch, -e.shear }, point)) /
           static_cast<float>(e.mean * e.mean - e.stretch * e.stretch - e.shear * e.shear);
  }

private:
  Ellipse        m_Ellipse;
  NucleusPolygon m_Polygon{};
};

/** Finds the records whose outlines may meet another's. The records are in order. */
class Neighbours
{
public:
  explicit Neighbours(const std::vector<Record> & records)
    : m_Records(records)
  {
    std::transform(records.begin(), records.end(), std::back_inserter(m_Reaches), ReachOf);
    m_Furthest = records.empty() ? 0 : *std::max_element(m_Reaches.begin(), m_Reaches.end());
  }

  std::vector<size_t>
  Of(const Record & record) const
  {
    const int32_t       reach = ReachOf(record);
    const auto          isAbove = [&](const Record & r) { return r.y < record.y - reach - m_Furthest; };
    std::vector<size_t> found;
    for (size_t i = std::partition_point(m_Records.begin(), m_Records.end(), isAbove) - m_Records.begin();
         i < m_Records.size() && m_Records[i].y <= record.y + reach + m_Furthest;
         ++i)
    {
      if (std::max(std::abs(m_Records[i].x - record.x), std::abs(m_Records[i].y - record.y)) < reach + m_Reaches[i])
      {
        found.push_back(i);
      }
    }
    return found;
  }

private:
  const std::vector<Record> & m_Records;
  std::vector<int32_t>        m_Reaches;
  int32_t                     m_Furthest;
};

void
KeepMarked(std::vector<Record> & records, const std::vector<bool> & isKept)
{
  size_t count = 0;
  for (size_t i = 0; i < records.size(); ++i)
  {
    records[count] = records[i];
    count += isKept[i] ? 1 : 0;
  }
  records.resize(count);
}
} // namespace

float
AreaOf(const Record & record)
{
  int squares = 0;
  for (const uint8_t scale : record.outline)
  {
    squares += scale * scale;
  }
  return 3.1416F * static_cast<float>(squares) / (Directions * Record::OnEllipse * Record::OnEllipse) *
         static_cast<float>(record.mean * record.mean - record.stretch * record.stretch - record.shear * record.shear);
}

float
CoveredShare(const Record & record, const Record & cover)
{
  constexpr int Rings = 6; // Of equal area.
  const Gauge   gauge(cover);
  float         covered = 0;
  float         all = 0;
  for (int k = 0; k < Directions; ++k)
  {
    const Offset corner = record.Corner(k);
    const auto   weight = static_cast<float>(record.outline[k] * record.outline[k]);
    for (int ring = 0; ring < Rings; ++ring)
    {
      const float depth = std::sqrt((static_cast<float>(ring) + (k % 2 != 0 ? 0.25F : 0.75F)) / Rings);
      covered += gauge.At(record, { depth * corner.x, depth * corner.y }) < 1 ? weight : 0;
      all += weight;
    }
  }
  return covered / all;
}

bool
OverlapTooMuch(const Record & one, const Record & other)
{
  const bool     isSmaller = AreaOf(one) < AreaOf(other);
  const Record & smaller = isSmaller ? one : other;
  const Record & larger = isSmaller ? other : one;
  return Gauge(larger).At(smaller, {}) < 1.3F && CoveredShare(smaller, larger) > 0.45F;
}

void
DropOverlapping(std::vector<Record> & records)
{
  std::vector<size_t> order(records.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return records[a].score > records[b].score; });
  const Neighbours  neighbours(records);
  std::vector<bool> isKept(records.size());
  for (const size_t i : order)
  {
    const std::vector<size_t> near = neighbours.Of(records[i]);
    isKept[i] = std::none_of(
      near.begin(), near.end(), [&](size_t j) { return isKept[j] && OverlapTooMuch(records[i], records[j]); });
  }
  KeepMarked(records, isKept);
}

void
MergeCoarser(std::vector<Record> & records, const std::vector<Record> & coarser)
{
  constexpr float     Handicap = 0.75F; // A finer scale has the better outlines, and tells touching nuclei apart.
  constexpr int       Colony = 4;
  const Neighbours    neighbours(records);
  std::vector<bool>   isKept(records.size(), true);
  std::vector<Record> added;
  for (const Record & record : coarser)
  {
    std::vector<size_t> inside;
    float               covered = 0;
    float               explained = 0;
    for (const size_t i : neighbours.Of(record))
    {
      const float share = CoveredShare(records[i], record);
      covered += share * AreaOf(records[i]) / AreaOf(record);
      explained += share * AreaOf(records[i]) / AreaOf(record) * records[i].score;
      inside.insert(inside.end(), share > 0.4F ? 1 : 0, i);
    }
    // A cell's body or a bubble is far dimmer than the nuclei in it. So is a nucleus than its chromatin, but by less.
    const bool holdsBrighter = std::any_of(inside.begin(), inside.end(), [&](size_t i) {
      return records[i].score > 0.4F && AreaOf(records[i]) > 0.01F * AreaOf(record) &&
             records[i].stain - record.other > (inside.size() <= 2 ? 2.2F : 4) * (record.stain - record.other);
    });
    if (Handicap * record.score > explained && !holdsBrighter && (inside.size() < Colony || covered < 0.3F))
    {
      added.push_back(record);
      std::for_each(inside.begin(), inside.end(), [&](size_t i) { isKept[i] = false; });
    }
  }
  KeepMarked(records, isKept);
  records.insert(records.end(), added.begin(), added.end());
  std::sort(records.begin(), records.end());
}
} // namespace cudaseg::nuclei
