// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/bytes/file_writer.h"

namespace cudaseg::app
{

/** Text that is printed in batches, each in parallel, because printing numbers takes longer than measuring them. */
struct Rows
{
  std::uint64_t count = 0;
  std::uint64_t bytes = 0; /**< What one takes, with whatever `prepare` holds for it. */

  /** Appends a row, or nothing. It is called from several threads at once. */
  std::function<void(std::string & text, std::uint64_t row)> print;

  /** If given, it is called before each batch, on the caller's thread. */
  std::function<void(std::uint64_t first, std::uint64_t count)> prepare = {};
};

void
WriteRows(const Rows & rows, FileWriter & writer, std::uint64_t memoryBytes);

} // namespace cudaseg::app
