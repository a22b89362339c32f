// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/rules.h"

namespace cudaseg::measure
{
/** The sums for a filter's own table: PositionSums, and the total of each band. A watershed may have a label for every
 * few pixels, so this rule keeps its records small and its work for a run short. No value is missing, so NaN gives NaN.
 */
struct MeanRule : RunRule
{
  /** Sums each run from left to right when it is asked to. The CPU has a faster way to the same sums. */
  struct RunReader
  {
    const Piece & piece;
    const Span &  span;

    CUDASEG_HD int64_t
    Whole(int band, const Item & run) const
    {
      return piece.bands[band].VisitWhole([&](const auto * values) { return Sum<int64_t>(values, band, run); });
    }

    CUDASEG_HD double
    Real(int band, const Item & run) const
    {
      return piece.bands[band].VisitReal([&](const auto * values) { return Sum<double>(values, band, run); });
    }

    template <typename TSum, typename T>
    CUDASEG_HD TSum
    Sum(const T * values, int band, const Item & run) const
    {
      TSum sum = 0;
      for (int pixel = run.first; pixel < run.first + run.length; ++pixel)
      {
        sum += values[(span.index + pixel) * piece.bands[band].stride];
      }
      return sum;
    }
  };

  template <typename TAdder>
  CUDASEG_HD void
  Add(const Span & span, const SpanMasks & /* masks */, const Item & run, uint64_t * record) const
  {
    AddFrom<TAdder>(RunReader{ piece, span }, span, run, record);
  }

  template <typename TAdder, typename TReader>
  CUDASEG_HD void
  AddFrom(const TReader & reader, const Span & span, const Item & run, uint64_t * record) const
  {
    AddPosition<TAdder>(StartOf(span, run), run.length, PartOf<PositionSums>(record));
    for (int number = 0; number < piece.bandCount; ++number)
    {
      const Band & band = piece.bands[number];
      if (HasWholeSums(band.type))
      {
        TAdder::Add(record[band.word], reader.Whole(number, run));
        continue;
      }
      auto &       total = PartOf<RealTotal>(record, band.word);
      const double sum = reader.Real(number, run);
      if (TermSum::TopOf(sum) != TermSum::NotFinite)
      {
        TAdder::Add(total.sum, Terms<1>{ { sum } });
        continue;
      }
      TAdder::Raise(total.hasInfinity[0], sum > 0 ? 0U : 1U);
      TAdder::Raise(total.hasInfinity[1], sum < 0 ? 0U : 1U);
    }
  }
};
} // namespace cudaseg::measure
