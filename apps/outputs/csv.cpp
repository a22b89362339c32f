// SPDX-License-Identifier: Apache-2.0
#include "outputs/csv.h"

#include "common/parallel.h"
#include "io/file_writer.h"

#include <algorithm>

namespace cudaseg::app
{

void
WriteCsv(const CsvTable & table, const OutputFile & file, std::uint64_t memoryBytes)
{
  FileWriter writer(file);
  writer.Write(table.header + '\n');

  constexpr std::uint64_t  FieldBytes = 25;
  constexpr std::uint64_t  BlockFields = 1 << 13;
  const std::uint64_t      columns = 1 + std::count(table.header.begin(), table.header.end(), ',');
  const std::uint64_t      blockRows = 1 + BlockFields / columns;
  std::vector<std::string> blocks(std::clamp<std::uint64_t>(
    memoryBytes / (blockRows * columns * FieldBytes), 1, std::uint64_t{ 16 } * ThreadCount()));
  for (std::uint64_t first = 0; first < table.rows; first += blocks.size() * blockRows)
  {
    const std::uint64_t count = std::min<std::uint64_t>(blocks.size() * blockRows, table.rows - first);
    if (table.prepare)
    {
      table.prepare(first, count);
    }
    ParallelFor(blocks.size(), [&](std::size_t block) {
      // Appending to a local keeps threads off each other's cache lines.
      std::string text = std::move(blocks[block]);
      text.clear();
      for (std::uint64_t i = block * blockRows; i < std::min((block + 1) * blockRows, count); ++i)
      {
        table.print(text, first + i);
      }
      blocks[block] = std::move(text);
    });
    for (const std::string & text : blocks)
    {
      writer.Write(text);
    }
  }
  writer.Close();
}

} // namespace cudaseg::app
