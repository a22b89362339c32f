// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/segmenter/table.h"

#include "cudaseg/segmenter/image_source.h"
#include "runtime/message.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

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

bool
Table::Has(const std::string & name) const
{
  return std::any_of(columns.begin(), columns.end(), [&](const Column & column) { return column.name == name; });
}

Table
Table::WithColumnsOf(const Table & other) const
{
  Require(rows == other.rows, "tables with different numbers of rows cannot be joined");
  Table joined = *this;
  joined.columns.insert(joined.columns.end(), other.columns.begin(), other.columns.end());
  joined.read = [left = read, right = other.read](uint64_t first, uint64_t count) {
    Batch batch = left(first, count);
    for (std::vector<Cell> & column : right(first, count))
    {
      batch.push_back(std::move(column));
    }
    return batch;
  };
  return joined;
}

Table
Table::WithIds(const std::string & name, const std::shared_ptr<const LabelIds> & ids) const
{
  Table    named = *this;
  Column & column = named.columns[IndexOf(name)];
  if (ids && !ids->texts.empty())
  {
    column.type = Column::Type::Text;
    column.texts = { ids, &ids->texts };
  }
  else if (ids && !ids->numbers.empty())
  {
    const bool areWhole = std::all_of(ids->numbers.begin(), ids->numbers.end(), [](const auto & entry) {
      return entry.second >= 0 && entry.second < 0x1p63 && entry.second == std::floor(entry.second);
    });
    column.type = areWhole ? Column::Type::Whole : Column::Type::Real;
    named.read = [read = read, index = IndexOf(name), ids, areWhole](uint64_t first, uint64_t count) {
      Batch batch = read(first, count);
      for (Cell & cell : batch[index])
      {
        const auto   found = ids->numbers.find(cell.whole);
        const double id = found != ids->numbers.end() ? found->second : static_cast<double>(cell.whole);
        if (areWhole)
        {
          cell.whole = static_cast<uint64_t>(id);
        }
        else
        {
          cell.real = id;
        }
      }
      return batch;
    };
  }
  return named;
}

void
Table::AppendCell(std::string & text, size_t column, Cell cell) const
{
  std::array<char, 32> digits;
  const auto           append = [&](auto... arguments) {
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), arguments...).ptr);
  };
  if (columns[column].type == Column::Type::Text)
  {
    text += columns[column].texts->at(cell.whole);
    return;
  }
  if (columns[column].type != Column::Type::Real)
  {
    append(cell.whole);
    return;
  }
  const double value = cell.real + 0.0; // That turns -0 into 0.
  if (std::isnan(value))
  {
    return;
  }
  constexpr double Large = 1e5; // From here on, six digits would bring an exponent.
  if (!isSinglePrecision)
  {
    append(value);
  }
  else if (std::abs(value) < Large)
  {
    append(value, std::chars_format::general, 6);
  }
  else
  {
    append(std::round(value * 100) / 100, std::chars_format::general, 12);
  }
}
} // namespace cudaseg
