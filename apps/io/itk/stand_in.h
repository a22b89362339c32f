// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/scratch_folder.h"

#include <cstdint>
#include <string>

namespace cudaseg::app
{

/** Shows files to a library as it wants them: under another name, or with tidier text. Each file's place
 * mirrors its own, so relative names between them still hold. */
class StandIn
{
public:
  /** An empty `scratch` means the temporary folder. */
  explicit StandIn(const std::filesystem::path & scratch);

  /** A link to `file`, called `name` unless that is empty. */
  std::filesystem::path
  Link(const std::filesystem::path & file, const std::string & name = {}) const;

  /** A copy whose first `textLength` bytes lose any byte-order mark, blank lines and spaces at the ends of lines. A
   * blank line that parts them from the rest stays. */
  std::filesystem::path
  CopyTidied(const std::filesystem::path & file, std::uint64_t textLength) const;

  /** A new file. */
  std::filesystem::path
  Write(const std::string & name, std::string_view text) const;

private:
  std::filesystem::path
  PlaceOf(const std::filesystem::path & file) const;

  ScratchFolder m_Folder;
};

} // namespace cudaseg::app
