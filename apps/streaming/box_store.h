// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include "cudaseg/nuclei/box.h"
#include "cudaseg/runtime/scratch_file.h"

#include <filesystem>

namespace cudaseg::app
{

/** Lets a 2D image that can only be decoded from top to bottom be read in boxes. */
class BoxStore
{
public:
  /** Without a `scratch` folder, the first slab must be the whole image, and is held. */
  explicit BoxStore(const std::optional<std::filesystem::path> & scratch);

  void
  Append(const Image & slab);

  /** A slab that has the box, and where that lies in the image: the box itself, or the whole. */
  std::pair<Image, Box>
  Read(const Box & box) const;

private:
  std::unique_ptr<ScratchFile> m_File;
  Image                        m_Image; /**< Only its header, if there is a file. */
  std::size_t                  m_Rows = 0;
};

} // namespace cudaseg::app
