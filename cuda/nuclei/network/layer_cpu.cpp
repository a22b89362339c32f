// SPDX-License-Identifier: Apache-2.0

#include "nuclei/network/layer.h"
#include "cudaseg/runtime/parallel.h"
#include "primitives/portable_math.h"

#include <algorithm>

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
constexpr int  GroupChannels = HWY_MAX(2 * Channels, 16); // No block straddles two groups of this many channels.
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

/** The sum of the products of each two neighbouring bytes. The instructions here are named because VNNI is in none of
 * the instruction sets that the engine is compiled for. */
template <bool TIsWide = IsWide>
HWY_INLINE Halves
PairProducts(Words inputs, Words weights)
{
  if constexpr (TIsWide)
  {
    Halves pairs;
    asm("vpmaddubsw %2, %1, %0" : "=v"(pairs) : "v"(inputs), "v"(weights));
    return pairs;
  }
  else
  {
    const auto in = Load<Halves>(&inputs);
    const auto by = Load<Halves>(&weights);
    return (in & 255) * (((by & 255) ^ 128) - 128) + (in >> 8) * (by >> 8);
  }
}

/** The sum of each word's two halves. */
template <bool TIsWide = IsWide>
HWY_INLINE Words
SumHalves(Halves pairs)
{
  if constexpr (TIsWide)
  {
    Words fours;
    asm("vpmaddwd %2, %1, %0" : "=v"(fours) : "v"(pairs), "v"(Halves{} + 1));
    return fours;
  }
  else
  {
    const auto words = Load<Words>(&pairs);
    return (((words & 0xffff) ^ 0x8000) - 0x8000) + (words >> 16);
  }
}

/** Adds to each word the four products of its bytes, which VNNI does in one instruction. */
template <bool THasVnni>
HWY_INLINE Words
AddProducts(Words sums, Words inputs, Words weights)
{
  if constexpr (THasVnni && Channels == 16)
  {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
  }
  else
  {
    return sums + SumHalves(PairProducts(inputs, weights));
  }
}

/** Turns bytes into words, and back. For AVX2 the compiler would convert them one at a time. */
template <int TChannels = Channels>
HWY_INLINE Words
LoadBytes(const uint8_t * from)
{
  if constexpr (TChannels == 8)
  {
    Words words;
    asm("vpmovzxbd %1, %0" : "=x"(words) : "m"(*reinterpret_cast<const uint8_t (*)[TChannels]>(from)));
    return words;
  }
  else
  {
    return __builtin_convertvector(Load<Bytes>(from), Words);
  }
}

template <int TChannels = Channels>
HWY_INLINE void
StoreBytes(Words words, uint8_t * to)
{
  if constexpr (TChannels == 8)
  {
    // Each half of the vector packs its four words into its first.
    asm("vpackusdw %0, %0, %0\n\tvpackuswb %0, %0, %0" : "+x"(words));
    const uint32_t packed[] = { static_cast<uint32_t>(words[0]), static_cast<uint32_t>(words[TChannels / 2]) };
    memcpy(to, packed, sizeof(packed));
  }
  else
  {
    const Bytes bytes = __builtin_convertvector(words, Bytes);
    memcpy(to, &bytes, sizeof(bytes));
  }
}

/** Computes a block of `TPixels` from x on and `TVectors` from `channel` on, whose sums stay in registers. */
template <bool THasVnni, int TVectors, int TPixels>
HWY_INLINE void
ConvolveBlock(const Layer & layer, const uint8_t * pairable, int x, int y, int channel)
{
  const int       channels = layer.output.channels;
  const int       step = layer.stride * layer.input.channels;
  const int32_t * weights = layer.weights + channel;
  Words           sums[TPixels][TVectors] = {};
  pairable += channel / GroupChannels * layer.kernel * layer.WordsInRow();
  for (int row = 0; row < layer.kernel; ++row)
  {
    const uint8_t * under = layer.Under(x, y, row);
    for (int word = layer.WordsInRow(); word > 0; --word, under += 4, weights += channels, ++pairable)
    {
      // Two words whose products can be added in 16 bits are widened together, which saves a multiplication in four.
      for (; !THasVnni && word > 0 && *pairable != 0; word -= 2, under += 8, weights += 2 * channels, pairable += 2)
      {
        CUDASEG_UNROLLED
        for (int i = 0; i < TPixels * TVectors; ++i)
        {
          const uint8_t * const inputs = under + i / TVectors * step;
          const int32_t * const by = weights + i % TVectors * Channels;
          sums[i / TVectors][i % TVectors] +=
            SumHalves(PairProducts(Words{} + Load<int32_t>(inputs), Load<Words>(by)) +
                      PairProducts(Words{} + Load<int32_t>(inputs + 4), Load<Words>(by + channels)));
        }
      }
      if (word == 0)
      {
        break;
      }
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
        value += LoadBytes(layer.coarse.At(at >> 1, y >> 1) + first) * Load<Words>(scales + 2 * channels);
      }
      value >>= Layer::FractionBits;
      value = value > 0 ? value : 0;
      StoreBytes(value < layer.most ? value : layer.most, layer.output.At(at, y) + first);
    }
  }
}

