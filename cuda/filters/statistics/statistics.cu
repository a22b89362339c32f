// SPDX-License-Identifier: Apache-2.0
#include "filters/statistics/strands.h"
#include "cudaseg/primitives/pack.cuh"
#include "runtime/thrust.cuh"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

namespace cudaseg::statistics
{
namespace
{
/** Rows that a thread loads before it adds any, to keep enough bytes in flight. */
constexpr int RowsAtOnce = 4;

/** A strand's result from its number. The type is a run-time argument, so that Thrust is compiled once for all. */
template <typename TResult>
struct StrandReader
{
  const void * pixels;
  int64_t      count;
  int64_t      type; ///< Its position in PixelTypes.

  // Thrust calls it from dozens of unrolled places, and a copy in each takes nvcc over a minute.
#ifdef __CUDACC__
  __noinline__
#endif
    CUDASEG_HD TResult
    operator()(int64_t number) const
  {
    return ReadAs(PixelTypes{}, 0, number);
  }

  template <typename T, typename... TOthers>
  CUDASEG_HD TResult
  ReadAs(TypeList<T, TOthers...>, [[maybe_unused]] int position, int64_t number) const
  {
    if constexpr (sizeof...(TOthers) > 0)
    {
      if (position != type)
      {
        return ReadAs(TypeList<TOthers...>{}, position + 1, number);
      }
    }
    return Read(static_cast<const T *>(pixels), number);
  }

  template <typename T>
  CUDASEG_HD TResult
  Read(const T * typed, int64_t number) const
  {
    using Row = Pack<T, StrandWidth<T>>;
    if (!Row::IsAligned(typed) || number / StrandsPerTile >= count / TilePixels<T>)
    {
      return ReadStrand<TResult>(typed, count, number);
    }
    Strand<T, TResult> strand;
    const T *          top = typed + StrandStart<T>(number);
#ifdef __CUDA_ARCH__
#  pragma unroll 1
#endif
    for (int first = 0; first < TileRows; first += RowsAtOnce)
    {
      Row rows[RowsAtOnce];
      CUDASEG_UNROLL
      for (int k = 0; k < RowsAtOnce; ++k)
      {
        rows[k].Load(top + (first + k) * TileWidth<T>);
      }
      CUDASEG_UNROLL
      for (int i = 0; i < RowsAtOnce * StrandWidth<T>; ++i)
      {
        strand.Add(i % StrandWidth<T>, rows[i / StrandWidth<T>].values[i % StrandWidth<T>]);
      }
    }
    return strand.Result();
  }
};

/** Exactly associative and commutative, as Thrust needs for a result that never varies. */
struct Merge
{
  template <typename TResult>
  CUDASEG_HD TResult
  operator()(TResult a, const TResult & b) const
  {
    return a += b;
  }
};

template <typename... T>
int64_t
PositionOf(ElementType type, TypeList<T...>)
{
  const ElementType types[] = { ElementType::Of<T>()... };
  return std::find(std::begin(types), std::end(types), type) - std::begin(types);
}

template <typename TResult>
void
Reduce(Gpu gpu, const char * name, ConstPixels input, int64_t count, TResult & result)
{
  const int64_t                            tiles = DivideUp(count * input.Type().bytes, TilePixels<uint8_t>);
  const StrandReader<TResult>              reader{ input.Data(), count, PositionOf(input.Type(), PixelTypes{}) };
  const thrust::counting_iterator<int64_t> first(0);
  WithThrust(gpu, name, [&](const auto & policy) {
    result = thrust::transform_reduce(policy, first, first + tiles * StrandsPerTile, reader, result, Merge{});
  });
}
} // namespace

void
Gather(Gpu gpu, ConstPixels input, int64_t count, ValueRange & result)
{
  Reduce(gpu, "range", input, count, result);
}

void
Gather(Gpu gpu, ConstPixels input, int64_t count, Statistics & result)
{
  Reduce(gpu, "statistics", input, count, result);
}
} // namespace cudaseg::statistics
