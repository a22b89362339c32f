// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/image.h"
#include "streaming/paged_array.h"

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

/** Measures each label over a one-band image. Sums run in raster order, so neither threads nor slabs change them. */
class LabelTable
{
public:
  /** What exceeds `memoryBytes` goes to a file in `scratch`. Refuses an axis of 2^32 voxels. */
  LabelTable(Geometry                      geometry,
             const LabelSet &              labels,
             std::uint64_t                 memoryBytes,
             const std::filesystem::path & scratch);

  /** Takes the next slabs, which start at layer `first`. */
  void
  Add(std::size_t first, const Image & labels, const Image & values);

  /** A slab in which each label is replaced by its mean, rounded if `type` is an integer. Label 0 gives 0. */
  Image
  PaintMeans(const Image & labels, SampleType type);

  /** Writes CSV with a row for each label that has a voxel. */
  void
  Write(const OutputFile & file, std::uint64_t memoryBytes);

  /** Sums over one label's voxels, in indices. */
  struct Measures
  {
    std::uint64_t                voxels;
    std::array<std::uint64_t, 3> indexSum;
    double                       valueSum;
    std::array<std::uint32_t, 3> lowest;
    std::array<std::uint32_t, 3> highest;
  };

private:
  template <typename TLabel>
  void
  AddRow(const TLabel * labels, const std::vector<double> & values, std::uint32_t y, std::uint32_t z);

  Geometry             m_Geometry;
  const LabelSet &     m_Labels;
  PagedArray<Measures> m_Measures;
};

} // namespace cudaseg::app
