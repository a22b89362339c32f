// SPDX-License-Identifier: Apache-2.0

#include "measure/label_sums.h"

#include "runtime/message.h"

namespace cudaseg
{
namespace
{
/** The number of labels whose sums fit in some memory. */
uint64_t
LabelsWithin(uint64_t memoryBytes, unsigned bands)
{
  return memoryBytes / (sizeof(LabelSums::Sums) + bands * sizeof(double));
}
} // namespace

LabelSums::LabelSums(const Shape &       shape,
                     unsigned            bands,
                     LabelCount          labels,
                     uint64_t            memoryBytes,
                     const std::string & scratchDirectory)
  : m_Shape(shape)
  , m_Bands(bands)
  , m_Labels(std::move(labels))
  , m_Sums(m_Labels.count, LabelsWithin(memoryBytes, bands) * sizeof(Sums), scratchDirectory)
  , m_Values(m_Labels.count * bands, LabelsWithin(memoryBytes, bands) * bands * sizeof(double), scratchDirectory)
{
  Require(std::max({ shape.nx, shape.ny, shape.nz }) < UINT32_MAX, "a table needs every axis shorter than 2^32 voxels");
}

template <typename TLabel>
void
LabelSums::AddLine(const std::array<uint32_t, 3> & corner, const TLabel * line, const std::vector<double> & reals)
{
  const auto [left, y, z] = corner;
  const size_t bands = m_Bands;
  const auto   width = static_cast<uint32_t>(reals.size() / bands);
  // It goes by runs of equal labels, so the scattered table is touched once a run and not once a voxel.
  for (uint32_t start = 0, end = 0; start < width; start = end)
  {
    while (end < width && line[end] == line[start])
    {
      ++end;
    }
    if (line[start] == 0)
    {
      continue;
    }
    const uint64_t row = m_Labels.RowOf(line[start]);
    for (size_t band = 0; band < bands; ++band)
    {
      double sum = 0;
      for (size_t x = start; x < end; ++x)
      {
        sum += reals[x * bands + band];
      }
      m_Values.Change(row * bands + band) += sum;
    }
    Sums &           sums = m_Sums.Change(row);
    const uint64_t   length = end - start;
    const std::array first{ left + start, y, z };
    const std::array last{ left + end - 1, y, z };
    for (size_t axis = 0; axis < 3; ++axis)
    {
      sums.lowest[axis] = sums.voxels == 0 ? first[axis] : std::min(sums.lowest[axis], first[axis]);
      sums.highest[axis] = std::max(sums.highest[axis], last[axis]);
      sums.indices[axis] += length * first[axis];
    }
    sums.indices[0] += length * (length - 1) / 2;
    sums.voxels += length;
  }
}

void
LabelSums::Add(const Window & box, ConstPixels labels, ConstPixels values)
{
  const int64_t       width = box.size.nx;
  std::vector<double> reals(width * m_Bands);
  for (int64_t row = 0; row < box.size.Rows(); ++row)
  {
    const std::array corner{ static_cast<uint32_t>(box.corner.x),
                             static_cast<uint32_t>(box.corner.y + row % box.size.ny),
                             static_cast<uint32_t>(box.corner.z + row / box.size.ny) };
    (values + row * width * m_Bands).Visit(PixelTypes{}, [&](auto * typed) {
      std::copy_n(typed, reals.size(), reals.begin());
    });
    (labels + row * width).Visit(LabelTypes{}, [&](auto * line) { AddLine(corner, line, reals); });
  }
}

void
LabelSums::Add(int64_t slices, ConstPixels labels, ConstPixels values)
{
  Add(SlicesOf(m_Shape, m_Slices, m_Slices + slices), labels, values);
  m_Slices += slices;
}
} // namespace cudaseg
