// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Where samples lie in raster order. */
struct RawLayout
{
  enum class Encoding
  {
    Stored,
    Deflated, /**< As gzip or zlib. */
    Text
  };

  std::vector<std::filesystem::path> files;      /**< Each holds an equal share. */
  std::uint64_t                      offset = 0; /**< Of the data in each file. Standard input is there already. */
  Encoding                           encoding = Encoding::Stored;
  bool                               isSwapped = false;
  std::uint64_t                      skip = 0;             /**< Bytes of the inflated data that precede the samples. */
  bool                               endsWithFile = false; /**< Stored samples start at `offset` or later. */

  std::uint64_t volumes = 1; /**< How many images of one size follow one another, as time points do. */
  std::uint64_t volume = 0;  /**< The one to read. */
};

/** The encoding is Deflated if the file is gzip, whatever its name says, and otherwise Stored. */
RawLayout::Encoding
EncodingOf(const std::filesystem::path & file);

/** Refuses a file that is too short at once, where its length tells. `path` names the header in messages. */
ImageReader
OpenRaw(const Image & header, const RawLayout & layout, const std::filesystem::path & path);

/** Opens the one that `time` picks among `volumes` time points that follow one another. */
ImageReader
OpenTimePoint(const Image &                 header,
              RawLayout                     layout,
              std::size_t                   volumes,
              std::optional<unsigned>       time,
              const std::filesystem::path & path);

/** Reads FreeSurfer's MGH, gzipped or not. Its frames are time points. */
ImageReader
OpenMgh(const std::filesystem::path & path, const ReadOptions & options);

} // namespace cudaseg::app
