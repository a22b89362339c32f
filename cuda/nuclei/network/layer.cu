// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/layer.h"
#include "nuclei/tiles/batch.cuh"
#include "primitives/portable_math.h"

namespace cudaseg::nuclei
{
namespace
{
/** A thread computes four channels of this many pixels of a row. Neighbouring threads have neighbouring channels, so
 * they share their inputs, and their weights and outputs coalesce. */
constexpr int Run = 8;

/** A layer, and how its output is shared among threads. */
struct LayerWork
{
  Layer   layer;
  int     runs; ///< In a row.
  int64_t count;
};

/** The threads share the frame and the slack: first the top row, then the sides, and then all that is below. */
__device__ void
ClearFrame(const Activations & out)
{
  const int words = out.channels / 4;
  const int top = out.width + 2;
  const int sides = 2 * out.height;
  for (int64_t thread = GlobalThread(); thread < (2 * top + sides + Activations::Slack) * words;
       thread += GlobalThreads())
  {
    const int       i = static_cast<int>(thread) / words - top;
    uint8_t * const pixel = i < 0       ? out.At(i + top - 1, -1)
                            : i < sides ? out.At(i % 2 == 0 ? -1 : out.width, i / 2)
                                        : out.At(i - sides - 1, out.height);
    reinterpret_cast<uint32_t *>(pixel)[static_cast<int>(thread) % words] = 0;
  }
}

__global__ void
ConvolveKernel(const LayerWork * works)
{
  const auto [layer, runs, count] = works[blockIdx.y];
  ClearFrame(layer.output);
  const int channels = layer.output.channels;
  const int step = layer.stride * layer.input.channels / 4;
  for (int64_t thread = GlobalThread(); thread < count; thread += GlobalThreads())
  {
    const auto      i = static_cast<int>(thread);
    const int       channel = i % (channels / 4) * 4;
    const int       x = i / (channels / 4) % runs * Run;
    const int       y = i / (channels / 4) / runs;
    const int32_t * weights = layer.weights + channel;
    int32_t         sums[Run][4] = {};
    for (int row = 0; row < layer.kernel; ++row)
    {
      const auto * under = reinterpret_cast<const int32_t *>(layer.Under(x, y, row));
      for (int word = layer.WordsInRow(); word > 0; --word, ++under, weights += channels)
      {
        const int4 by = *reinterpret_cast<const int4 *>(weights);
        CUDASEG_UNROLLED
        for (int pixel = 0; pixel < Run; ++pixel)
        {
          const int32_t inputs = under[pixel * step];
          sums[pixel][0] = __dp4a(inputs, by.x, sums[pixel][0]);
          sums[pixel][1] = __dp4a(inputs, by.y, sums[pixel][1]);
          sums[pixel][2] = __dp4a(inputs, by.z, sums[pixel][2]);
          sums[pixel][3] = __dp4a(inputs, by.w, sums[pixel][3]);
        }
      }
    }
    CUDASEG_UNROLLED
    for (int pixel = 0; pixel < Run; ++pixel)
    {
      if (x + pixel < layer.output.width)
      {
        const uint32_t coarse =
          layer.coarse.bytes != nullptr
            ? *reinterpret_cast<const uint32_t *>(layer.coarse.At((x + pixel) >> 1, y >> 1) + channel)
            : 0;
        uint32_t bytes = 0;
        CUDASEG_UNROLLED
        for (int k = 0; k < 4; ++k)
        {
          const int32_t * scales = layer.scales + channel + k;
          const int32_t   value = sums[pixel][k] * scales[0] + scales[channels] +
                                  static_cast<int32_t>(coarse >> (8 * k) & 255) * scales[2 * channels];
          bytes |= static_cast<uint32_t>(portable::Clamp(value >> Layer::FractionBits, 0, layer.most)) << (8 * k);
        }
        *reinterpret_cast<uint32_t *>(layer.output.At(x + pixel, y) + channel) = bytes;
      }
    }
  }
}
} // namespace

void
Convolve(Gpu gpu, const std::vector<Layer> & layers)
{
  std::vector<LayerWork> works;
  for (const Layer & layer : layers)
  {
    const Activations & out = layer.output;
    const int           runs = (out.width + Run - 1) / Run;
    works.push_back({ layer, runs, int64_t{ runs } * out.height * (out.channels / 4) });
  }
  LaunchForTiles(gpu, "nuclei: network", ConvolveKernel, works, 1, 128);
}
} // namespace cudaseg::nuclei
