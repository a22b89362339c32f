// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/for_each.h"
#include "primitives/for_each_pixel.h"
#include "ray_tracing/grid.h"

/** The loops that apply a rule of any stage to every pixel, or to every word of 32 pixels. */
namespace cudaseg::ray_tracing
{
/** Calls `rule(source, at)` for each pixel, with its index in the frame and its position on the grid. pixels_cpu.cpp
 * has a vectorised form, and loops.cuh the GPU's. */
template <typename TRule>
void
ForEachVoxel(Cpu cpu, const char * name, const Grid & grid, const TRule & rule)
{
  ForEachPixel(cpu, name, grid.nx, grid.Rows(), [=](int x, int row) {
    rule(int64_t{ row } * grid.nx + x, grid.RowStart(row) + x);
  });
}

/** Runs `ruleFor(round)` on every word, round after round. A rule may read what the round before wrote up to a row or a
 * slice away, and overwrite what the one before that wrote.
 *
 * In 2D a CPU takes a few rows through all the rounds while they are in its cache, each round a row behind the last. So
 * a thread's band narrows by a row a round, and the wedges between bands follow. */
template <typename TExecutor, typename TRuleFor>
void
ForEachWordInRounds(TExecutor executor, const char * name, const Grid & grid, int rounds, const TRuleFor & ruleFor)
{
  if (!std::is_same_v<TExecutor, Cpu> || grid.Is3D() || grid.ny < 4 * rounds)
  {
    for (int round = 0; round < rounds; ++round)
    {
      ForEachCostly(executor, name, grid.Words(), ruleFor(round));
    }
    return;
  }
  if constexpr (std::is_same_v<TExecutor, Cpu>)
  {
    constexpr int64_t Front = 8;
    const int64_t     rows = grid.size / grid.pitch;
    const int64_t bands = Clamp<int64_t>(Max(executor.context.Threads(), grid.ny / 256), 1, rows / (2 * rounds + 2));
    const auto    run = [&](int round, int64_t top, int64_t bottom) {
      const auto rule = ruleFor(round);
      for (int64_t word = top * grid.pitch / 32; word < bottom * grid.pitch / 32; ++word)
      {
        rule(word);
      }
    };
    ParallelFor(executor.context, bands, [&](int64_t band, int) {
      const int64_t top = rows * band / bands;
      const int64_t bottom = rows * (band + 1) / bands;
      for (int64_t front = top; front < bottom + rounds; front += Front)
      {
        for (int round = 0; round < rounds; ++round)
        {
          run(round,
              Max(front - round, band > 0 ? top + round : top),
              Min(front + Front - round, band + 1 < bands ? bottom - round : bottom));
        }
      }
    });
    ParallelFor(executor.context, bands - 1, [&](int64_t band, int) {
      for (int round = 1; round < rounds; ++round)
      {
        run(round, rows * (band + 1) / bands - round, rows * (band + 1) / bands + round);
      }
    });
  }
}
} // namespace cudaseg::ray_tracing
