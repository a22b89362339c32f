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

/** Writes an MRC file, whose samples must be uint16 or float32. */
std::unique_ptr<ImageWriter>
CreateMrc(const Image & header, const OutputFile & file);

// MetaImage and NRRD are both a text header followed by, or naming a file of, raw samples.

/** An empty `dataFile` means that the samples follow the header. `packedBytes` is the length of deflated samples, and
 * does not change the length of the header. */
std::string
MetaImageHeader(const Image & image, const std::filesystem::path & dataFile, std::optional<std::uint64_t> packedBytes);

std::string
NrrdHeader(const Image & image, const std::filesystem::path & dataFile, bool isGzipped);

/** The header of a legacy VTK file, whose samples are big-endian. */
std::string
VtkHeader(const Image & image);

/** The data file that goes beside a new .mhd or .nhdr header. */
std::filesystem::path
DataFileFor(const std::filesystem::path & header, const std::string & extension);

} // namespace cudaseg::app
