// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/record.h"

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudaseg::nuclei
{
/** A file with the records of the tiles that are done, so that a run can go on after an interruption.
 *
 * After a line that names the format, and a 64-bit hash of the job, it has for each tile in raster order a 64-bit
 * count, the records, and their 64-bit hash. Numbers are little-endian. */
class Checkpoint
{
public:
  /** Makes the file if there is none. Throws if it is another job's, or no checkpoint. `job` is any text that tells
   * jobs apart. */
  Checkpoint(std::string path, std::string_view job);

  /** The next tile's records, if the file has all of them. */
  std::optional<std::vector<Record>>
  Recall();

  /** Only after Recall has given nothing. */
  void
  Keep(const std::vector<Record> & records);

private:
  void
  Append(std::string_view bytes);

  [[noreturn]] void
  Fail(const char * verb) const;

  std::string                                      m_Path;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_File;
  bool                                             m_IsAtEnd = false;
};
} // namespace cudaseg::nuclei
