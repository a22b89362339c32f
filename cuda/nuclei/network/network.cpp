// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/network.h"

#include "nuclei/tiles/batch.h"

#include <algorithm>
#include <cstring>
#include <numeric>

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

/** A layer, and the room for its output. */
struct Step : LayerHeader
{
  const uint32_t * words; ///< Its scales and weights.
  int64_t          wordCount;
  int              shrinking; ///< How many times smaller than the input's its sides are.
  size_t           lastReader;
  int64_t          offset;
  int64_t          room;
};

/** The first step stands for the input. */
std::vector<Step>
StepsOf(const Network & network)
{
  std::vector<Step> steps(1);
  steps.front().shrinking = 1;
  for (const uint32_t * at = network.words; at < network.words + network.count; at += steps.back().wordCount)
  {
    LayerHeader header{};
    memcpy(&header, at, sizeof(header));
    at += sizeof(header) / sizeof(*at);
    steps[header.source].lastReader = steps[header.coarse].lastReader = steps.size();
    const int words = (3 + header.kernel * header.kernel * header.inputChannels / 4) * header.channels;
    steps.push_back({ header, at, words, steps[header.source].shrinking * header.stride, 0, 0, 0 });
  }
  return steps;
}

/** Places the outputs of all layers but the last in one block, and returns its size. The largest come first, and each
 * takes the lowest place that is free for as long as it is read. */
int64_t
PlaceOutputs(std::vector<Step> & steps, const Activations & input)
{
  constexpr int       Spare = 48; // It covers the frame and the slack, and keeps the rooms in whole ratios.
  std::vector<size_t> order(steps.size() - 2);
  std::iota(order.begin(), order.end(), 1);
  for (Step & step : steps)
  {
    step.room =
      int64_t{ (input.width + Spare) / step.shrinking } * ((input.height + Spare) / step.shrinking) * step.channels;
  }
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return steps[a].room > steps[b].room; });
  int64_t size = 0;
  for (auto next = order.begin(); next != order.end(); ++next)
  {
    Step &     step = steps[*next];
    const auto isInTheWay = [&](size_t i) {
      return i <= step.lastReader && *next <= steps[i].lastReader && steps[i].offset < step.offset + step.room &&
             step.offset < steps[i].offset + steps[i].room;
    };
    for (auto other = next; (other = std::find_if(order.begin(), next, isInTheWay)) != next;)
    {
      step.offset = steps[*other].offset + steps[*other].room;
    }
    size = std::max(size, step.offset + step.room);
  }
  return size;
}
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

Tensors::Tensors(Context & context, std::vector<Activations> shapes)
  : views(std::move(shapes))
  , buffer(context,
           std::transform_reduce(views.begin(), views.end(), int64_t{}, std::plus(), std::mem_fn(&Activations::Bytes)))
{
  uint8_t * next = buffer.Data();
  for (Activations & view : views)
  {
    view.bytes = next;
    next += view.Bytes();
  }
}

Tensors
RunNetwork(Context & context, const Network & network, const std::vector<Activations> & inputs)
{
  const std::vector<Step>        steps = StepsOf(network);
  std::vector<std::vector<Step>> placed(inputs.size(), steps);
  std::vector<int64_t>           sizes(inputs.size());
  std::transform(placed.begin(), placed.end(), inputs.begin(), sizes.begin(), PlaceOutputs);
  const TileArrays<uint8_t> blocks(context, sizes);
  const auto                shapeOf = [](const Activations & input, const Step & step, uint8_t * bytes) {
    return Activations{ bytes, input.width / step.shrinking, input.height / step.shrinking, step.channels };
  };
  const auto outputOf = [&](size_t view, size_t index) {
    return index == 0 ? inputs[view]
                      : shapeOf(inputs[view], steps[index], blocks.Of(view) + placed[view][index].offset);
  };
  Tensors results(context,
                  ListOf(inputs, [&](const Activations & input) { return shapeOf(input, steps.back(), nullptr); }));
  for (size_t index = 1; index < steps.size(); ++index)
  {
    const Step &          step = steps[index];
    const bool            isLast = index + 1 == steps.size();
    const Buffer<int32_t> words(context, step.wordCount);
    context.CopyIn(words.Data(), step.words, words.Bytes());
    std::vector<Layer> layers(inputs.size());
    for (size_t view = 0; view < inputs.size(); ++view)
    {
      layers[view] = { outputOf(view, step.source),
                       step.coarse > 0 ? outputOf(view, step.coarse) : Activations{},
                       isLast ? results.views[view] : outputOf(view, index),
                       step.kernel,
                       step.stride,
                       isLast ? 255 : 127,
                       words.Data(),
                       words.Data() + 3 * step.channels };
    }
    Convolve(context, layers);
  }
  return results;
}
} // namespace cudaseg::nuclei
