// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "outputs/legend.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{
/** Appends a cell of a column that has one in each row. A real number that is NaN leaves nothing. */
void
AppendCell(std::string & text, const Table & table, std::size_t column, Table::Cell cell);

/** Writes all columns but outlines. If any labels were `given`, a last column has their names. */
void
WriteCsv(const Table & table, const OutputFile & file, std::uint64_t memoryBytes, const GivenLabels & given = {});
} // namespace cudaseg::app
