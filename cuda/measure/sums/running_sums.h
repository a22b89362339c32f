// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/rules.h"

#include <vector>

namespace cudaseg::measure
{
/** The CPU's reader for MeanRule. It sums along a whole span at once, so that the sum of a run is then looked up. A
 * loop over each run would end at a place that the processor cannot predict, which costs more than the sums themselves.
 */
class RunningSums
{
public:
  explicit RunningSums(int bands)
    : m_Bands(bands)
  {}

  /** `starts` has a bit for the first pixel of each run. */
  void
  Read(const Piece & piece, const Span & span, uint32_t starts)
  {
    for (int number = 0; number < piece.bandCount; ++number)
    {
      const Band & band = piece.bands[number];
      Sums &       sums = m_Bands[number];
      if (HasWholeSums(band.type))
      {
        band.VisitWhole(
          [&](const auto * values) { SumWhole(values + span.index * band.stride, band.stride, span.length, sums); });
      }
      else
      {
        band.VisitReal([&](const auto * values) {
          SumReal(values + span.index * band.stride, band.stride, span.length, starts, sums);
        });
      }
    }
  }

  int64_t
  Whole(int band, const Item & run) const
  {
    return m_Bands[band].before[run.first + run.length] - m_Bands[band].before[run.first];
  }

  double
  Real(int band, const Item & run) const
  {
    return m_Bands[band].ofRun[run.first + run.length - 1];
  }

private:
  using Reals [[gnu::vector_size(16)]] = double;
  using Bits [[gnu::vector_size(16)]] = uint64_t;

  struct Sums
  {
    int32_t before[SpanPixels + 1]; ///< Of all pixels before each.
    double  ofRun[SpanPixels];      ///< Of each pixel's run, up to and with that pixel.
  };

  template <typename T>
  static void
  SumWhole(const T * values, int64_t stride, int length, Sums & sums)
  {
    int32_t sum = 0;
    for (int pixel = 0; pixel < length; ++pixel)
    {
      sum += values[pixel * stride];
      sums.before[pixel + 1] = sum;
    }
  }

  template <typename T>
  static void
  SumReal(const T * values, int64_t stride, int length, uint32_t starts, Sums & sums)
  {
    // A mask clears the sum at the start of a run, without a branch and without leaving the vector registers.
    Reals sum{};
    for (int pixel = 0; pixel < length; ++pixel)
    {
      const Bits kept{ uint64_t{ starts >> pixel & 1U } - 1 };
      sum = reinterpret_cast<Reals>(reinterpret_cast<Bits>(sum) & kept) +
            Reals{ static_cast<double>(values[pixel * stride]) };
      sums.ofRun[pixel] = sum[0];
    }
  }

  std::vector<Sums> m_Bands;
};
} // namespace cudaseg::measure
