// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "io/bytes/deflate.h"

#include <cstdio>
#include <string_view>

namespace cudaseg::app
{

/** Writes a file with every call checked. ITK's writers are not used for the main formats because they can report
 * success on a full disk. */
class FileWriter
{
public:
  explicit FileWriter(const OutputFile & file);

  void
  Write(std::string_view bytes);

  /** Replaces the first bytes. The file must not be gzipped, and only Close may follow. */
  void
  Overwrite(std::string_view bytes);

  /** The file is complete only once this has returned. */
  void
  Close();

private:
  std::filesystem::path                            m_Name;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_File;
  std::unique_ptr<Deflater>                        m_Deflater; /**< Null unless the file is gzipped. */
};

/** Writes a whole file from its parts. */
void
WriteFile(const OutputFile & file, std::initializer_list<std::string_view> parts);

} // namespace cudaseg::app
