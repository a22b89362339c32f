// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/network/layer.h"
#include "cudaseg/runtime/buffer.h"

#include <algorithm>
#include <cstring>

/** A small U-Net says where nuclei are and what shape they have. tools/training makes its weights. */
namespace cudaseg::nuclei
{
/** The little-endian words of a file of weights. Each layer has a LayerHeader, then its scales, and then its weights.
 */
struct Network
{
  const uint32_t * words;
  int64_t          count;
};

/** Layers are numbered from 1, and 0 is the input. */
struct LayerHeader
{
  int32_t source;
  int32_t coarse; ///< 0 for none.
  int32_t kernel;
  int32_t stride;
  int32_t inputChannels;
  int32_t channels;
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

/** Returns the last layer's activations, which process/votes.h describes. Each other layer's are freed when no later
 * one needs them. */
template <typename TExecutor>
Tensor
RunNetwork(TExecutor executor, const Network & network, Tensor input)
{
  constexpr int64_t        HeaderWords = sizeof(LayerHeader) / sizeof(int32_t);
  std::vector<LayerHeader> headers;
  std::vector<int64_t>     starts;
  for (int64_t at = 0; at < network.count;)
  {
    LayerHeader & header = headers.emplace_back();
    memcpy(&header, network.words + at, sizeof(header));
    starts.push_back(at + HeaderWords);
    at += HeaderWords + (3 + header.kernel * header.kernel * header.inputChannels / 4) * header.channels;
  }
  starts.push_back(network.count + HeaderWords);

  std::vector<Tensor> values;
  values.push_back(std::move(input));
  for (auto header = headers.begin(); header != headers.end(); ++header)
  {
    const size_t          index = values.size() - 1;
    const Buffer<int32_t> words(executor.context, starts[index + 1] - HeaderWords - starts[index]);
    executor.context.CopyIn(words.Data(), network.words + starts[index], words.Bytes());
    const Activations source = values[header->source].view;
    values.emplace_back(
      executor.context, source.width / header->stride, source.height / header->stride, header->channels);
    Convolve(executor,
             { source,
               header->coarse > 0 ? values[header->coarse].view : Activations{},
               values.back().view,
               header->kernel,
               header->stride,
               header + 1 == headers.end() ? 255 : 127,
               words.Data(),
               words.Data() + 3 * header->channels });
    for (const int32_t used : { header->source, header->coarse })
    {
      if (std::none_of(header + 1, headers.end(), [&](const LayerHeader & later) {
            return later.source == used || (used > 0 && later.coarse == used);
          }))
      {
        values[used].buffer = Buffer<uint8_t>(executor.context, 0);
      }
    }
  }
  return std::move(values.back());
}
} // namespace cudaseg::nuclei
