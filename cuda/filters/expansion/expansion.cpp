// SPDX-License-Identifier: Apache-2.0
#include "filters/expansion/rules.h"

#include <algorithm>
#include <cmath>

namespace cudaseg
{
namespace
{
/** The greatest square whose rounded root is at most the distance. It is finite. */
double
LimitFor(double distance)
{
  constexpr double Largest = std::numeric_limits<double>::max();
  double           limit = std::min(distance * distance, Largest);
  while (std::sqrt(limit) > distance)
  {
    limit = std::nextafter(limit, 0.0);
  }
  while (limit < Largest && std::sqrt(std::nextafter(limit, Largest)) <= distance)
  {
    limit = std::nextafter(limit, Largest);
  }
  return limit;
}

void
Check(ConstPixels labels, Pixels output, const Shape & shape, const ExpansionOptions & options)
{
  if (labels.Type().isFloat || !(labels.Type() == output.Type()))
  {
    throw Error(ErrorKind::InvalidInput, "labels and their expansion must have one integer type");
  }
  if (!(options.distance >= 0))
  {
    throw Error(ErrorKind::InvalidInput, "the distance by which labels expand must be 0 or more");
  }
  if (!std::all_of(options.spacing.begin(), options.spacing.end(), [](double s) { return s >= 1e-18 && s <= 1e18; }))
  {
    throw Error(ErrorKind::InvalidInput, "expanding labels needs a spacing from 1e-18 to 1e18");
  }
  if (std::max({ shape.nx, shape.ny, shape.nz }) > expansion::LongestSide)
  {
    throw Error(ErrorKind::InvalidInput, "expanding labels needs an image of at most 2^29 voxels along each axis");
  }
}
} // namespace

void
ExpandLabels(Context &                context,
             ConstPixels              labels,
             Pixels                   output,
             const Shape &            shape,
             const ExpansionOptions & options)
{
  Check(labels, output, shape, options);
  const auto [x, y, z] = options.spacing;
  expansion::Problem problem{ labels, output.Data(), shape, x, y, z, LimitFor(options.distance) };
  if (shape.nz == 1) // The first pass is the cheapest, so it takes the rows of a single slice.
  {
    std::swap(problem.shape.ny, problem.shape.nz);
    std::swap(problem.spacingY, problem.spacingZ);
  }
  if (shape.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { expansion::Run(executor, problem); });
  }
}
} // namespace cudaseg
