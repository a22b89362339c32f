// SPDX-License-Identifier: Apache-2.0
#include "job/budget.h"

#include <algorithm>
#include <cmath>

#ifdef __GLIBC__
#  include <malloc.h>
#endif

namespace cudaseg::app
{
namespace
{
constexpr std::uint64_t MiB = 1 << 20;

} // namespace

std::optional<Shares>
DivideBudget(std::uint64_t budget, const MemoryRequest & request)
{
  const Geometry & geometry = request.inputs->front().Header().geometry;
  const auto       total = static_cast<double>(budget);
  Shares           shares;
  shares.decoder = total / 16 / static_cast<double>(request.inputs->size());
  shares.encoder = budget / 32;

  // A slab of labels is fetched, its copy is made, and the one before is being encoded, perhaps by way of another copy.
  const double layerBytes = static_cast<double>(geometry.LayerVoxels()) *
                            (request.resultVoxelBytes + 4 * static_cast<double>(request.labelBytes));
  const double layers = std::clamp(
    std::floor(std::min(total / 8, 64.0 * MiB) / layerBytes), 1.0, static_cast<double>(geometry.LayerCount()));
  shares.outputLayers = static_cast<std::size_t>(layers);

  const double slack = std::min(total / 8, 16.0 * MiB); // For small buffers, and for rounding up to huge pages.
  double       filter = total - slack - request.fixedBytes - layers * layerBytes - static_cast<double>(shares.encoder);
  for (const Input & input : *request.inputs)
  {
    filter -= input.DecodingBytes(shares.decoder);
  }
  if (filter < static_cast<double>(std::max({ request.filter.least, request.foundBytes, std::uint64_t{ 1 } })))
  {
    return std::nullopt;
  }
  shares.filter = static_cast<std::uint64_t>(filter);
  return shares;
}

std::uint64_t
SufficientBudget(std::uint64_t budget, MemoryRequest request)
{
  request.foundBytes = std::max(request.foundBytes, request.filter.least);
  std::uint64_t enough = budget / MiB + 1;
  // The filter's share drops a little where another share gains a whole slab, so the search goes on beyond that.
  for (std::uint64_t tried = enough; tried <= 2 * enough && tried < UINT64_MAX / MiB / 4;)
  {
    const bool fits = DivideBudget(tried * MiB, request).has_value();
    tried += 1 + tried / 64;
    enough = fits ? enough : tried;
  }
  return enough * MiB;
}

void
LimitRetainedMemory([[maybe_unused]] std::uint64_t budget)
{
#ifdef __GLIBC__
  const auto large = static_cast<int>(std::clamp(budget / 128, MiB / 8, 32 * MiB));
  mallopt(M_MMAP_THRESHOLD, large);
  mallopt(M_TRIM_THRESHOLD, 2 * large);
#endif
}

} // namespace cudaseg::app
