// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace cudaseg
{
struct LabelIds;

/** Measurements with a row for each label, in rising order, and named columns. The command, Python and the ITK classes
 * all give the same columns. Rows are worked out when they are read, so a table may be larger than memory. */
struct Table
{
  struct Column
  {
    enum class Type
    {
      Whole,
      Flag,
      Real,
      Text
    };

    std::string name;
    Type        type;
    size_t width = 1; ///< The number of cells in a row. Only an outline has several: x and y of each corner in turn.
    /** For Text, what the cells' whole numbers stand for. */
    std::shared_ptr<const std::vector<std::string>> texts = {};
  };

  /** A Real column uses `real`, which is NaN where there is no value. The others use `whole`. */
  union Cell
  {
    uint64_t whole;
    double   real;
  };

  /** The cells of consecutive rows, with a list for each column. */
  using Batch = std::vector<std::vector<Cell>>;

  std::vector<Column> columns;
  uint64_t            rows = 0;
  bool                isSinglePrecision = false; ///< Only about six digits of the real numbers are significant.
  /** Gives `count` rows from row `first`, which counts from 0. It is for one thread at a time. */
  std::function<Batch(uint64_t first, uint64_t count)> read;

  /** The position of a column. Throws if there is none of that name. */
  size_t
  IndexOf(const std::string & name) const;

  /** A whole column as real numbers. For Text, they are the places in `texts`. */
  std::vector<double>
  Values(const std::string & name) const;

  bool
  Has(const std::string & name) const;

  /** This table with the columns of another after its own. Both must have the same rows. */
  Table
  WithColumnsOf(const Table & other) const;

  /** This table with the ids in place of the values in one of its columns. That stays Whole if they allow. */
  Table
  WithIds(const std::string & name, const std::shared_ptr<const LabelIds> & ids) const;

  /** Appends the text of a cell, whatever the locale. A real number that is NaN leaves nothing. */
  void
  AppendCell(std::string & text, size_t column, Cell cell) const;
};
} // namespace cudaseg
