// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/network/inputs.h"
#include "nuclei/process/votes.h"
#include "nuclei/survey/setting.h"

/** The step from a tile's planes to the network's votes. */
namespace cudaseg::nuclei
{
/** The steps of a search need blocks of other sizes, and the pool would keep them all. */
inline void
ReturnFreedMemory()
{
  TrimHostPool(size_t{ 6 } << 20);
}

/** The mean of the network's outputs for an input and for its mirror image about the rising diagonal. The two err
 * differently, so the mean is more often right, and changes less when the image is moved. */
template <typename TExecutor>
Tensor
RunOnTwoViews(TExecutor executor, const Network & network, const Activations & from)
{
  Tensor            mirrored(executor.context, from.height, from.width, from.channels);
  const Activations to = mirrored.view;
  mirrored.buffer.Zero();
  ForEachPixel(executor, "nuclei: mirror", to.width, to.height, [=] CUDASEG_LAMBDA(int x, int y) {
    *reinterpret_cast<uint32_t *>(to.At(x, y)) =
      *reinterpret_cast<const uint32_t *>(from.At(from.width - 1 - y, from.height - 1 - x));
  });
  const Tensor second = RunNetwork(executor.context, network, to);
  mirrored.buffer = Buffer<uint8_t>(executor.context, 0);
  Tensor            first = RunNetwork(executor.context, network, from);
  const Activations cells = first.view;
  const Activations others = second.view;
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
  return first;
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

/** Runs the network. What is bright on a dark ground, be it fluorescence or a probability, is despeckled first. For the
 * paper's energy, `strengths` gets the stain that the network is given. */
template <typename TExecutor>
Tensor
Predict(TExecutor           executor,
        Planes &            planes,
        const Activations & colours,
        const Setting &     setting,
        Buffer<float> &     strengths)
{
  const bool hasProbability = planes.probability.Count() > 0;
  const bool isColour = colours.channels > 0 && !hasProbability;
  Tensor     brightness(executor.context, 0, 0, 0);
  if (hasProbability)
  {
    Despeckle(executor, planes.box, planes.probability);
    brightness = MakeBrightnessInput(executor, planes, planes.probability.Data(), 0.5F, 0);
  }
  else if (!isColour)
  {
    Despeckle(executor, planes.box, planes.first);
    brightness = MakeBrightnessInput(
      executor, planes, planes.first.Data(), planes.areCounts ? 3 : 1e-30F, setting.grid.values.rounding);
  }
  const Activations input = isColour ? colours : brightness.view;
  ReturnFreedMemory();
  Tensor cells = isColour ? RunOnTwoViews(executor, NetworkFor(isColour), input)
                          : RunNetwork(executor.context, NetworkFor(isColour), input);
  ReturnFreedMemory();
  if (setting.model.energy.isBorder)
  {
    strengths = Buffer<float>(executor.context, planes.box.Count());
    float * const out = strengths.Data();
    const auto    width = static_cast<int>(planes.box.width);
    ForEachPixel(
      executor, "nuclei: stain", width, static_cast<int>(planes.box.height), [=] CUDASEG_LAMBDA(int x, int y) {
        out[y * width + x] = isColour ? (ColourInput::DensitiesOf(input.At(x, y)).Haematoxylin(false) - 0.1F) / 0.6F
                                      : (static_cast<float>(*input.At(x, y)) - InputOfGround) / InputOfUnit;
      });
  }
  return cells;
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
