// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/network.h"

#include <algorithm>
#include <cstring>

namespace cudaseg::nuclei
{
namespace
{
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
} // namespace

Network
NetworkFor(bool isColour)
{
  // CMake writes these lists from the files of weights.
  static constexpr uint32_t Tissue[] = {
#include "tissue.inc"
  };
  static constexpr uint32_t Fluorescence[] = {
#include "fluorescence.inc"
  };
  return isColour ? Network{ Tissue, std::size(Tissue) } : Network{ Fluorescence, std::size(Fluorescence) };
}

Tensor
RunNetwork(Context & context, const Network & network, Tensor input)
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
    const Buffer<int32_t> words(context, starts[index + 1] - HeaderWords - starts[index]);
    context.CopyIn(words.Data(), network.words + starts[index], words.Bytes());
    const Activations source = values[header->source].view;
    values.emplace_back(context, source.width / header->stride, source.height / header->stride, header->channels);
    Convolve(context,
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
        values[used].buffer = Buffer<uint8_t>(context, 0);
      }
    }
  }
  return std::move(values.back());
}
} // namespace cudaseg::nuclei
