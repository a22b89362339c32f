// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/tracking/samples.h"

#include <array>
#include <optional>
#include <vector>

/** Finds how a picture has moved, by matching blocks of two thumbnails from coarse to fine. */
namespace cudaseg::ray_tracing
{
class Thumbnail
{
public:
  static constexpr int Levels = 3;

  struct Level
  {
    int32_t           nx = 0;
    int32_t           ny = 0;
    std::vector<Cell> cells;
  };

  Thumbnail() = default;
  Thumbnail(const Lattice & lattice, std::vector<Cell> cells);

  std::array<Level, Levels> levels; ///< Each has half the size of the one before.
  Look                      mean{};
  Look                      tolerance{}; ///< It follows the picture's contrast and noise.
};

struct Alignment
{
  Motion     motion;
  Comparison comparison;
};

/** Returns nothing if no motion makes the two look alike, as after a cut. */
std::optional<Alignment>
Align(const Lattice & lattice, const Thumbnail & earlier, const Thumbnail & present);
} // namespace cudaseg::ray_tracing
