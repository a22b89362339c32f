// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/frame.h"
#include "cudaseg/runtime/shape.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

// Made-up frames whose regions are known.
namespace cudaseg::test
{
/** Nearly normal, and the same with every standard library. */
inline double
NormalDeviate(std::minstd_rand & random)
{
  double sum = 0;
  for (int i = 0; i < 4; ++i)
  {
    sum += static_cast<double>(random() % 2001) / 1000 - 1;
  }
  return sum * 0.866;
}

/** Four quarters with slanted borders, and a ball in the middle. */
template <typename T = uint8_t>
struct Patches
{
  Patches(const Shape & size, int bandCount, double noise)
    : shape(size)
    , bands(bandCount)
  {
    constexpr double Colours[5][3] = {
      { 40, 70, 160 }, { 90, 170, 60 }, { 160, 60, 70 }, { 210, 200, 90 }, { 250, 240, 240 }
    };
    std::minstd_rand random(1);
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      const Voxel at = VoxelAt(shape, i);
      const auto  centred = [](int64_t index, int64_t length) {
        return (static_cast<double>(index) + 0.5) / static_cast<double>(length) - 0.5;
      };
      const double x = centred(at.x, shape.nx);
      const double y = centred(at.y, shape.ny);
      const double z = centred(at.z, shape.nz);
      const int    patch = x * x + y * y + z * z < 0.08 ? 4 : (x > 0.2 * y ? 1 : 0) + (y > 0.1 * z ? 2 : 0);
      truth.push_back(patch + 1);
      for (int band = 0; band < bands; ++band)
      {
        const double value = Colours[patch][band % 3] + (noise > 0 ? noise * NormalDeviate(random) : 0);
        pixels.push_back(static_cast<T>(std::round(std::clamp(value, 0.0, 255.0))));
      }
    }
  }

  Shape                 shape;
  int                   bands;
  std::vector<T>        pixels;
  std::vector<uint32_t> truth;
};

/** A sloping floor and three walls, seen by a sensor whose noise grows with the square of the depth. */
struct Room
{
  struct Wall
  {
    std::array<double, 3> normal; ///< Towards the camera.
    double                distance;
  };

  explicit Room(int64_t width, double noise = 0.0015)
    : shape{ width, width * 3 / 4 }
  {
    const auto w = static_cast<double>(width);
    camera = { 0.8 * w, 0.82 * w, 0.5 * w, 0.38 * w, 1 };
    for (Wall & wall : walls)
    {
      const double length = std::hypot(wall.normal[0], wall.normal[1], wall.normal[2]);
      std::for_each(wall.normal.begin(), wall.normal.end(), [&](double & part) { part /= length; });
    }
    std::minstd_rand random(1);
    for (int64_t i = 0; i < shape.Count(); ++i)
    {
      const Voxel  at = VoxelAt(shape, i);
      const double x = (static_cast<double>(at.x) - camera.cx) / camera.fx;
      const double y = (static_cast<double>(at.y) - camera.cy) / camera.fy;
      double       inverse = 0;
      truth.push_back(0);
      for (uint32_t k = 0; k < walls.size(); ++k)
      {
        const auto & [normal, distance] = walls[k];
        if (const double own = -(normal[0] * x + normal[1] * y + normal[2]) / distance; own > inverse)
        {
          inverse = own;
          truth.back() = k + 1;
        }
      }
      metres.push_back(1 / (inverse + noise * NormalDeviate(random)));
    }
  }

  template <typename T>
  std::vector<T>
  Depth(double unitsPerMetre) const
  {
    std::vector<T> depth;
    depth.reserve(metres.size());
    for (const double z : metres)
    {
      depth.push_back(static_cast<T>(z * unitsPerMetre + (std::is_integral_v<T> ? 0.5 : 0)));
    }
    return depth;
  }

  Shape               shape;
  Camera              camera;
  std::array<Wall, 4> walls{
    { { { 0.1, -1, -0.35 }, 1.5 }, { { -0.1, 0.2, -1 }, 4 }, { { 1, 0, -0.1 }, 1.3 }, { { -1, 0, -0.2 }, 1.8 } }
  };
  std::vector<double>   metres;
  std::vector<uint32_t> truth;
};
} // namespace cudaseg::test
