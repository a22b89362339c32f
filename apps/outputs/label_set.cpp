// SPDX-License-Identifier: Apache-2.0
#include "outputs/label_set.h"

namespace cudaseg::app
{

void
LabelCollector::SortUnique()
{
  std::sort(m_Values.begin(), m_Values.end());
  m_Values.erase(std::unique(m_Values.begin(), m_Values.end()), m_Values.end());
}

bool
LabelCollector::Add(const Image & labels, std::uint64_t memoryBytes)
{
  const auto add = [&](std::uint64_t value) {
    if (m_Values.size() == m_Values.capacity())
    {
      SortUnique();
      // While the list grows, the old one and the new one are both held.
      if (3 * m_Values.size() * sizeof value > memoryBytes)
      {
        return false;
      }
      m_Values.reserve(std::max<std::size_t>(2 * m_Values.size(), 1024));
    }
    m_Values.push_back(value);
    return true;
  };
  return VisitLabelType(labels.type, [&](auto last) {
    const auto * const values = labels.Data<decltype(last)>();
    return std::all_of(values, values + labels.SampleCount(), [&](auto value) {
      return value == last || value == 0 || add(last = value);
    });
  });
}

LabelSet
LabelCollector::Take()
{
  SortUnique();
  const std::size_t count = m_Values.size();
  return { count, std::move(m_Values) };
}

} // namespace cudaseg::app