template <bool THasVnni, int TVectors>
HWY_NOINLINE void
ConvolveRow(const Layer & shared, const uint8_t * pairable, int y)
{
  constexpr int Pixels = Channels == 16 ? 8 : 4;
  const Layer   layer = shared;
  for (int x = 0; x < layer.output.width; x += Pixels)
  {
    for (int channel = 0; channel < layer.output.channels; channel += TVectors * Channels)
    {
      ConvolveBlock<THasVnni, TVectors, Pixels>(layer, pairable, x, y, channel);
    }
  }
}

bool
HasVnni()
{
#if HWY_ARCH_X86
  return Channels == 16 && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

/** For each group of channels and each word of weights, whether the products of that word and of the next in the
 * kernel's row have sums that fit in 16 bits, whatever the inputs. VNNI has no use for it. */
std::vector<uint8_t>
ListPairable(const Layer & layer)
{
  constexpr int        MostWeight = INT16_MAX / 127;
  const int            channels = layer.output.channels;
  const int            words = layer.kernel * layer.WordsInRow();
  std::vector<uint8_t> pairable(DivideUp(channels, GroupChannels) * words);
  for (int word = 0; word < words && !HasVnni(); ++word)
  {
    for (int channel = 0; channel < channels && (word + 1) % layer.WordsInRow() != 0; channel += GroupChannels)
    {
      const auto * const first = reinterpret_cast<const int8_t *>(layer.weights + word * channels + channel);
      const auto * const second = first + 4 * channels;
      int                most = 0;
      for (int i = 0; i < 4 * std::min(GroupChannels, channels - channel); i += 2)
      {
        // The weights of one sign add up to half of this at most.
        most = std::max(most,
                        std::abs(first[i]) + std::abs(first[i + 1]) + std::abs(second[i]) + std::abs(second[i + 1]) +
                          std::abs(first[i] + first[i + 1] + second[i] + second[i + 1]));
      }
      pairable[channel / GroupChannels * words + word] = most <= 2 * MostWeight ? 1 : 0;
    }
  }
  return pairable;
}

void
ConvolveInnerRow(const Layer & layer, const uint8_t * pairable, int y)
{
  const bool isEven = layer.output.channels % (2 * Channels) == 0;
  if (HasVnni())
  {
    (isEven ? ConvolveRow<Channels == 16, 2> : ConvolveRow<Channels == 16, 1>)(layer, pairable, y);
    return;
  }
  (isEven ? ConvolveRow<false, 2> : ConvolveRow<false, 1>)(layer, pairable, y);
}
} // namespace cudaseg::nuclei::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::nuclei
{
HWY_EXPORT(ListPairable);
HWY_EXPORT(ConvolveInnerRow);

namespace
{
void
ConvolveLayer(Cpu cpu, const Layer & layer)
{
  const Activations & out = layer.output;
  std::fill(out.At(-1, -1), out.At(0, 0), 0);
  std::fill(out.At(0, out.height), out.bytes + out.Bytes(), 0);
  const std::vector<uint8_t> pairable = HWY_DYNAMIC_DISPATCH(ListPairable)(layer);
  ParallelRanges(cpu.context, out.height, 4, [&](int64_t begin, int64_t end) {
    for (auto y = static_cast<int>(begin); y < end; ++y)
    {
      HWY_DYNAMIC_DISPATCH(ConvolveInnerRow)(layer, pairable.data(), y);
      std::fill(out.At(out.width, y), out.At(0, y + 1), 0);
    }
  });
}
} // namespace

void
Convolve(Cpu cpu, const std::vector<Layer> & layers)
{
  std::for_each(layers.begin(), layers.end(), [&](const Layer & layer) { ConvolveLayer(cpu, layer); });
}
} // namespace cudaseg::nuclei
#endif
