// SPDX-License-Identifier: Apache-2.0

#include "measure/label_sums.h"

#include "runtime/message.h"

namespace cudaseg
{
LabelSums::LabelSums(const Shape & shape, LabelCount labels, uint64_t memoryBytes, const std::string & scratchDirectory)
  : m_Shape(shape)
  , m_Labels(std::move(labels))
  , m_Sums(m_Labels.count, memoryBytes, scratchDirectory)
{
  Require(std::max({ shape.nx, shape.ny, shape.nz }) < UINT32_MAX, "a table needs every axis shorter than 2^32 voxels");
}

void
LabelSums::Add(int64_t slices, ConstPixels labels, ConstPixels values)
{
  const auto          width = static_cast<uint32_t>(m_Shape.nx);
  const int64_t       sliceRows = Squeezed(m_Shape).Slice() / width;
  std::vector<double> reals(width);
  for (int64_t row = 0; row < slices * sliceRows; ++row)
  {
    const auto y = static_cast<uint32_t>((m_Slices * sliceRows + row) % m_Shape.ny);
    const auto z = static_cast<uint32_t>((m_Slices * sliceRows + row) / m_Shape.ny);
    (values + row * width).Visit(PixelTypes{}, [&](auto * typed) { std::copy_n(typed, width, reals.begin()); });
    (labels + row * width).Visit(LabelTypes{}, [&](auto * line) {
      // It goes by runs of equal labels, so the scattered table is touched once a run and not once a voxel.
      for (uint32_t start = 0, end = 0; start < width; start = end)
      {
        double sum = 0;
        for (; end < width && line[end] == line[start]; ++end)
        {
          sum += reals[end];
        }
        if (line[start] == 0)
        {
          continue;
        }
        Sums &         sums = m_Sums.Change(m_Labels.RowOf(line[start]));
        const uint64_t length = end - start;
        sums.lowest = sums.voxels == 0
                        ? std::array{ start, y, z }
                        : std::array{ std::min(sums.lowest[0], start), std::min(sums.lowest[1], y), sums.lowest[2] };
        sums.highest = { std::max(sums.highest[0], end - 1), std::max(sums.highest[1], y), z };
        sums.voxels += length;
        sums.values += sum;
        sums.indices[0] += length * start + length * (length - 1) / 2;
        sums.indices[1] += length * y;
        sums.indices[2] += length * z;
      }
    });
  }
  m_Slices += slices;
}
} // namespace cudaseg
