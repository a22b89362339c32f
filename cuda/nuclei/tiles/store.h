// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/grid.h"
#include "nuclei/tiles/record.h"
#include "cudaseg/runtime/scratch_file.h"

#include <map>
#include <optional>
#include <vector>

/** The Store holds the result of a search: the finished records, from which Nuclei reads and paints. */
namespace cudaseg::nuclei
{
/** An image's records, in order. Past a few megabytes they go to a scratch file. */
class Store
{
public:
  static constexpr size_t MostInMemory = 1 << 16;

  /** The radii are the bounds that the search has, in working pixels. */
  Store(const Grid & grid, std::string scratchDirectory, std::array<float, 2> radii = {});

  void
  Append(const Record & record);

  const Grid &
  GetGrid() const
  {
    return m_Grid;
  }

  const std::array<float, 2> &
  Radii() const
  {
    return m_Radii;
  }

  uint64_t
  Count() const
  {
    return m_Filed + m_Tail.size();
  }

  std::vector<Record>
  Read(uint64_t first, uint64_t count) const;

  /** Returns a range of records that includes all that reach into the image's rows `top` .. `bottom` - 1. */
  std::pair<uint64_t, uint64_t>
  Around(int64_t top, int64_t bottom) const;

  /** How many of the records that are not cut have each area. */
  const std::map<uint32_t, uint64_t> &
  Areas() const
  {
    return m_Areas;
  }

private:
  Grid                         m_Grid;
  std::array<float, 2>         m_Radii;
  std::string                  m_ScratchDirectory;
  std::optional<ScratchFile>   m_File;
  uint64_t                     m_Filed = 0;
  std::vector<Record>          m_Tail;
  std::vector<uint64_t>        m_RowStarts; ///< The first record in or below each row of the working grid.
  std::map<uint32_t, uint64_t> m_Areas;
};
} // namespace cudaseg::nuclei
