// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/statistics/statistics.h"
#include "cudaseg/runtime/executor.h"
#include "cudaseg/runtime/shape.h"

/** The order in which real pixels are added.
 *
 * The array is cut into tiles of 32 rows of 512 bytes. A strand is 16 bytes of each row of a tile, so a warp reads a
 * tile row by row. Each column of a strand is added from the top, then the columns from the left, and the strands'
 * sums go into an OrderFreeSum. */
namespace cudaseg::statistics
{
inline constexpr int StrandBytes = 16;
inline constexpr int StrandsPerTile = 32;
inline constexpr int TileRows = 32;

template <typename T>
inline constexpr int StrandWidth = StrandBytes / static_cast<int>(sizeof(T));
template <typename T>
inline constexpr int TileWidth = StrandsPerTile * StrandWidth<T>;
template <typename T>
inline constexpr int TilePixels = TileRows * TileWidth<T>;

template <typename T>
struct Extremes
{
  T minimum = std::numeric_limits<T>::max();
  T maximum = std::numeric_limits<T>::lowest();

  CUDASEG_HD void
  Add(T value)
  {
    minimum = value < minimum ? value : minimum;
    maximum = value > maximum ? value : maximum;
  }

  /** Adding 0 turns -0 into +0, or the order of the pixels would choose between them. */
  CUDASEG_HD ValueRange
  Range() const
  {
    return { static_cast<double>(minimum) + 0.0, static_cast<double>(maximum) + 0.0 };
  }
};

/** Exact sums of up to a tile of integers, in the narrowest types that hold them. */
template <typename T>
struct IntegerSums
{
  using Wide = std::conditional_t<sizeof(T) == 4, int64_t, int32_t>;
  using Square = std::make_unsigned_t<Wide>;

  Wide                                                   sum = 0;
  std::conditional_t<sizeof(T) == 1, uint32_t, uint64_t> lowSquares = 0;
  uint64_t                                               highSquares = 0;

  CUDASEG_HD void
  Add(T value)
  {
    sum += value;
    const Square square = static_cast<Square>(value) * static_cast<Square>(value);
    lowSquares += static_cast<uint32_t>(square);
    if constexpr (sizeof(T) == 4)
    {
      highSquares += square >> 32;
    }
  }

  CUDASEG_HD Statistics
  With(const ValueRange & range) const
  {
    return { range, { 0, sum }, { static_cast<int64_t>(highSquares), static_cast<int64_t>(lowSquares) }, 0 };
  }
};

/** The sum of a strand's columns. */
template <typename T>
CUDASEG_HD OrderFreeSum
AddColumns(const double * columns)
{
  double sum = columns[0];
  for (int column = 1; column < StrandWidth<T>; ++column)
  {
    sum += columns[column];
  }
  return OrderFreeSum(sum);
}

/** Gathers one strand's TResult, a ValueRange or Statistics without their count. */
template <typename T, typename TResult>
class Strand
{
public:
  CUDASEG_HD void
  Add([[maybe_unused]] int column, T value)
  {
    m_Extremes.Add(value);
    if constexpr (std::is_same_v<TResult, Statistics> && std::is_integral_v<T>)
    {
      m_Sums.Add(value);
    }
    else if constexpr (std::is_same_v<TResult, Statistics>)
    {
      const double real = value;
      m_Sums.sum[column] += real;
      m_Sums.squares[column] += real * real;
    }
  }

  CUDASEG_HD TResult
  Result() const
  {
    if constexpr (std::is_same_v<TResult, ValueRange>)
    {
      return m_Extremes.Range();
    }
    else if constexpr (std::is_integral_v<T>)
    {
      return m_Sums.With(m_Extremes.Range());
    }
    else
    {
      return { m_Extremes.Range(), AddColumns<T>(m_Sums.sum), AddColumns<T>(m_Sums.squares), 0 };
    }
  }

private:
  struct RealSums
  {
    double sum[StrandWidth<T>] = {};
    double squares[StrandWidth<T>] = {};
  };

  Extremes<T>                                                         m_Extremes;
  std::conditional_t<std::is_integral_v<T>, IntegerSums<T>, RealSums> m_Sums;
};

/** The index of a strand's first pixel. */
template <typename T>
CUDASEG_HD int64_t
StrandStart(int64_t number)
{
  return number / StrandsPerTile * TilePixels<T> + number % StrandsPerTile * StrandWidth<T>;
}

/** Reads a strand pixel by pixel, as far as the array goes. */
template <typename TResult, typename T>
CUDASEG_HD TResult
ReadStrand(const T * pixels, int64_t count, int64_t number)
{
  Strand<T, TResult> strand;
  const int64_t      start = StrandStart<T>(number);
  for (int64_t row = start; row < start + TilePixels<T> && row < count; row += TileWidth<T>)
  {
    for (int column = 0; column < StrandWidth<T>; ++column)
    {
      if (row + column < count)
      {
        strand.Add(column, pixels[row + column]);
      }
    }
  }
  return strand.Result();
}

/** Adds every strand of the input to `result`. */
void
Gather(Cpu cpu, ConstPixels input, int64_t count, ValueRange & result);
void
Gather(Gpu gpu, ConstPixels input, int64_t count, ValueRange & result);
void
Gather(Cpu cpu, ConstPixels input, int64_t count, Statistics & result);
void
Gather(Gpu gpu, ConstPixels input, int64_t count, Statistics & result);
} // namespace cudaseg::statistics
