// SPDX-License-Identifier: Apache-2.0

#include "nuclei/tiles/store.h"

namespace cudaseg::nuclei
{
Store::Store(const Grid & grid, std::string scratchDirectory, std::array<float, 2> radii)
  : m_Grid(grid)
  , m_Radii(radii)
  , m_ScratchDirectory(std::move(scratchDirectory))
{}

void
Store::Append(const Record & record)
{
  if (m_Tail.size() == MostInMemory)
  {
    if (!m_File)
    {
      m_File.emplace(m_ScratchDirectory);
    }
    m_File->Write(m_Filed * sizeof(Record), m_Tail.data(), m_Tail.size() * sizeof(Record));
    m_Filed += m_Tail.size();
    m_Tail.clear();
  }
  m_RowStarts.resize(record.y / Steps + 1, Count());
  m_Tail.push_back(record);
  if (record.isCut == 0)
  {
    ++m_Areas[record.area];
  }
}

std::vector<Record>
Store::Read(uint64_t first, uint64_t count) const
{
  std::vector<Record> records(count);
  const uint64_t      filed = std::min(count, m_Filed - std::min(first, m_Filed));
  if (m_File && filed > 0)
  {
    m_File->Read(first * sizeof(Record), records.data(), filed * sizeof(Record));
  }
  if (count > filed)
  {
    std::copy_n(&m_Tail[first + filed - m_Filed], count - filed, &records[filed]);
  }
  return records;
}

std::pair<uint64_t, uint64_t>
Store::Around(int64_t top, int64_t bottom) const
{
  const auto startOf = [&](int64_t row, int64_t margin) {
    const auto working = static_cast<size_t>(std::max<int64_t>(row * Axis::One / m_Grid.y.step + margin, 0));
    return working < m_RowStarts.size() ? m_RowStarts[working] : Count();
  };
  return { startOf(top, -Reach), startOf(bottom, Reach + 1) };
}
} // namespace cudaseg::nuclei
