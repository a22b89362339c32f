// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/image_source.h"
#include "cudaseg/segmenter/table.h"
#include "runtime/message.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace cudaseg
{
/** What every table of regions knows of one. */
struct RegionRow
{
  uint64_t             label;
  uint64_t             pixels;
  std::array<Voxel, 2> box;    ///< The least and the greatest index.
  Vector3              centre; ///< An index: the centroid, or the middle of the box where no column needs that.
};

/** Makes a Table from a filter's own records. Each column is one call of Add, with a function of a TRow. */
template <typename TRow>
class TableBuilder
{
public:
  /** The type of the column is that of `value(row)`: bool, an integer, double, or an array of doubles. */
  template <typename TValue>
  void
  Add(const std::string & name, const TValue & value)
  {
    using T = decltype(value(std::declval<TRow>()));
    using Type = Table::Column::Type;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the quotient is used only for arrays of doubles.
    constexpr size_t Width = std::is_class_v<T> ? sizeof(T) / sizeof(double) : 1;
    m_Columns.push_back({ name,
                          std::is_same_v<T, bool> ? Type::Flag
                          : std::is_integral_v<T> ? Type::Whole
                                                  : Type::Real,
                          Width });
    m_Fillers.push_back([value](const std::vector<TRow> & rows, Table::Cell * cell) {
      for (const TRow & row : rows)
      {
        if constexpr (std::is_integral_v<T>)
        {
          cell++->whole = static_cast<uint64_t>(value(row));
        }
        else
        {
          const T reals = value(row);
          std::memcpy(cell, &reals, sizeof reals);
          cell += Width;
        }
      }
    });
  }

  /** For rows that are RegionRows: the label, the number of pixels, the physical size and the box. */
  void
  AddRegionColumns(const std::string & countName, const std::string & sizeName, const Placement & placement)
  {
    Add("label", [](const TRow & row) { return row.label; });
    Add(countName, [](const TRow & row) { return row.pixels; });
    Add(sizeName, [placement, usual = placement.OnGround({}).VoxelVolume()](const TRow & row) {
      const bool varies = placement.ground.Varies() && row.pixels > 0;
      return static_cast<double>(row.pixels) * (varies ? placement.OnGround(row.centre).VoxelVolume() : usual);
    });
    for (const size_t corner : { 0, 1 })
    {
      for (const auto & [name, axis] :
           { std::pair('i', &Voxel::x), std::pair('j', &Voxel::y), std::pair('k', &Voxel::z) })
      {
        Add(Message(corner == 0 ? "min_" : "max_", name),
            [corner, axis = axis](const TRow & row) { return row.box[corner].*axis; });
      }
    }
  }

  /** A column for each band, numbered from 1, of `value(row, band)`. */
  template <typename TValue>
  void
  AddBandColumns(const std::string & prefix, int bands, const TValue & value)
  {
    for (int band = 0; band < bands; ++band)
    {
      Add(Message(prefix, band + 1), [=](const TRow & row) { return value(row, band); });
    }
  }

  /** `load(first, count)` gives a vector of rows. The table keeps it, and so whatever it has captured. */
  template <typename TLoad>
  Table
  BuildFromBatches(uint64_t rows, const TLoad & load) const
  {
    return { m_Columns, rows, false, [rows, load, builder = *this](uint64_t first, uint64_t count) {
              Require(first <= rows && count <= rows - first, "the table has only ", rows, " rows");
              const std::vector<TRow> loaded = load(first, count);
              Table::Batch            batch;
              for (size_t column = 0; column < builder.m_Columns.size(); ++column)
              {
                builder.m_Fillers[column](loaded, batch.emplace_back(count * builder.m_Columns[column].width).data());
              }
              return batch;
            } };
  }

  /** `rowAt(index)` gives one row. */
  template <typename TRowAt>
  Table
  Build(uint64_t rows, TRowAt rowAt) const
  {
    return BuildFromBatches(rows, [rowAt](uint64_t first, uint64_t count) {
      std::vector<TRow> loaded(count);
      std::generate(loaded.begin(), loaded.end(), [&] { return rowAt(first++); });
      return loaded;
    });
  }

private:
  std::vector<Table::Column>                                                 m_Columns;
  std::vector<std::function<void(const std::vector<TRow> &, Table::Cell *)>> m_Fillers;
};
} // namespace cudaseg
