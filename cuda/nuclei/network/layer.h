// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/host_device.h"

#include <vector>

/** The one kind of layer that the networks are made of. It works in integers, so every back end gives the same bytes.
 */
namespace cudaseg::nuclei
{
/** An image of bytes with a pixel's channels next to each other. It has a frame of zeros, one pixel wide. */
struct Activations
{
  /** A convolution may read this many pixels past the end of the frame. */
  static constexpr int Slack = 32;

  uint8_t * bytes;
  int       width;
  int       height;
  int       channels;

  int64_t
  Bytes() const
  {
    return (int64_t{ width + 2 } * (height + 2) + Slack) * channels;
  }

  /** x and y may be in the frame. */
  CUDASEG_HD uint8_t *
  At(int x, int y) const
  {
    return bytes + ((y + 1) * (width + 2) + x + 1) * channels;
  }
};

/** Each output is (sum * multiplier + bias + coarse * skip) >> FractionBits, kept from 0 to `most`. The sum is that of
 * the weighted inputs under the kernel. Inputs are at most 127, so that a pair of products fits in 16 bits. */
struct Layer
{
  static constexpr int FractionBits = 16;

  Activations input;
  Activations coarse; ///< It has half the output's size, or no bytes.
  Activations output; ///< It has a multiple of 16 channels.
  int         kernel;
  int         stride;
  int         most;

  /** For each output channel the multiplier, then for each the bias, and then for each the skip. */
  const int32_t * scales;
  /** By the kernel's row, its column, each four input channels, and the output channel. A word has four weights. */
  const int32_t * weights;

  /** The first of the inputs under a row of the kernel. The others follow it. */
  CUDASEG_HD const uint8_t *
  Under(int x, int y, int row) const
  {
    const int reach = (kernel - 1) / 2;
    return input.At(x * stride - reach, y * stride - reach + row);
  }

  CUDASEG_HD int
  WordsInRow() const
  {
    return kernel * input.channels / 4;
  }
};

/** Writes each output and its frame. A GPU does so in one launch. */
void
Convolve(Context & context, const std::vector<Layer> & layers);

void
Convolve(Cpu cpu, const std::vector<Layer> & layers);
void
Convolve(Gpu gpu, const std::vector<Layer> & layers);
} // namespace cudaseg::nuclei
