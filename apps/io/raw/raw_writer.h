// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/bytes/deflate.h"
#include "io/image_writer.h"

namespace cudaseg::app
{

/** A file that is a header followed by samples in raster order. */
struct RawFormat
{
  /** Given the length of the samples as they are stored: first as 0, and again once it is known. */
  std::function<std::string(std::uint64_t storedBytes)> header;

  std::optional<OutputFile>     headerFile{}; /**< If the header has a file of its own. */
  std::optional<DeflateWrapper> compression{};
  bool                          isHeaderCompressed = false;
  bool                          isSwapped = false;
};

std::unique_ptr<ImageWriter>
CreateRaw(RawFormat format, const OutputFile & file, std::uint64_t memoryBytes);

/** uint16 or float32. */
std::unique_ptr<ImageWriter>
CreateMrc(const Image & header, const OutputFile & file);

} // namespace cudaseg::app
