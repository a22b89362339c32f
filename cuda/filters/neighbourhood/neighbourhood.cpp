// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/neighbourhood/neighbourhood.h"

#include "filters/neighbourhood/convolution.h"
#include "filters/neighbourhood/mean.h"
#include "filters/neighbourhood/median.h"

#include <cmath>
#include <string>

namespace cudaseg
{
namespace
{
Shape
ExtentOf(const Radius & radius)
{
  for (const int64_t reach : radius)
  {
    if (reach < 0 || reach > MaximumRadius)
    {
      throw Error(ErrorKind::InvalidInput,
                  "radius " + std::to_string(reach) + " is out of range; it must be from 0 to " +
                    std::to_string(MaximumRadius));
    }
  }
  return { 2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1 };
}

/** Kahan's sum, which ITK also normalises by. */
double
SumOf(const std::vector<double> & values)
{
  double sum = 0;
  double excess = 0;
  for (const double value : values)
  {
    const double corrected = value - excess;
    const double next = sum + corrected;
    excess = (next - sum) - corrected;
    sum = next;
  }
  return sum;
}

std::vector<double>
MirroredWeights(const ConvolutionOptions & options)
{
  const Shape & size = options.size;
  if (std::min({ size.nx, size.ny, size.nz }) < 1 || neighbourhood::VolumeOf(size) != options.kernel.size())
  {
    throw Error(ErrorKind::InvalidInput, "the kernel must have at least one pixel, and one weight for each");
  }
  std::vector<double> weights(options.kernel.rbegin(), options.kernel.rend());
  if (options.normalize)
  {
    const double sum = SumOf(options.kernel);
    if (!std::isfinite(sum) || std::abs(sum) <= 0.1 * std::numeric_limits<double>::epsilon())
    {
      throw Error(ErrorKind::InvalidInput, "the kernel's sum is zero or not finite; turn Normalize off");
    }
    for (double & weight : weights)
    {
      weight /= sum;
    }
  }
  return weights;
}

template <typename TProblem>
void
Solve(Context & context, const TProblem & problem)
{
  const Window & window = problem.window;
  const auto     fits = [](int64_t corner, int64_t size, int64_t whole) {
    return corner >= 0 && size >= 0 && size <= whole - corner;
  };
  if (!fits(window.corner.x, window.size.nx, window.whole.nx) ||
      !fits(window.corner.y, window.size.ny, window.whole.ny) ||
      !fits(window.corner.z, window.size.nz, window.whole.nz))
  {
    throw Error(ErrorKind::InvalidInput, "the region to compute must lie inside the input");
  }
  if (window.size.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { neighbourhood::Run(executor, problem); });
  }
}

/** Turns a single slice into a stack of rows, which can be cut into slabs. */
void
StandUpright(neighbourhood::MeanProblem & problem)
{
  for (Shape * shape : { &problem.window.whole, &problem.window.size, &problem.extent })
  {
    std::swap(shape->ny, shape->nz);
  }
  std::swap(problem.window.corner.y, problem.window.corner.z);
  std::swap(problem.origin.y, problem.origin.z);
}
} // namespace

void
Mean(Context &      context,
     ConstPixels    input,
     Pixels         output,
     const Window & window,
     const Radius & radius,
     const Voxel &  origin)
{
  neighbourhood::MeanProblem problem{ input, output, window, ExtentOf(radius), origin };
  if (window.whole.nz == 1 && radius[2] == 0)
  {
    StandUpright(problem);
  }
  Solve(context, problem);
}

void
Median(Context & context, ConstPixels input, Pixels output, const Window & window, const Radius & radius)
{
  const Shape extent = ExtentOf(radius);
  if (neighbourhood::VolumeOf(extent) > MaximumMedianVoxels)
  {
    throw Error(ErrorKind::InvalidInput,
                "a median's box may hold at most " + std::to_string(MaximumMedianVoxels) +
                  " pixels; use a smaller radius");
  }
  if (!(input.Type() == output.Type()))
  {
    throw Error(ErrorKind::InvalidInput, "a median's output must have the pixel type of its input");
  }
  Solve(context, neighbourhood::MedianProblem{ input, output, window, extent });
}

void
Convolve(Context & context, ConstPixels input, Pixels output, const Window & window, const ConvolutionOptions & options)
{
  Solve(context,
        neighbourhood::ConvolutionProblem{
          input, output, window, options.size, MirroredWeights(options), options.border, options.constant });
}
} // namespace cudaseg
