// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "streaming/input.h"

#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg::app
{
/** What a job asks of the memory budget. */
struct MemoryRequest
{
  double fixedBytes = 0;       /**< What the outputs hold, whatever the budget. */
  double resultVoxelBytes = 0; /**< What they hold for each voxel of a slab of labels, beside the labels. */

  // The job sets the rest.
  MemoryNeeds               filter{};       /**< It includes the slabs of the inputs that the filter reads. */
  std::uint64_t             foundBytes = 0; /**< What the filter turned out to need once it ran. */
  const std::deque<Input> * inputs = nullptr;
  std::size_t               labelBytes = 4;
};

/** A budget, divided. */
struct Shares
{
  double        decoder = 0; /**< The allowance of each input. */
  std::uint64_t filter = 0;
  std::size_t   outputLayers = 0; /**< How many layers of labels are fetched at a time. */
  std::uint64_t encoder = 0;
};

/** Nothing if the budget is too small. */
std::optional<Shares>
DivideBudget(std::uint64_t budget, const MemoryRequest & request);

/** A whole number of MiB above `budget` that is enough for a usual image, as any larger one is, and not much more. */
std::uint64_t
SufficientBudget(std::uint64_t budget, MemoryRequest request);

/** Has the allocator return freed blocks that are large beside the budget, which it would otherwise keep for each
 * thread. */
void
LimitRetainedMemory(std::uint64_t budget);
} // namespace cudaseg::app
