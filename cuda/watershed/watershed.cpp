// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/watershed/watershed.h"

#include "watershed/operations.h"
#include "watershed/relief/operations.h"

#include <cmath>
#include <ostream>

namespace cudaseg
{
namespace watershed
{
namespace
{
Slopes
SlopesFor(const Shape & shape, const std::array<double, 3> & spacing)
{
  // Squeezing keeps the order of the axes that are longer than 1, and no step moves along the others.
  const int64_t       sizes[3] = { shape.nx, shape.ny, shape.nz };
  std::vector<double> lengths;
  for (int axis = 0; axis < 3; ++axis)
  {
    if (sizes[axis] > 1)
    {
      if (!(spacing[axis] >= 1e-100 && spacing[axis] <= 1e100))
      {
        throw Error(ErrorKind::InvalidInput, "descent by slope needs a spacing between 1e-100 and 1e100 on each axis");
      }
      lengths.push_back(spacing[axis]);
    }
  }
  if (lengths.size() == 2)
  {
    lengths.insert(lengths.begin() + 1, 1);
  }
  lengths.resize(3, 1);

  Slopes slopes{};
  for (int axes = 1; axes < 8; ++axes)
  {
    double square = 0;
    for (int axis = 0; axis < 3; ++axis)
    {
      square += (axes >> axis & 1) != 0 ? lengths[axis] * lengths[axis] : 0;
    }
    slopes.weights[axes] = 1 / std::sqrt(square);
  }
  return slopes;
}
} // namespace

Problem
MakeProblem(const WatershedInput & input, Pixels labels, const Shape & shape, const WatershedOptions & options)
{
  Problem problem{ input.relief, input.mask, labels, Squeezed(shape), options, std::nullopt };
  if (options.slopeSpacing)
  {
    problem.slopes = SlopesFor(shape, *options.slopeSpacing);
  }
  return problem;
}

std::unique_ptr<Operations>
Operations::For(Context & context)
{
  return Dispatch(context, [](auto executor) { return MakeOperations(executor); });
}

std::unique_ptr<ReliefOperations>
ReliefOperations::For(Context & context)
{
  return Dispatch(context, [](auto executor) { return MakeReliefOperations(executor); });
}
} // namespace watershed

std::ostream &
operator<<(std::ostream & stream, Descent descent)
{
  return stream << (descent == Descent::PointerJumping ? "pointer jumping" : "path following");
}

std::ostream &
operator<<(std::ostream & stream, Rank rank)
{
  return stream << (rank == Rank::Volume ? "volume" : "depth");
}

uint64_t
Watershed(Context &                context,
          ConstPixels              relief,
          const uint8_t *          mask,
          Pixels                   labels,
          const Shape &            shape,
          const WatershedOptions & options)
{
  if (shape.Count() == 0)
  {
    return 0;
  }
  return watershed::Operations::For(context)->Segment(watershed::MakeProblem({ relief, mask }, labels, shape, options));
}
} // namespace cudaseg
