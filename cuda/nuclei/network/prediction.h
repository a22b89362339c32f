// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/network/inputs.h"
#include "nuclei/process/votes.h"
#include "nuclei/survey/setting.h"
#include "nuclei/tiles/batch.h"

/** The step from the tiles' planes to the network's votes. */
namespace cudaseg::nuclei
{
/** The steps of a search need blocks of other sizes, and the pool would keep them all. */
inline void
ReturnFreedMemory()
{
  TrimHostPool(size_t{ 6 } << 20);
}

/** The inputs' mirror images about the rising diagonal. */
template <typename TExecutor>
Tensors
Mirrored(TExecutor executor, const std::vector<Activations> & inputs)
{
  Tensors mirrored(executor.context, ListOf(inputs, [](const Activations & input) {
                     return Activations{ nullptr, input.height, input.width, input.channels };
                   }));
  mirrored.buffer.Zero();
  for (size_t tile = 0; tile < inputs.size(); ++tile)
  {
    const Activations from = inputs[tile];
    const Activations to = mirrored.views[tile];
    ForEachPixel(executor, "nuclei: mirror", to.width, to.height, [=] CUDASEG_LAMBDA(int x, int y) {
      *reinterpret_cast<uint32_t *>(to.At(x, y)) =
        *reinterpret_cast<const uint32_t *>(from.At(from.width - 1 - y, from.height - 1 - x));
    });
  }
  return mirrored;
}

/** Replaces `cells` with the mean of them and of `others`, which are the outputs for the mirror image. */
template <typename TExecutor>
void
AverageViews(TExecutor executor, const Activations cells, const Activations others)
{
  ForEachPixel(executor, "nuclei: mean of views", cells.width, cells.height, [=] CUDASEG_LAMBDA(int x, int y) {
    const uint8_t * const o = others.At(cells.height - 1 - y, cells.width - 1 - x);
    const int turnedBack[] = { o[Interior + 3],  o[Interior + 1],  o[Interior + 2], o[Interior],      o[Confidence],
                               256 - o[OffsetY], 256 - o[OffsetX], o[LogRadius],    256 - o[Stretch], o[Shear] };
    uint8_t * const cell = cells.At(x, y);
    CUDASEG_UNROLLED
    for (int i = 0; i <= Shear; ++i)
    {
      // Halves go up and down by turns, which biases nothing.
      cell[i] = static_cast<uint8_t>(Min((cell[i] + turnedBack[i] + ((x + y) & 1)) / 2, 255));
    }
  });
}

/** The mean of the network's outputs for each input and for its mirror image. The two err differently, so the mean is
 * more often right, and changes less when the image is moved. A GPU runs both views in the same launches. A CPU runs
 * one after the other, which takes half of the memory. */
template <typename TExecutor>
Tensors
RunOnTwoViews(TExecutor executor, const Network & network, const std::vector<Activations> & inputs)
{
  const auto average = [&](Tensors & outputs, const Activations * others) {
    for (size_t tile = 0; tile < inputs.size(); ++tile)
    {
      AverageViews(executor, outputs.views[tile], others[tile]);
    }
    outputs.views.resize(inputs.size());
    return std::move(outputs);
  };
  if (executor.context.OnDevice())
  {
    const Tensors            mirrored = Mirrored(executor, inputs);
    std::vector<Activations> views = inputs;
    views.insert(views.end(), mirrored.views.begin(), mirrored.views.end());
    Tensors both = RunNetwork(executor.context, network, views);
    return average(both, &both.views[inputs.size()]);
  }
  const Tensors second = RunNetwork(executor.context, network, Mirrored(executor, inputs).views);
  Tensors       first = RunNetwork(executor.context, network, inputs);
  return average(first, second.views.data());
}

/** The network's input for colour. It replaces the planes' colours, which are freed. Fluorescence has none. */
template <typename TExecutor>
Tensor
TakeColours(TExecutor executor, Planes & planes, float white)
{
  if (planes.green.Count() == 0)
  {
    return { executor.context, 0, 0, 0 };
  }
  Tensor colours =
    MakeInput(executor, planes, ColourInput{ planes.first.Data(), planes.green.Data(), planes.blue.Data(), white });
  for (Buffer<float> * plane : { &planes.first, &planes.green, &planes.blue })
  {
    *plane = Buffer<float>(executor.context, 0);
  }
  return colours;
}

/** The network's input for what is bright on a dark ground, be it fluorescence or a probability. That is despeckled. */
template <typename TExecutor>
Tensor
TakeBrightness(TExecutor executor, Planes & planes, const Setting & setting)
{
  if (planes.probability.Count() > 0)
  {
    Despeckle(executor, planes.box, planes.probability);
    return MakeBrightnessInput(executor, planes, planes.probability.Data(), 0.5F, 0);
  }
  Despeckle(executor, planes.box, planes.first);
  return MakeBrightnessInput(
    executor, planes, planes.first.Data(), planes.areCounts ? 3 : 1e-30F, setting.grid.values.rounding);
}

/** The strengths for the paper's energy: the stain that the network is given. */
template <typename TExecutor>
Buffer<float>
StainOf(TExecutor executor, const Box & box, const Activations input, bool isColour)
{
  Buffer<float> strengths(executor.context, box.Count());
  float * const out = strengths.Data();
  const auto    width = static_cast<int>(box.width);
  ForEachPixel(executor, "nuclei: stain", width, static_cast<int>(box.height), [=] CUDASEG_LAMBDA(int x, int y) {
    out[y * width + x] = isColour ? (ColourInput::DensitiesOf(input.At(x, y)).Haematoxylin(false) - 0.1F) / 0.6F
                                  : (static_cast<float>(*input.At(x, y)) - InputOfGround) / InputOfUnit;
  });
  return strengths;
}

/** What the tiles' planes become. Each list has an entry for each tile. */
struct Prediction
{
  std::vector<Tensor>        colours; ///< They have no channels for fluorescence.
  Tensors                    cells;   ///< The network's outputs.
  std::vector<Buffer<float>> stains;  ///< It is empty unless the energy is the paper's.
};

/** Runs the network on a batch of tiles. It overwrites their planes. */
template <typename TExecutor>
Prediction
Predict(TExecutor executor, std::vector<Planes> & tiles, const Setting & setting)
{
  const bool               isColour = tiles.front().green.Count() > 0 && tiles.front().probability.Count() == 0;
  std::vector<Tensor>      colours;
  std::vector<Tensor>      brightness;
  std::vector<Activations> inputs;
  for (Planes & planes : tiles)
  {
    colours.push_back(TakeColours(executor, planes, setting.white));
    inputs.push_back(isColour ? colours.back().view
                              : brightness.emplace_back(TakeBrightness(executor, planes, setting)).view);
  }
  ReturnFreedMemory();
  Prediction prediction{ std::move(colours),
                         isColour ? RunOnTwoViews(executor, NetworkFor(isColour), inputs)
                                  : RunNetwork(executor.context, NetworkFor(isColour), inputs),
                         {} };
  ReturnFreedMemory();
  for (size_t tile = 0; tile < tiles.size() && setting.model.energy.isBorder; ++tile)
  {
    prediction.stains.push_back(StainOf(executor, tiles[tile].box, inputs[tile], isColour));
  }
  return prediction;
}

/** The network judges shapes, however faint. So no vote may be much surer than a user's probability is. */
template <typename TExecutor>
void
LimitConfidence(TExecutor executor, const Planes & planes, const Activations & cells)
{
  const auto          width = static_cast<int>(planes.box.width);
  const auto          height = static_cast<int>(planes.box.height);
  const float * const probability = planes.probability.Data();
  ForEachPixel(executor, "nuclei: limit", (width + 1) / 2, (height + 1) / 2, [=] CUDASEG_LAMBDA(int x, int y) {
    uint8_t & confidence = cells.At(x, y)[Confidence];
    confidence = Min(confidence, static_cast<uint8_t>(static_cast<int>(72 + 160 * probability[2 * y * width + 2 * x])));
  });
}
} // namespace cudaseg::nuclei
