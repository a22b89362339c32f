// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "io/tiff/tiff_file.h"

namespace cudaseg::app
{

/** Adds pages to a TIFF file, laid out as its first one is: in deflated strips, each of one band. GDAL would walk all
 * the earlier pages again for each new one. */
class TiffAppender
{
public:
  explicit TiffAppender(const OutputFile & file);

  /** Takes the strips of a page in the order of their rows. The last one ends the page. */
  void
  Add(std::string_view samples, std::uint32_t firstRow, std::uint16_t band);

private:
  struct Strip
  {
    std::uint32_t index;
    std::string   bytes;
  };

  void
  StartPage();

  /** Compresses the waiting strips in parallel, and writes them in order. */
  void
  Flush();

  void
  Require(bool succeeded) const;

  std::filesystem::path                   m_Name;
  TiffFile                                m_FirstPage;
  std::unique_ptr<TIFF, void (*)(TIFF *)> m_Handle;
  std::vector<Strip>                      m_Waiting;
};

} // namespace cudaseg::app
