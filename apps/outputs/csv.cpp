// SPDX-License-Identifier: Apache-2.0

#include "outputs/csv.h"

#include "common/parallel.h"

#include <algorithm>
#include <vector>

namespace cudaseg::app
{
namespace
{
/** The text as one field, in quotes. An apostrophe keeps a spreadsheet from taking it for a formula. */
std::string
CsvField(std::string_view text)
{
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : text)
  {
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}
} // namespace

void
WriteRows(const Table & table, FileWriter & writer, std::uint64_t memoryBytes, const RowPrinter & print)
{
  constexpr std::uint64_t BlockBytes = 200 << 10;
  constexpr std::uint64_t CellBytes = 32; // The filter's record of it, the cell, and its text.
  std::uint64_t           rowBytes = 0;
  for (const Table::Column & column : table.columns)
  {
    rowBytes += column.width * CellBytes;
  }
  const std::uint64_t      blockRows = 1 + BlockBytes / rowBytes;
  std::vector<std::string> blocks(
    std::clamp<std::uint64_t>(memoryBytes / (blockRows * rowBytes), 1, std::uint64_t{ 16 } * ThreadCount()));
  for (std::uint64_t first = 0; first < table.rows; first += blocks.size() * blockRows)
  {
    const std::uint64_t count = std::min<std::uint64_t>(blocks.size() * blockRows, table.rows - first);
    const Table::Batch  batch = table.read(first, count);
    ParallelFor(blocks.size(), [&](std::size_t block) {
      // Appending to a local keeps threads off each other's cache lines.
      std::string text = std::move(blocks[block]);
      text.clear();
      for (std::uint64_t i = block * blockRows; i < std::min((block + 1) * blockRows, count); ++i)
      {
        print(text, batch, i);
      }
      blocks[block] = std::move(text);
    });
    for (const std::string & text : blocks)
    {
      writer.Write(text);
    }
  }
}

void
WriteCsv(const Table & table, const OutputFile & file, std::uint64_t memoryBytes, const GivenLabels & given)
{
  std::vector<std::size_t> columns;
  std::string              header;
  for (std::size_t column = 0; column < table.columns.size(); ++column)
  {
    if (table.columns[column].width == 1)
    {
      columns.push_back(column);
      header += (header.empty() ? "" : ",") + table.columns[column].name;
    }
  }
  FileWriter writer(file);
  writer.Write(header + (given.empty() ? "\n" : ",name\n"));
  WriteRows(table, writer, memoryBytes, [&](std::string & text, const Table::Batch & batch, std::size_t row) {
    for (const std::size_t column : columns)
    {
      const Table::Cell cell = batch[column][row];
      if (const auto & texts = table.columns[column].texts; texts && cell.whole > 0)
      {
        text += CsvField(texts->at(cell.whole));
      }
      else
      {
        table.AppendCell(text, column, cell);
      }
      text += ',';
    }
    if (!given.empty())
    {
      const auto own = given.find(batch.front()[row].whole);
      text += (own != given.end() ? CsvField(own->second.name) : "") + ',';
    }
    text.back() = '\n';
  });
  writer.Close();
}
} // namespace cudaseg::app
