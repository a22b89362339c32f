// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/segmenter/table.h"

#include "runtime/message.h"

#include <algorithm>

namespace cudaseg
{
size_t
Table::IndexOf(const std::string & name) const
{
  const auto found = std::find_if(columns.begin(), columns.end(), [&](const Column & c) { return c.name == name; });
  Require(found != columns.end(), "the table has no column '", name, "'");
  return found - columns.begin();
}

std::vector<double>
Table::Values(const std::string & name) const
{
  constexpr uint64_t  BatchRows = 4096;
  const size_t        index = IndexOf(name);
  std::vector<double> values;
  for (uint64_t first = 0; first < rows; first += BatchRows)
  {
    const Batch batch = read(first, std::min(BatchRows, rows - first));
    for (const Cell cell : batch[index])
    {
      values.push_back(columns[index].type == Column::Type::Real ? cell.real : static_cast<double>(cell.whole));
    }
  }
  return values;
}
} // namespace cudaseg
