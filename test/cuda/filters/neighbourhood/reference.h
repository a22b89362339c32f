// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/neighbourhood/neighbourhood.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

/** Slow and obvious filters on doubles, which hold the values of every pixel type. */
namespace cudaseg::test
{
using Values = std::vector<double>;

inline constexpr double NaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double Infinity = std::numeric_limits<double>::infinity();

struct Surroundings
{
  Border border = Border::Replicate;
  double constant = 0;

  double
  At(const Values & image, const Shape & shape, Voxel at) const
  {
    for (auto [index, size] : { std::pair{ &at.x, shape.nx }, { &at.y, shape.ny }, { &at.z, shape.nz } })
    {
      while (*index < 0 || *index >= size)
      {
        if (border == Border::Constant)
        {
          return constant;
        }
        *index += (*index < 0 ? 1 : -1) * (border == Border::Periodic ? size : 1);
      }
    }
    return image[IndexOf(shape, at)];
  }
};

/** `reduce` of the neighbours, in raster order, of each voxel of the window. */
template <typename TReduce>
Values
ReduceBoxes(const Values &       image,
            const Window &       window,
            const Shape &        box,
            const Surroundings & outside,
            const TReduce &      reduce)
{
  Values results;
  Values neighbours;
  for (int64_t i = 0; i < window.size.Count(); ++i)
  {
    const Voxel at = VoxelAt(window.size, i);
    neighbours.clear();
    for (int64_t z = -(box.nz - 1) / 2; z <= box.nz / 2; ++z)
    {
      for (int64_t y = -(box.ny - 1) / 2; y <= box.ny / 2; ++y)
      {
        for (int64_t x = -(box.nx - 1) / 2; x <= box.nx / 2; ++x)
        {
          const Voxel neighbour{ window.corner.x + at.x + x, window.corner.y + at.y + y, window.corner.z + at.z + z };
          neighbours.push_back(outside.At(image, window.whole, neighbour));
        }
      }
    }
    results.push_back(reduce(neighbours));
  }
  return results;
}

inline Shape
BoxOf(const Radius & radius)
{
  return { 2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1 };
}

inline Values
ReferenceMean(const Values & image, const Window & window, const Radius & radius)
{
  return ReduceBoxes(image, window, BoxOf(radius), {}, [](const Values & neighbours) {
    double sum = 0;
    for (const double value : neighbours)
    {
      sum += value;
    }
    return sum / static_cast<double>(neighbours.size());
  });
}

inline Values
ReferenceMedian(const Values & image, const Window & window, const Radius & radius)
{
  return ReduceBoxes(image, window, BoxOf(radius), {}, [](Values & neighbours) {
    const auto middle = neighbours.begin() + static_cast<int64_t>(neighbours.size() / 2);
    std::nth_element(neighbours.begin(), middle, neighbours.end(), [](double a, double b) {
      return !std::isnan(a) && (std::isnan(b) || a < b || (a == b && std::signbit(a) && !std::signbit(b)));
    });
    return *middle;
  });
}

inline Values
ReferenceConvolution(const Values & image, const Window & window, const ConvolutionOptions & options)
{
  return ReduceBoxes(image, window, options.size, { options.border, options.constant }, [&](const Values & neighbours) {
    double sum = 0;
    for (size_t i = 0; i < neighbours.size(); ++i)
    {
      sum += options.kernel[neighbours.size() - 1 - i] * neighbours[i];
    }
    return sum;
  });
}
} // namespace cudaseg::test
