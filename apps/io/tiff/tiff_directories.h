// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/pictures/palette.h"

#include <filesystem>
#include <optional>

namespace cudaseg::app
{

/** One image of a TIFF file, as its tags describe it. */
struct TiffDirectory
{
  std::filesystem::path path;
  std::uint64_t         offset = 0;
  bool                  isPage = true;  /**< Not an overview, a thumbnail or a mask. */
  bool                  isWhole = true; /**< The file could hold the samples that it claims. */

  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t depth = 1; /**< More than 1 in a volumetric page. */
  std::uint16_t samples = 1;
  std::uint16_t bits = 1;
  std::uint16_t sampleFormat = 1;
  std::uint16_t photometric = 1;
  std::uint16_t compression = 1;
  std::uint16_t orientation = 1;
  bool          isPlanar = false; /**< Each sample of a pixel lies in blocks of its own. */

  /** A block is a tile or a strip. */
  bool          isTiled = false;
  std::uint32_t blockWidth = 0;
  std::uint32_t blockHeight = 0;
  std::uint32_t blockDepth = 1;

  /** Where the samples start, if they lie in the file just as they do in memory. */
  std::optional<std::uint64_t> rawOffset;

  std::string description;
  Palette     palette;
};

using TiffDirectories = std::vector<std::shared_ptr<const TiffDirectory>>;

/** All the directories of a file, of which there is at least one. Throws if their chain leaves the file or loops. */
TiffDirectories
ListTiffDirectories(const std::filesystem::path & path, bool keepsDescriptions = true);

/** Whether two pages have one size and one kind of pixel, so that they can be planes of one image. */
bool
AreAlike(const TiffDirectory & a, const TiffDirectory & b);

/** Refuses a page that is truncated, or whose compression libtiff cannot decode. */
void
RequireDecodable(const TiffDirectory & page);

} // namespace cudaseg::app
