// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/map/planes.h"
#include "nuclei/map/stains.h"
#include "nuclei/network/network.h"
#include "primitives/for_each_pixel.h"

/** A network's input has four bytes for each working pixel, all 0 where it is absent. They depend on the pixel's
 * surroundings alone. tools/training makes the same from its examples. */
namespace cudaseg::nuclei
{
inline constexpr float InputOfGround = 16; ///< The first byte of fluorescence on the ground,
inline constexpr float InputOfUnit = 72;   ///< and how much more it is in the brightest place nearby.

CUDASEG_HD inline uint32_t
InputWord(float first, float second, float third)
{
  const auto byte = [](float value) {
    return static_cast<uint32_t>(static_cast<int>(Clamp(value + 0.5F, 0.0F, 127.0F)));
  };
  return byte(first) | byte(second) << 8 | byte(third) << 16 | 127U << 24;
}

/** The input whose word at a pixel that is present is `wordAt(x, y, index in the planes)`. */
template <typename TWordAt>
struct InputWriter
{
  TWordAt          wordAt;
  const Presence * presence;
  uint32_t *       words;
  int              width;
  int              stride;

  CUDASEG_HD void
  operator()(int x, int y) const
  {
    const uint32_t word = wordAt(x, y, y * width + x);
    words[y * stride + x] = presence[y * width + x] == Presence::Few ? 0 : word;
  }
};

template <typename TExecutor, typename TWordAt>
Tensor
MakeInput(TExecutor executor, const Planes & planes, const TWordAt & wordAt)
{
  const auto width = static_cast<int>(planes.box.width);
  const auto height = static_cast<int>(planes.box.height);
  const auto padded = [](int side) { return (side + CoarsestPixel - 1) / CoarsestPixel * CoarsestPixel; };
  Tensor     input(executor.context, padded(width), padded(height), 4);
  input.buffer.Zero();
  ForEachPixel(
    executor,
    "nuclei: input",
    width,
    height,
    InputWriter<TWordAt>{
      wordAt, planes.presence.Data(), reinterpret_cast<uint32_t *>(input.view.At(0, 0)), width, padded(width) + 2 });
  return input;
}

/** The logarithm of each colour's density, in which a stronger stain is mostly an offset. */
struct ColourInput
{
  static constexpr float BytesPerUnit = 127 / 2.92F;

  const float * red;
  const float * green;
  const float * blue;
  float         white;

  CUDASEG_HD uint32_t
  operator()(int, int, int at) const
  {
    const auto level = [&](float value) { return portable::Log(1 + 5 * Density(value, white)) * BytesPerUnit; };
    return InputWord(level(red[at]), level(green[at]), level(blue[at]));
  }

  /** The way back, to about 1%. */
  CUDASEG_HD static Densities
  DensitiesOf(const uint8_t * input)
  {
    const auto density = [](uint8_t byte) { return (portable::Exp(static_cast<float>(byte) / BytesPerUnit) - 1) / 5; };
    return { density(input[0]), density(input[1]), density(input[2]) };
  }
};

/** Fluorescence is measured against levels that are known for each block of this many pixels squared. */
inline constexpr int LevelBlock = 4;

struct Levels
{
  float ground; ///< The brightness between the nuclei.
  float near;   ///< How far the brightest block within 2 blocks is above it,
  float wide;   ///< and that within 7.
};

/** The height above the ground as a share of each level, and the logarithm of one, which shows what is dim. */
struct BrightnessInput
{
  const float *  brightness;
  const Levels * levels;
  int            columns;
  int            rows;

