// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/graph/seeding.h"
#include "region_growing/scale/survey.h"

namespace cudaseg::region_growing
{
/** Implements SumRows. A pixel is compared with the next in its row, and with the one in the next slice of its cell. */
template <typename TExecutor, typename T>
void
SumRowsOf(TExecutor executor, const T * pixels, const SurveyedSlices & slices)
{
  const Shape     shape = slices.shape;
  const Shape     cell = slices.cell;
  const Shape     items{ DivideUp(shape.nx, cell.nx), shape.ny, shape.nz };
  const int64_t   bands = slices.input.bands;
  const uint8_t * mask = slices.input.mask;
  const double *  weights = slices.weights;
  const double    noData = NoDataIn<T>(slices.noData);
  RowSums * const sums = slices.sums;
  ForEachCostly(executor, "growing: survey", items.Count(), [=] CUDASEG_LAMBDA(int64_t item) {
    const auto isPresent = [&](int64_t i) {
      return IsPresent(pixels + i * bands, bands, noData) && (mask == nullptr || mask[i] != 0);
    };
    const Voxel at = VoxelAt(items, item);
    const bool  hasNextSlice = at.z + 1 < shape.nz && (at.z + 1) % cell.nz != 0;
    RowSums     row{};
    for (int64_t x = at.x * cell.nx; x < (at.x + 1) * cell.nx && x < shape.nx; ++x)
    {
      const int64_t i = IndexOf(shape, { x, at.y, at.z });
      if (!isPresent(i))
      {
        continue;
      }
      ++row.present;
      for (int64_t band = 0; std::is_floating_point_v<T> && band < bands; ++band)
      {
        const double value = pixels[i * bands + band];
        row.hasFractions |= value != std::floor(value) ? 1 : 0;
      }
      for (const int64_t j : { x + 1 < shape.nx ? i + 1 : i, hasNextSlice ? i + shape.Slice() : i })
      {
        if (j != i && isPresent(j))
        {
          ++row.pairs;
          for (int64_t band = 0; band < bands; ++band)
          {
            row.differences +=
              weights[band] * std::fabs(static_cast<double>(pixels[i * bands + band]) - pixels[j * bands + band]);
          }
        }
      }
    }
    sums[item] = row;
  });
}
} // namespace cudaseg::region_growing
