// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/tiles/record.h"

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/** Between the search of a tile and its joining, its records can be saved in a checkpoint. */
namespace cudaseg::nuclei
{
/** A file with the records of the tiles that are done, so that a run can go on after an interruption.
 *
 * After a line that names the format, and a 64-bit hash of the job, it has for each tile that was searched, in raster
 * order: the fingerprint of the tile's inputs, a count, the records, and a hash of all those. Numbers have 64 bits and
 * are little-endian. */
class Checkpoint
{
public:
  /** Makes the file if there is none. Throws if it is another job's, or no checkpoint. `job` is any text that tells
   * jobs apart. A file of version 1 is emptied, because nothing in it shows which pixels its tiles were found in. */
  Checkpoint(std::string path, std::string_view job);

  /** Whether the file was of version 1, and so was emptied. */
  bool
  WasEmptied() const
  {
    return m_WasEmptied;
  }

  /** The next tile's records, if the file has all of them. Throws if they were found in other inputs than those that
   * have this fingerprint. */
  std::optional<std::vector<Record>>
  Recall(uint64_t inputs);

  /** Adds a tile. Call it only after Recall has given nothing. */
  void
  Keep(uint64_t inputs, const std::vector<Record> & records);

private:
  void
  Append(std::string_view bytes);

  /** Drops all that follows the first `bytes` of the file. */
  void
  Truncate(int64_t bytes);

  [[noreturn]] void
  RefuseOtherJob() const;

  [[noreturn]] void
  Fail(const char * verb) const;

  std::string                                      m_Path;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_File;
  bool                                             m_IsAtEnd = false;
  bool                                             m_WasEmptied = false;
};
} // namespace cudaseg::nuclei
