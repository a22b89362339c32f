// SPDX-License-Identifier: Apache-2.0
#include "tuning/disparity.h"

#include <algorithm>

namespace cudaseg::app
{

void
DisparityMeter::Add(const Image & labels, const Image & references)
{
  const auto * const label = labels.Data<std::uint32_t>();
  const auto * const reference = references.Data<std::uint32_t>();
  for (std::size_t first = 0, end = 0, count = labels.SampleCount(); first < count; first = end)
  {
    while (end < count && label[end] == label[first] && reference[end] == reference[first])
    {
      ++end;
    }
    m_Areas[label[first]] += end - first;
    if (reference[first] != 0 && label[first] != 0)
    {
      m_Overlaps[reference[first]][label[first]] += end - first;
    }
  }
}

std::vector<std::uint64_t>
DisparityMeter::KeepReferences(std::uint64_t leastArea)
{
  std::vector<std::uint64_t> areas;
  for (auto reference = m_Overlaps.begin(); reference != m_Overlaps.end();)
  {
    std::uint64_t area = 0;
    for (const auto & [label, overlap] : reference->second)
    {
      area += overlap;
    }
    if (area >= leastArea)
    {
      areas.push_back(area);
    }
    reference = area >= leastArea ? std::next(reference) : m_Overlaps.erase(reference);
  }
  std::sort(areas.begin(), areas.end());
  return areas;
}

Disparity
DisparityMeter::Result() const
{
  Disparity sum;
  for (const auto & [reference, overlaps] : m_Overlaps)
  {
    double area = 0;
    double most = 0;
    double excess = 0;
    for (const auto & [label, overlap] : overlaps)
    {
      area += overlap;
      if (overlap > most)
      {
        most = overlap;
        excess = m_Areas[label] - overlap;
      }
    }
    sum.missed += (area - most) / area;
    sum.excess += excess / area;
  }
  const auto count = static_cast<double>(m_Overlaps.size());
  return { sum.missed / count, sum.excess / count };
}

} // namespace cudaseg::app
