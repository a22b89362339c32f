// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/layer.h"
#include "cudaseg/runtime/launch.cuh"
#include "primitives/portable_math.h"

namespace cudaseg::nuclei
{
namespace
{
/** A thread computes four channels of this many pixels of a row. Neighbouring threads have neighbouring channels, so
 * they share their inputs, and their weights and outputs coalesce. */
constexpr int Run = 8;

__global__ void
ConvolveKernel(Layer layer, int runs, int64_t count)
{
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
Convolve(Gpu gpu, const Layer & layer)
{
  const Activations & out = layer.output;
  const int           runs = (out.width + Run - 1) / Run;
  const int64_t       count = int64_t{ runs } * out.height * (out.channels / 4);
  gpu.context.Fill(out.bytes, 0, out.Bytes());
  Launch(gpu, "nuclei: network", ConvolveKernel, GridFor(count, 128), layer, runs, count);
}
} // namespace cudaseg::nuclei
