// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/network.h"
#include "support/backends.h"

#include <algorithm>
#include <array>
#include <random>

namespace cudaseg::test
{
namespace
{
using namespace nuclei;

CUDASEG_BACKEND_SUITE(NucleusNetwork);

/** A layer with random weights, and inputs that are often extreme. */
struct RandomLayer
{
  RandomLayer(unsigned seed, int kernelSize, int step, int from, int to)
    : random(seed)
    , kernel(kernelSize)
    , stride(step)
    , input{ nullptr, step * (2 + 2 * Below(10)), step * (2 + 2 * Below(2)), from }
    , output{ nullptr, input.width / step, input.height / step, to }
    , coarse{ nullptr, output.width / 2, output.height / 2, to }
    , inputs(Filled(input))
    , coarses(Filled(coarse))
    , hasCoarse(seed % 2 != 0)
    , weights(static_cast<size_t>(kernel * kernel * from * to))
  {
    std::generate(
      weights.begin(), weights.end(), [&] { return static_cast<int8_t>(std::clamp(Below(401) - 200, -127, 127)); });
    for (const int most : { 100, 1 << 23, 1 << 16 })
    {
      std::generate_n(std::back_inserter(scales), to, [&] { return Below(most); });
    }
  }

  int
  Below(int end)
  {
    return static_cast<int>(random() % end);
  }

  std::vector<uint8_t>
  Filled(Activations shape)
  {
    std::vector<uint8_t> bytes(shape.Bytes());
    shape.bytes = bytes.data();
    for (int y = 0; y < shape.height; ++y)
    {
      std::generate(shape.At(0, y), shape.At(shape.width, y), [&] { return std::clamp(Below(200) - 40, 0, 127); });
    }
    return bytes;
  }

  /** By the definition, with the frame. */
  std::vector<uint8_t>
  Expected() const
  {
    const auto at = [](const Activations & shape, int x, int y, int channel) {
      return ((y + 1) * (shape.width + 2) + x + 1) * shape.channels + channel;
    };
    std::vector<uint8_t> bytes(output.Bytes());
    for (int i = 0; i < output.width * output.height * output.channels; ++i)
    {
      const int to = i % output.channels;
      const int x = i / output.channels % output.width;
      const int y = i / output.channels / output.width;
      int64_t   sum = 0;
      for (int j = 0; j < kernel * kernel * input.channels; ++j)
      {
        const int tap = j / input.channels;
        const int reach = (kernel - 1) / 2;
        sum +=
          int64_t{ weights[(j / 4 * output.channels + to) * 4 + j % 4] } *
          inputs[at(input, x * stride + tap % kernel - reach, y * stride + tap / kernel - reach, j % input.channels)];
      }
      sum = sum * scales[to] + scales[output.channels + to] +
            (hasCoarse ? coarses[at(coarse, x / 2, y / 2, to)] * scales[2 * output.channels + to] : 0);
      bytes[at(output, x, y, to)] = static_cast<uint8_t>(std::clamp<int64_t>(sum / 65536, 0, 255));
    }
    return bytes;
  }

  std::vector<uint8_t>
  Computed(Context & context) const
  {
    const Buffer<uint8_t> in(context, inputs);
    const Buffer<uint8_t> skipped(context, coarses);
    const Buffer<uint8_t> out(context, std::vector<uint8_t>(output.Bytes(), 99));
    const Buffer<int32_t> factors(context, scales);
    const Buffer<int8_t>  words(context, weights);
    const auto            placed = [](Activations shape, uint8_t * bytes) {
      shape.bytes = bytes;
      return shape;
    };
    Convolve(context,
             { Layer{ placed(input, in.Data()),
                      placed(coarse, hasCoarse ? skipped.Data() : nullptr),
                      placed(output, out.Data()),
                      kernel,
                      stride,
                      255,
                      factors.Data(),
                      reinterpret_cast<const int32_t *>(words.Data()) } });
    return ToVector(context, out);
  }

  std::mt19937         random;
  int                  kernel;
  int                  stride;
  Activations          input;
  Activations          output;
  Activations          coarse;
  std::vector<uint8_t> inputs;
  std::vector<uint8_t> coarses;
  bool                 hasCoarse;
  std::vector<int8_t>  weights;
  std::vector<int32_t> scales;
};

TYPED_TEST(NucleusNetwork, ALayerGivesTheBytesOfItsDefinition)
{
  unsigned seed = 0;
  for (const auto & [kernel, stride, from, to] :
       { std::array{ 4, 2, 4, 32 }, { 3, 1, 16, 16 }, { 3, 2, 32, 48 }, { 1, 1, 64, 32 }, { 3, 1, 48, 64 } })
  {
    for (int trial = 0; trial < 2; ++trial)
    {
      const RandomLayer layer(++seed, kernel, stride, from, to);
      const auto        check = [&, expected = layer.Expected()](const ContextOptions & where) {
        Context context(where);
        EXPECT_TRUE(SameBytes(layer.Computed(context), expected)) << seed;
      };
      TypeParam::value == Backend::Cpu ? ForEachCpuSetUp(check) : check(On(Backend::Cuda));
    }
  }
}

/** A CPU adds the products of two words in 16 bits where it can. With inputs of 127, four weights may add up to 258. */
TEST(CpuNucleusNetwork, SumsAtTheLimitOf16BitsAreExact)
{
  for (const int sign : { 1, -1 })
  {
    for (const int last : { 66, 67 })
    {
      RandomLayer layer(2, 3, 1, 16, 32);
      std::replace_if(layer.inputs.begin(), layer.inputs.end(), [](uint8_t value) { return value > 0; }, 127);
      for (size_t i = 0; i < layer.weights.size(); ++i)
      {
        // Only one channel of some words has the larger weight, so that words with and without it lie side by side.
        layer.weights[i] = static_cast<int8_t>(sign * (i % 4 == 1 && i / 4 % 97 == 0 ? last : 64));
      }
      std::fill_n(layer.scales.begin(), 32, 10 * sign);
      std::fill_n(layer.scales.begin() + 32, 32, 0);
      ForEachCpuSetUp([&, expected = layer.Expected()](const ContextOptions & where) {
        Context context(where);
        EXPECT_TRUE(SameBytes(layer.Computed(context), expected)) << sign * last;
      });
    }
  }
}
} // namespace
} // namespace cudaseg::test
