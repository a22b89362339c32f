// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"

namespace cudaseg::app
{

/** A table that is printed in batches, each in parallel, because printing numbers takes longer than measuring them. */
struct CsvTable
{
  std::string   header; /**< Without the end of its line. */
  std::uint64_t rows = 0;

  /** Appends a row and the end of its line, or nothing. It is called from several threads at once. */
  std::function<void(std::string & text, std::uint64_t row)> print;

  /** If given, it is called before each batch, on the caller's thread. */
  std::function<void(std::uint64_t first, std::uint64_t count)> prepare = {};
};

void
WriteCsv(const CsvTable & table, const OutputFile & file, std::uint64_t memoryBytes);

} // namespace cudaseg::app
