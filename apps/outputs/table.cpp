// SPDX-License-Identifier: Apache-2.0
#include "outputs/table.h"

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/file_writer.h"

namespace cudaseg::app
{
namespace
{

/** Works by runs of equal labels, so the scattered table is touched once a run rather than once a voxel. */
template <typename TLabel>
void
MeasureRow(const TLabel *               labels,
           const std::vector<double> &  values,
           std::uint32_t                y,
           std::uint32_t                z,
           std::vector<LabelMeasures> & measures)
{
  const auto width = static_cast<std::uint32_t>(values.size());
  for (std::uint32_t start = 0, end = 0; start < width; start = end)
  {
    const TLabel label = labels[start];
    double       sum = 0;
    for (; end < width && labels[end] == label; ++end)
    {
      sum += values[end];
    }
    if (label == 0)
    {
      continue;
    }
    LabelMeasures &     m = measures[label - 1];
    const std::uint64_t length = end - start;
    m.voxels += length;
    m.valueSum += sum;
    m.indexSum[0] += length * start + length * (length - 1) / 2;
    m.indexSum[1] += length * y;
    m.indexSum[2] += length * z;
    m.lowest = { std::min(m.lowest[0], start), std::min(m.lowest[1], y), std::min(m.lowest[2], z) };
    m.highest = { std::max(m.highest[0], end - 1), std::max(m.highest[1], y), z };
  }
}

void
AppendRow(std::string & text, std::size_t label, const LabelMeasures & m, const Geometry & geometry, double voxelVolume)
{
  const auto field = [&text](auto value) {
    text += ',';
    AppendNumber(text, value);
  };
  const auto voxels = static_cast<double>(m.voxels);
  const auto mean = [voxels](auto sum) { return static_cast<double>(sum) / voxels; };
  AppendNumber(text, label);
  field(m.voxels);
  field(voxels * voxelVolume);
  std::for_each(m.lowest.begin(), m.lowest.end(), field);
  std::for_each(m.highest.begin(), m.highest.end(), field);
  const Vector3 centroid = geometry.Position({ mean(m.indexSum[0]), mean(m.indexSum[1]), mean(m.indexSum[2]) });
  std::for_each(centroid.begin(), centroid.end(), field);
  field(mean(m.valueSum));
  text += '\n';
}

} // namespace

std::vector<LabelMeasures>
MeasureLabels(const Image & labels, std::uint64_t count, const Image & values)
{
  const auto & size = labels.geometry.size;
  if (*std::max_element(size.begin(), size.end()) >= LabelMeasures::None)
  {
    throw InputError("--table needs every axis shorter than 2^32 voxels; leave it out");
  }
  std::vector<LabelMeasures> measures(count);
  std::vector<double>        row(size[0]);
  VisitLabelType(labels.type, [&](auto zero) {
    std::size_t first = 0;
    for (std::uint32_t z = 0; z < size[2]; ++z)
    {
      for (std::uint32_t y = 0; y < size[1]; ++y, first += size[0])
      {
        LoadSamples(values, first, row.size(), row.data());
        MeasureRow(labels.Data<decltype(zero)>() + first, row, y, z, measures);
      }
    }
  });
  return measures;
}

void
WriteTable(const std::vector<LabelMeasures> & measures, const Geometry & geometry, const OutputFile & file)
{
  FileWriter writer(file);
  writer.Write("label,voxels,volume,min_i,min_j,min_k,max_i,max_j,max_k,centroid_x,centroid_y,centroid_z,mean\n");

  // Printing the numbers takes longer than measuring them, so batches of blocks are printed in parallel.
  constexpr std::size_t    BlockRows = 4096;
  const double             voxelVolume = geometry.VoxelVolume();
  std::vector<std::string> blocks(std::size_t{ 4 } * ThreadCount());
  for (std::size_t batch = 0; batch < measures.size(); batch += blocks.size() * BlockRows)
  {
    ParallelFor(blocks.size(), [&](std::size_t block) {
      // Appending to a local keeps threads off each other's cache lines.
      std::string       text = std::move(blocks[block]);
      const std::size_t first = batch + block * BlockRows;
      text.clear();
      for (std::size_t i = first; i < std::min(first + BlockRows, measures.size()); ++i)
      {
        AppendRow(text, i + 1, measures[i], geometry, voxelVolume);
      }
      blocks[block] = std::move(text);
    });
    for (const std::string & text : blocks)
    {
      writer.Write(text);
    }
  }
  writer.Close();
}

} // namespace cudaseg::app
