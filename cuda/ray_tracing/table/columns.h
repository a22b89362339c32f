// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/tracker.h"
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

  /** The table shares the rows, so none may be added after this. */
  Table
  MakeTable(const Placement & placement) const;

private:
  struct Row : RegionRow
  {
    uint64_t            frame;
    uint64_t            age;
    std::vector<double> means;
    double              meanDepth;
    FittedPlane         plane;
    RegionExtent        extent;
  };

  std::shared_ptr<std::vector<Row>> m_Rows = std::make_shared<std::vector<Row>>();
  int                               m_Bands = 0;
  bool                              m_HasDepth = false;
  bool                              m_IsTracked = false;
};
} // namespace cudaseg::ray_tracing
