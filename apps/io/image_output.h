// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/formats.h"
#include "io/image_writer.h"

namespace cudaseg::app
{

/** How a single TIFF is laid out. */
enum class TiffLayout
{
  Strips,
  Tiles,
  Cloud /**< A Cloud Optimized GeoTIFF. */
};

/** An image that a run will write: a file, NRRD on standard output ("-"), or a folder of PNG or TIFF slices whose name
 * has "###" for their number. Each step refuses what it can as early as it can. */
class ImageOutput
{
public:
  /** Picks the format and declares its files. `role` names the argument in messages. `compress` applies to MetaImage
   * and NRRD. */
  ImageOutput(std::filesystem::path path, const std::string & role, bool compress, OutputFiles & files);

  const FormatInfo &
  GetFormat() const
  {
    return m_Format;
  }

  bool
  IsFolder() const
  {
    return !m_Folder.empty();
  }

  /** Refuses a grid that the format cannot hold, and notes the parts of its geometry that it drops. */
  void
  CheckGeometry(const Geometry & geometry, Notes & notes) const;

  /** `memoryBytes` is what the encoder may use, beside a copy of a slab.
   * `fields` are further lines for a NRRD header. */
  std::unique_ptr<ImageWriter>
  Create(const Image &       header,
         std::uint64_t       memoryBytes,
         TiffLayout          layout = TiffLayout::Strips,
         const std::string & fields = {}) const;

private:
  std::filesystem::path m_Path;
  std::filesystem::path m_DataPath; /**< Empty unless header and samples are separate files. */
  std::filesystem::path m_Folder;   /**< Empty unless each slice is a file. */
  const FormatInfo &    m_Format;
  bool                  m_Compress;
  OutputFiles &         m_Files;
};

} // namespace cudaseg::app
