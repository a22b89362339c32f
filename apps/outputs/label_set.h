// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include <algorithm>

namespace cudaseg::app
{

/** The labels of a result: 1 .. count, or the listed values, in rising order. */
struct LabelSet
{
  std::uint64_t              count = 0;
  std::vector<std::uint64_t> values;

  std::uint64_t
  operator[](std::uint64_t rank) const
  {
    return values.empty() ? rank + 1 : values[rank];
  }

  std::uint64_t
  RankOf(std::uint64_t label) const
  {
    return values.empty() ? label - 1 : std::lower_bound(values.begin(), values.end(), label) - values.begin();
  }
};

/** Gathers the different values of an image of labels, but for 0. */
class LabelCollector
{
public:
  /** Returns false, and gives up, if that would take more than `memoryBytes`. */
  bool
  Add(const Image & labels, std::uint64_t memoryBytes);

  /** Those that were added, and perhaps some of them again. */
  std::size_t
  Size() const
  {
    return m_Values.size();
  }

  LabelSet
  Take();

private:
  void
  SortUnique();

  std::vector<std::uint64_t> m_Values;
};

} // namespace cudaseg::app