  CUDASEG_HD uint32_t
  operator()(int x, int y, int at) const
  {
    // Places in eighths of a block from the first block's centre.
    const int      across = Clamp(2 * x - 3, 0, 8 * (columns - 1));
    const int      down = Clamp(2 * y - 3, 0, 8 * (rows - 1));
    const Levels * upper = levels + (down >> 3) * columns;
    const Levels * lower = levels + ((down + 7) >> 3) * columns;
    const auto     between = [](const Levels & a, const Levels & b, int place) {
      const float share = static_cast<float>(place & 7) / 8;
      return Levels{ a.ground + share * (b.ground - a.ground),
                     a.near + share * (b.near - a.near),
                     a.wide + share * (b.wide - a.wide) };
    };
    const Levels here = between(between(upper[across >> 3], upper[(across + 7) >> 3], across),
                                between(lower[across >> 3], lower[(across + 7) >> 3], across),
                                down);
    const float  height = brightness[at] - here.ground;
    const float  share = height / here.wide;
    return InputWord(InputOfGround + InputOfUnit * (height / here.near),
                     InputOfGround + InputOfUnit * share,
                     InputOfGround + 24 * portable::Log(1 + 50 * Clamp(share, 0.0F, 8.0F)));
  }
};

/** Keeps each value between the second lowest and the second highest of its eight neighbours. That removes hot and
 * dead pixels, alone or in pairs. */
template <typename TExecutor>
void
Despeckle(TExecutor executor, const Box & box, Buffer<float> & plane)
{
  const auto          width = static_cast<int>(box.width);
  const auto          height = static_cast<int>(box.height);
  Buffer<float>       result(executor.context, box.Count());
  const float * const in = plane.Data();
  float * const       out = result.Data();
  ForEachPixel(executor, "nuclei: despeckle", width, height, [=] CUDASEG_LAMBDA(int x, int y) {
    const float * const row = in + y * width;
    const float * const above = y > 0 ? row - width : row;
    const float * const below = y + 1 < height ? row + width : row;
    const int           left = Max(x - 1, 0);
    const int           right = Min(x + 1, width - 1);
    float               lowest = Min(row[left], row[right]);
    float               highest = Max(row[left], row[right]);
    float               low = highest;
    float               high = lowest;
    CUDASEG_UNROLLED
    for (int i = 0; i < 6; ++i)
    {
      const float value = (i < 3 ? above : below)[i % 3 == 0 ? left : (i % 3 == 1 ? x : right)];
      low = Min(low, Max(lowest, value));
      high = Max(high, Min(highest, value));
      lowest = Min(lowest, value);
      highest = Max(highest, value);
    }
    out[y * width + x] = Clamp(row[x], low, high);
  });
  plane = std::move(result);
}

/** Stands for a block without a value. It is less than any working value. */
inline constexpr float NoLevel = -1e30F;

/** The greatest value in the square of this radius around each. */
template <typename TExecutor>
Buffer<float>
Dilated(TExecutor executor, const Buffer<float> & values, int columns, int radius)
{
  const auto          rows = static_cast<int>(values.Count() / columns);
  const Buffer<float> between(executor.context, values.Count());
  Buffer<float>       result(executor.context, values.Count());
  // Each pass goes along the rows and writes them as columns.
  for (const bool isFirst : { true, false })
  {
    const float * const in = isFirst ? values.Data() : between.Data();
    float * const       out = isFirst ? between.Data() : result.Data();
    const int           width = isFirst ? columns : rows;
    const int           height = isFirst ? rows : columns;
    ForEachPixel(executor, "nuclei: dilate", width, height, [=] CUDASEG_LAMBDA(int x, int y) {
      float most = NoLevel;
      for (int at = Max(x - radius, 0); at <= Min(x + radius, width - 1); ++at)
      {
        most = Max(most, in[y * width + at]);
      }
      out[x * height + y] = most;
    });
  }
  return result;
}

/** The ground is a morphological opening by a square that is wider than a nucleus. Unlike a mean or a minimum, that
 * follows a step, such as the edge of a fill of zeros. Contrasts below `leastContrast` are not stretched, and those
 * within the `rounding` of the values are none. */
template <typename TExecutor>
Tensor
MakeBrightnessInput(TExecutor      executor,
                    const Planes & planes,
                    const float *  brightness,
                    float          leastContrast,
                    float          rounding)
{
  const auto             width = static_cast<int>(planes.box.width);
  const auto             height = static_cast<int>(planes.box.height);
  const int              columns = (width + LevelBlock - 1) / LevelBlock;
  const int              rows = (height + LevelBlock - 1) / LevelBlock;
  const Presence * const presence = planes.presence.Data();
  const Buffer<float>    blockBuffer(executor.context, int64_t{ columns } * rows);
  float * const          blocks = blockBuffer.Data(); // Minus each block's mean, and later its height.
  ForEachPixel(executor, "nuclei: blocks", columns, rows, [=] CUDASEG_LAMBDA(int column, int row) {
    float sum = 0;
    float count = 0;
    for (int y = row * LevelBlock; y < Min((row + 1) * LevelBlock, height); ++y)
    {
      for (int x = column * LevelBlock; x < Min((column + 1) * LevelBlock, width); ++x)
      {
        sum += presence[y * width + x] != Presence::Few ? brightness[y * width + x] : 0;
        count += presence[y * width + x] != Presence::Few ? 1 : 0;
      }
    }
    blocks[row * columns + column] = count > 0 ? -sum / count : NoLevel;
  });
  const Buffer<float> erodedBuffer = Dilated(executor, blockBuffer, columns, 6);
  float * const       eroded = erodedBuffer.Data();
  ForEachPixel(executor, "nuclei: erode", columns * rows, 1, [=] CUDASEG_LAMBDA(int i, int) {
    eroded[i] = blocks[i] > NoLevel ? -eroded[i] : NoLevel;
  });
  // It grows back by two blocks more, which covers those that a step runs through.
  const Buffer<float> groundBuffer = Dilated(executor, erodedBuffer, columns, 8);
  const float * const ground = groundBuffer.Data();
  ForEachPixel(executor, "nuclei: heights", columns * rows, 1, [=] CUDASEG_LAMBDA(int i, int) {
    blocks[i] = blocks[i] > NoLevel ? -blocks[i] - ground[i] : 0;
  });
  const Buffer<float>  nearBuffer = Dilated(executor, blockBuffer, columns, 2);
  const Buffer<float>  wideBuffer = Dilated(executor, nearBuffer, columns, 5);
  const Buffer<Levels> levelBuffer(executor.context, blockBuffer.Count());
  const float * const  near = nearBuffer.Data();
  const float * const  wide = wideBuffer.Data();
  Levels * const       levels = levelBuffer.Data();
  ForEachPixel(executor, "nuclei: levels", columns * rows, 1, [=] CUDASEG_LAMBDA(int i, int) {
    const float least = wide[i] > 0 && wide[i] < 2 * rounding + 1e-6F * fabsf(ground[i]) ? -NoLevel : leastContrast;
    levels[i] = { ground[i], Max(near[i], Max(wide[i] / 32, least)), Max(wide[i], least) };
  });
  return MakeInput(executor, planes, BrightnessInput{ brightness, levels, columns, rows });
}
} // namespace cudaseg::nuclei
