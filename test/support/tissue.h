// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/find_nuclei.h"
#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/buffer.h"

#include <cmath>
#include <map>
#include <random>

namespace cudaseg::test
{
/** An ellipse, in pixels from the image's corner. */
struct Blob
{
  double x;
  double y;
  double major;
  double minor;
  double angle = 0;

  /** 1 on the border. */
  double
  Remoteness(double px, double py) const
  {
    const double along = (px - x) * std::cos(angle) + (py - y) * std::sin(angle);
    const double across = (py - y) * std::cos(angle) - (px - x) * std::sin(angle);
    return std::hypot(along / major, across / minor);
  }
};

/** One in each cell of a grid, with radii from 0.6 to 1 times `radius`, and up to `jitter` from the cell's middle. */
inline std::vector<Blob>
Scattered(int64_t width, int64_t height, int64_t cell, double radius, double jitter, unsigned seed)
{
  std::mt19937 random(seed);
  const auto   between = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(random()) / 0x1p32;
  };
  std::vector<Blob> blobs;
  for (int64_t y = cell / 2; y + cell / 2 <= height; y += cell)
  {
    for (int64_t x = cell / 2; x + cell / 2 <= width; x += cell)
    {
      blobs.push_back({ static_cast<double>(x) + between(-jitter, jitter),
                        static_cast<double>(y) + between(-jitter, jitter),
                        radius * between(0.85, 1),
                        radius * between(0.6, 0.8),
                        between(0, 3.14) });
    }
  }
  return blobs;
}

inline const std::vector<double> Pink{ 232, 175, 208 };
inline const std::vector<double> Purple{ 80, 50, 135 };

/** A picture of blobs, and their labels. */
template <typename T = uint8_t>
struct Tissue
{
  /** `noise` is the greatest deviation. */
  Tissue(int64_t                     nx,
         int64_t                     ny,
         const std::vector<Blob> &   blobs,
         double                      noise = 4,
         const std::vector<double> & ground = Pink,
         const std::vector<double> & colour = Purple)
    : width(nx)
    , height(ny)
    , bands(static_cast<int64_t>(ground.size()))
    , pixels(nx * ny * bands)
    , truth(nx * ny)
  {
    std::vector<float> cover(nx * ny);
    for (size_t i = 0; i < blobs.size(); ++i)
    {
      const Blob & blob = blobs[i];
      const Box    near = Box{ std::lround(blob.x), std::lround(blob.y), 0, 0 }
                            .Grown(std::lround(blob.major) + 3)
                            .Within({ 0, 0, nx, ny });
      for (int64_t y = near.y; y < near.Bottom(); ++y)
      {
        for (int64_t x = near.x; x < near.Right(); ++x)
        {
          const double depth =
            (1 - blob.Remoteness(static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5)) * blob.minor;
          cover[y * nx + x] = std::max(cover[y * nx + x], static_cast<float>(std::min(0.5 + depth, 1.0)));
          truth[y * nx + x] = depth > 0 ? static_cast<uint32_t>(i + 1) : truth[y * nx + x];
        }
      }
    }
    std::minstd_rand random(1);
    for (size_t i = 0; i < pixels.size(); ++i)
    {
      const double base = ground[i % bands];
      const double value = base + cover[i / bands] * (colour[i % bands] - base) +
                           noise * (static_cast<double>(random() % 2001) / 1000 - 1);
      pixels[i] = static_cast<T>(std::round(std::clamp(value, 0.0, 255.0)));
    }
  }

  int64_t               width;
  int64_t               height;
  int64_t               bands;
  std::vector<T>        pixels;
  std::vector<uint32_t> truth;
  std::vector<uint8_t>  mask;
  std::vector<float>    probability;
};

/** A source over arrays in a context's memory, which must outlive it. */
template <typename T>
NucleusSource
SourceOver(Context &       context,
           const Shape &   shape,
           int64_t         bands,
           const T *       pixels,
           const uint8_t * mask = nullptr,
           const float *   probability = nullptr)
{
  NucleusSource source{ shape.nx, shape.ny, bands, bands == 2 || bands == 4, probability != nullptr };
  source.read = [=, &context, parts = std::make_shared<std::vector<Buffer<char>>>()](const Box & box) {
    parts->clear();
    const auto cut = [&](const auto * from, size_t bytes) -> decltype(from) {
      if (from == nullptr)
      {
        return nullptr;
      }
      void * part = parts->emplace_back(context, box.Count() * static_cast<int64_t>(bytes)).Data();
      Crop(context, from, part, bytes, { shape, { box.x, box.y, 0 }, { box.width, box.height, 1 } });
      return static_cast<decltype(from)>(part);
    };
    return NucleusPixels{ cut(pixels, sizeof(T) * bands), cut(mask, 1), cut(probability, sizeof(float)) };
  };
  return source;
}

/** F1 at an intersection over union above `least`, which is at least a half. */
inline double
F1(const std::vector<uint32_t> & truth, const std::vector<uint32_t> & labels, double least = 0.5)
{
  std::map<std::pair<uint32_t, uint32_t>, double> shared;
  std::map<uint32_t, double>                      trueAreas;
  std::map<uint32_t, double>                      areas;
  for (size_t i = 0; i < truth.size(); ++i)
  {
    if (truth[i] != 0 || labels[i] != 0)
    {
      ++shared[{ truth[i], labels[i] }];
      ++trueAreas[truth[i]];
      ++areas[labels[i]];
    }
  }
  double hits = 0;
  for (const auto & [pair, pixels] : shared)
  {
    hits +=
      pair.first != 0 && pair.second != 0 && pixels > least * (trueAreas[pair.first] + areas[pair.second] - pixels) ? 1
                                                                                                                    : 0;
  }
  trueAreas.erase(0);
  areas.erase(0);
  return 2 * hits / static_cast<double>(trueAreas.size() + areas.size());
}
} // namespace cudaseg::test
