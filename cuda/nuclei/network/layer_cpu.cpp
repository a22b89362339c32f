// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/layer.h"
#include "cudaseg/runtime/parallel.h"
#include "primitives/portable_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nuclei/network/layer_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::nuclei::HWY_NAMESPACE
{
// The lanes of a vector are output channels.
constexpr int Channels =
  HWY_ARCH_X86 ? HWY_MAX(hwy::HWY_NAMESPACE::MaxLanes(hwy::HWY_NAMESPACE::ScalableTag<int32_t>()), 4) : 4;
constexpr bool IsWide = Channels > 4;
using Words [[gnu::vector_size(4 * Channels)]] = int32_t;
using Halves [[gnu::vector_size(4 * Channels)]] = int16_t;
using Bytes [[gnu::vector_size(Channels)]] = uint8_t;

template <typename T>
HWY_INLINE T
Load(const void * from)
{
  T value;
  memcpy(&value, from, sizeof(value));
  return value;
}

/** Adds to each word the four products of its bytes. The instructions are named because VNNI, which does it in one, is
 * in none of the instruction sets that the engine is compiled for. */
template <bool THasVnni>
HWY_INLINE Words
AddProducts(Words sums, Words inputs, Words weights)
{
  if constexpr (THasVnni && Channels == 16)
  {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
  }
  else if constexpr (IsWide)
  {
    Halves pairs;
    Words  fours;
    asm("vpmaddubsw %2, %1, %0" : "=v"(pairs) : "v"(inputs), "v"(weights));
    asm("vpmaddwd %2, %1, %0" : "=v"(fours) : "v"(pairs), "v"(Halves{} + 1));
    return sums + fours;
  }
  else
  {
    const auto in = Load<Halves>(&inputs);
    const auto by = Load<Halves>(&weights);
    const auto pairs = (in & 255) * (((by & 255) ^ 128) - 128) + (in >> 8) * (by >> 8);
    const auto words = Load<Words>(&pairs);
    return sums + (((words & 0xffff) ^ 0x8000) - 0x8000) + (words >> 16);
  }
}

/** Computes a block of `TPixels` from x on and `TVectors` from `channel` on, whose sums stay in registers. */
template <bool THasVnni, int TVectors, int TPixels>
HWY_INLINE void
ConvolveBlock(const Layer & layer, int x, int y, int channel)
{
  const int       channels = layer.output.channels;
  const int       step = layer.stride * layer.input.channels;
  const int32_t * weights = layer.weights + channel;
  Words           sums[TPixels][TVectors] = {};
  for (int row = 0; row < layer.kernel; ++row)
  {
    const uint8_t * under = layer.Under(x, y, row);
    for (int word = layer.WordsInRow(); word > 0; --word, under += 4, weights += channels)
    {
      CUDASEG_UNROLLED
      for (int i = 0; i < TPixels * TVectors; ++i)
      {
        const int pixel = i / TVectors;
        Words &   sum = sums[pixel][i % TVectors];
        sum = AddProducts<THasVnni>(
          sum, Words{} + Load<int32_t>(under + pixel * step), Load<Words>(weights + i % TVectors * Channels));
      }
    }
  }
  CUDASEG_UNROLLED
  for (int i = 0; i < TPixels * TVectors; ++i)
  {
    const int at = x + i / TVectors;
    const int first = channel + i % TVectors * Channels;
    if (at < layer.output.width)
    {
      const int32_t * const scales = layer.scales + first;
      Words value = sums[i / TVectors][i % TVectors] * Load<Words>(scales) + Load<Words>(scales + channels);
      if (layer.coarse.bytes != nullptr)
      {
        value += __builtin_convertvector(Load<Bytes>(layer.coarse.At(at >> 1, y >> 1) + first), Words) *
                 Load<Words>(scales + 2 * channels);
      }
      value >>= Layer::FractionBits;
      value = value > 0 ? value : 0;
      const Bytes bytes = __builtin_convertvector(value < layer.most ? value : layer.most, Bytes);
      memcpy(layer.output.At(at, y) + first, &bytes, sizeof(bytes));
    }
  }
}

template <bool THasVnni, int TVectors>
HWY_NOINLINE void
ConvolveRow(const Layer & shared, int y)
{
  constexpr int Pixels = Channels == 16 ? 8 : 4;
  const Layer   layer = shared;
  for (int x = 0; x < layer.output.width; x += Pixels)
  {
    for (int channel = 0; channel < layer.output.channels; channel += TVectors * Channels)
    {
      ConvolveBlock<THasVnni, TVectors, Pixels>(layer, x, y, channel);
    }
  }
}

void
ConvolveInnerRow(const Layer & layer, int y)
{
  const bool isEven = layer.output.channels % (2 * Channels) == 0;
#if HWY_ARCH_X86
  if (Channels == 16 && __builtin_cpu_supports("avx512vnni"))
  {
    (isEven ? ConvolveRow<Channels == 16, 2> : ConvolveRow<Channels == 16, 1>)(layer, y);
    return;
  }
#endif
  (isEven ? ConvolveRow<false, 2> : ConvolveRow<false, 1>)(layer, y);
}
} // namespace cudaseg::nuclei::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::nuclei
{
HWY_EXPORT(ConvolveInnerRow);

void
Convolve(Cpu cpu, const Layer & layer)
{
  const Activations & out = layer.output;
  std::fill(out.At(-1, -1), out.At(0, 0), 0);
  std::fill(out.At(0, out.height), out.bytes + out.Bytes(), 0);
  ParallelRanges(cpu.context, out.height, 4, [&](int64_t begin, int64_t end) {
    for (auto y = static_cast<int>(begin); y < end; ++y)
    {
      HWY_DYNAMIC_DISPATCH(ConvolveInnerRow)(layer, y);
      std::fill(out.At(out.width, y), out.At(0, y + 1), 0);
    }
  });
}
} // namespace cudaseg::nuclei
#endif
