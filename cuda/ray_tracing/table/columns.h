// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/tracker.h"
#include "cudaseg/runtime/scratch_file.h"
#include "segmenter/table_builder.h"

namespace cudaseg::ray_tracing
{
/** The rows of ray tracing's table, for one frame or for all those of a video. */
class TableRows
{
public:
  void
  Add(const RegionTable & regions);

  /** Adds the last frame of a tracker, which lies in this slice of the image. */
  void
  Add(const Tracker & tracker, int64_t slice);

  /** Moves the rows that are in memory to a scratch file, if they take more than `bytes` or soon might. */
  void
  KeepWithin(uint64_t bytes, const std::string & scratchDirectory);

  /** The table shares the rows, so none may be added after this. */
  Table
  MakeTable(const Placement & placement) const;

private:
  /** What every row has. In memory and in the file, it is followed by the mean of each band. */
  struct Record : RegionRow
  {
    uint64_t     frame;
    uint64_t     age;
    double       meanDepth;
    FittedPlane  plane;
    RegionExtent extent;
  };

  struct Row : Record
  {
    std::vector<double> means;
  };

  static Record
  RecordOf(const RegionTable & regions, uint64_t label);

  void
  Append(const Record & record, const RegionTable & regions);

  std::vector<Row>
  Load(uint64_t first, uint64_t count) const;

  size_t
  RowBytes() const
  {
    return sizeof(Record) + m_Bands * sizeof(double);
  }

  std::shared_ptr<ScratchFile>       m_File; ///< The first rows, if there were too many.
  uint64_t                           m_BytesInFile = 0;
  std::shared_ptr<std::vector<char>> m_Held = std::make_shared<std::vector<char>>(); ///< The rows after those.
  uint64_t                           m_Rows = 0;
  int                                m_Bands = 0;
  bool                               m_HasDepth = false;
  bool                               m_IsTracked = false;
};
} // namespace cudaseg::ray_tracing
