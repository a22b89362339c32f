// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/image.h"

namespace cudaseg::app
{

/** An image that is encoded a slab at a time, from its first layer to its last. How it is cut does not show in the
 * file. */
class ImageWriter
{
public:
  ImageWriter() = default;
  virtual ~ImageWriter() = default;
  ImageWriter(const ImageWriter &) = delete;
  ImageWriter &
  operator=(const ImageWriter &) = delete;

  virtual void
  Append(const Image & slab) = 0;

  /** The file is complete only once this has returned. */
  virtual void
  Close() = 0;
};

} // namespace cudaseg::app
