// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "common/output_files.h"
#include "job/job_options.h"
#include "streaming/input.h"

#include "cudaseg/measure/measurer.h"

namespace cudaseg::app
{
/** The files that `cudaseg measure` reads: the labels, and images on their grid. Each is decoded on a thread of its
 * own, which also applies the input rules. */
class MeasuredInputs
{
public:
  /** Opens the labels, which are the input of `options`, and the images, and gives them to the measurer. */
  MeasuredInputs(const JobOptions &                         options,
                 const std::vector<std::filesystem::path> & images,
                 const OutputFiles &                        outputs,
                 Measurer &                                 measurer,
                 Notes &                                    notes);

  /** The labels, and then the images. */
  std::deque<Input> &
  All()
  {
    return m_Inputs;
  }

  /** That of the file which says best where the labels lie. */
  const Geometry &
  Grid() const
  {
    return m_Grid;
  }

private:
  Geometry          m_Grid;
  double            m_WaitedSeconds = 0;
  std::deque<Input> m_Inputs;
};
} // namespace cudaseg::app
