// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/operand.h"
#include "cudaseg/primitives/pack.cuh"

namespace cudaseg
{
namespace pointwise
{
inline constexpr int BlockSize = 256;

/** A thread loads this many packs of each input before it stores, to keep enough bytes in flight. */
inline constexpr int PacksPerThread = 2;

/** The widest type fills 16 bytes and the others less, so that a warp's every access is contiguous. */
template <typename... T>
inline constexpr int PackLength = PackBytes / static_cast<int>(std::max({ sizeof(T)... }));

/** A thread's share of one input. */
template <typename T, int VLength>
struct Share
{
  __device__
  Share(const Operand<T> & input, int64_t first)
  {
    CUDASEG_UNROLL
    for (int k = 0; k < PacksPerThread; ++k)
    {
      if (input.pixels != nullptr)
      {
        packs[k].Load(input.pixels + first + k * BlockSize * VLength);
        continue;
      }
      CUDASEG_UNROLL
      for (int i = 0; i < VLength; ++i)
      {
        packs[k].values[i] = input.constant.template As<T>();
      }
    }
  }

  Pack<T, VLength> packs[PacksPerThread];
};

template <int VLength, typename TFunctor, typename TOutput, typename... TInputs>
__device__ void
TransformShares(const TFunctor & functor, TOutput * output, const Share<TInputs, VLength> &... shares)
{
  CUDASEG_UNROLL
  for (int k = 0; k < PacksPerThread; ++k)
  {
    Pack<TOutput, VLength> result;
    CUDASEG_UNROLL
    for (int i = 0; i < VLength; ++i)
    {
      result.values[i] = static_cast<TOutput>(functor(shares.packs[k].values[i]...));
    }
    result.Store(output + k * BlockSize * VLength);
  }
}

/** A block takes one tile: by packs if it lies within the first `packed` pixels, and otherwise pixel by pixel. */
template <int VLength, typename TFunctor, typename TOutput, typename... TInputs>
__global__ void
TransformKernel(int64_t count, int64_t packed, TFunctor functor, TOutput * output, Operand<TInputs>... inputs)
{
  constexpr int tile = BlockSize * PacksPerThread * VLength;
  const int64_t begin = static_cast<int64_t>(blockIdx.x) * tile;
  if (begin + tile <= packed)
  {
    const int64_t first = begin + threadIdx.x * VLength;
    TransformShares<VLength>(functor, output + first, Share<TInputs, VLength>(inputs, first)...);
    return;
  }
  const int64_t end = begin + tile < count ? begin + tile : count;
#ifdef __CUDA_ARCH__
#  pragma unroll 1
#endif
  for (int64_t i = begin + threadIdx.x; i < end; i += BlockSize)
  {
    output[i] = static_cast<TOutput>(functor(inputs[i]...));
  }
}
} // namespace pointwise

/** Sets `output[i] = functor(inputs[i]...)` for 0 .. count - 1. The output may be one of the inputs. */
template <typename TFunctor, typename TOutput, typename... TInputs>
void
Transform(Gpu              gpu,
          const char *     name,
          int64_t          count,
          const TFunctor & functor,
          TOutput *        output,
          const Operand<TInputs> &... inputs)
{
  if (count <= 0)
  {
    return;
  }
  constexpr int length = pointwise::PackLength<TOutput, TInputs...>;
  const bool    aligned =
    (Pack<TOutput, length>::IsAligned(output) && ... && Pack<TInputs, length>::IsAligned(inputs.pixels));
  const int64_t tiles = DivideUp(count, pointwise::BlockSize * pointwise::PacksPerThread * length);
  Launch(gpu,
         name,
         pointwise::TransformKernel<length, TFunctor, TOutput, TInputs...>,
         { dim3(static_cast<unsigned>(tiles)), dim3(pointwise::BlockSize) },
         count,
         aligned ? count : 0,
         functor,
         output,
         inputs...);
}
} // namespace cudaseg
