// SPDX-License-Identifier: Apache-2.0
#include "region_growing/scale/survey.h"

#include "cudaseg/runtime/buffer.h"

namespace cudaseg::region_growing
{
Shape
CellFor(const Shape & shape)
{
  const Shape   image = Squeezed(shape);
  const int64_t side = image.ny > 1 ? 16 : 64;
  const int64_t length = image.nz > 1 ? side : side * side;
  return { std::min(length, image.nx), std::min(side, image.ny), std::min(side, image.nz) };
}

Survey
SurveyImage(Context &              context,
            const GrowingSource &  source,
            const GrowingJob &     job,
            const GrowingOptions & options,
            int64_t                depth)
{
  const Shape shape = Squeezed(job.shape);
  const Shape cell = CellFor(shape);
  Survey survey{ cell, { DivideUp(shape.nx, cell.nx), DivideUp(shape.ny, cell.ny), DivideUp(shape.nz, cell.nz) }, {} };
  survey.presentInCell.resize(survey.grid.Count());
  std::vector<double> weights = options.bandWeights;
  weights.resize(job.bands, 1);
  const Buffer<double> weightBuffer(context, weights);

  double   differences = 0;
  uint64_t pairs = 0;
  depth = depth < shape.nz ? std::max<int64_t>(depth / cell.nz, 1) * cell.nz : shape.nz;
  for (int64_t first = 0; first < shape.nz; first += depth)
  {
    const Shape           part{ shape.nx, shape.ny, std::min(depth, shape.nz - first) };
    const Shape           rows{ survey.grid.nx, part.ny, part.nz };
    const Buffer<RowSums> buffer(context, rows.Count());
    const SurveyedSlices  slices{
      source.read(first, first + part.nz), part, cell, weightBuffer.Data(), options.noData, buffer.Data()
    };
    Dispatch(context, [&](auto executor) { SumRows(executor, slices); });
    std::vector<RowSums> sums(rows.Count());
    context.CopyOut(sums.data(), buffer.Data(), buffer.Bytes());
    for (int64_t i = 0; i < rows.Count(); ++i)
    {
      const Voxel at = VoxelAt(rows, i);
      survey.presentInCell[IndexOf(survey.grid, { at.x, at.y / cell.ny, (first + at.z) / cell.nz })] += sums[i].present;
      survey.present += sums[i].present;
      survey.isWhole &= sums[i].hasFractions == 0;
      differences += sums[i].differences;
      pairs += sums[i].pairs;
    }
  }
  survey.contrast = pairs > 0 ? differences / static_cast<double>(pairs) : 0;
  return survey;
}
} // namespace cudaseg::region_growing
