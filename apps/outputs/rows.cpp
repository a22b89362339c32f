// SPDX-License-Identifier: Apache-2.0

#include "outputs/rows.h"

#include "common/parallel.h"

#include <algorithm>
#include <vector>

namespace cudaseg::app
{

void
WriteRows(const Rows & rows, FileWriter & writer, std::uint64_t memoryBytes)
{
  constexpr std::uint64_t  BlockBytes = 200 << 10;
  const std::uint64_t      blockRows = 1 + BlockBytes / rows.bytes;
  std::vector<std::string> blocks(
    std::clamp<std::uint64_t>(memoryBytes / (blockRows * rows.bytes), 1, std::uint64_t{ 16 } * ThreadCount()));
  for (std::uint64_t first = 0; first < rows.count; first += blocks.size() * blockRows)
  {
    const std::uint64_t count = std::min<std::uint64_t>(blocks.size() * blockRows, rows.count - first);
    if (rows.prepare)
    {
      rows.prepare(first, count);
    }
    ParallelFor(blocks.size(), [&](std::size_t block) {
      // Appending to a local keeps threads off each other's cache lines.
      std::string text = std::move(blocks[block]);
      text.clear();
      for (std::uint64_t i = block * blockRows; i < std::min((block + 1) * blockRows, count); ++i)
      {
        rows.print(text, first + i);
      }
      blocks[block] = std::move(text);
    });
    for (const std::string & text : blocks)
    {
      writer.Write(text);
    }
  }
}

} // namespace cudaseg::app
