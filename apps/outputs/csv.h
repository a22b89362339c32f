// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/bytes/file_writer.h"
#include "outputs/legend.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{
/** Writes all columns but outlines. If any labels were `given`, a last column has their names. */
void
WriteCsv(const Table & table, const OutputFile & file, std::uint64_t memoryBytes, const GivenLabels & given = {});

/** Appends the text for a row of a batch. It is called from several threads at once. */
using RowPrinter = std::function<void(std::string & text, const Table::Batch & batch, std::size_t row)>;

/** Prints a table in batches, each in parallel, because printing numbers takes longer than measuring them. */
void
WriteRows(const Table & table, FileWriter & writer, std::uint64_t memoryBytes, const RowPrinter & print);
} // namespace cudaseg::app
