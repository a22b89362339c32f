// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/cells/cells.h"
#include "cudaseg/segmenter/table.h"
#include "segmenter/input/input_reader.h"

namespace cudaseg::nuclei
{
/** What MeasureChannels works on. */
struct Measuring
{
  const NucleusSource &    source; ///< The one that was searched. It must read for the same context.
  const InputReader &      channels;
  const Store &            store;
  std::optional<Expansion> expansion;
  std::array<double, 2>    pixelSize;
  std::string              scratchDirectory;
  std::function<void()>    tick; ///< It is called for each piece, and may throw to cancel.
};

/** The columns with each channel's mean in every nucleus and, with an expansion, the size and the means of its cell.
 * The context must be on the host. The image is read in fixed pieces, so no budget changes a sum, and a piece without
 * labels is not read. */
Table
MeasureChannels(Context & host, const Measuring & measuring);

/** The memory that it takes and keeps, beside painting cells and reading the image. */
uint64_t
MeasuringBytes(const Box & image, unsigned channels);
} // namespace cudaseg::nuclei
