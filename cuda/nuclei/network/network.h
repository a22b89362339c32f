// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/network/layer.h"
#include "cudaseg/runtime/buffer.h"

/** A small U-Net says where nuclei are and what shape they have. tools/training makes its weights. */
namespace cudaseg::nuclei
{
/** The little-endian words of a file of weights. Each layer has a header of six words, then its scales, and then its
 * weights.
 */
struct Network
{
  const uint32_t * words;
  int64_t          count;
};

/** For colour, or else for what is bright on a dark ground. */
Network
NetworkFor(bool isColour);

/** The sides of a network's input are multiples of this. */
inline constexpr int CoarsestPixel = 8;

/** Activations with their memory. */
struct Tensor
{
  Tensor(Context & context, int width, int height, int channels)
    : view{ nullptr, width, height, channels }
    , buffer(context, view.Bytes())
  {
    view.bytes = buffer.Data();
  }

  Activations     view;
  Buffer<uint8_t> buffer;
};

/** Several activations in one block of memory. */
struct Tensors
{
  /** It sets the shapes' bytes. */
  Tensors(Context & context, std::vector<Activations> shapes);

  std::vector<Activations> views;
  Buffer<uint8_t>          buffer;
};

/** Returns the last layer's activations for each input. process/votes.h describes them. */
Tensors
RunNetwork(Context & context, const Network & network, const std::vector<Activations> & inputs);
} // namespace cudaseg::nuclei
