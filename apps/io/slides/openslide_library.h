// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

// NOLINTNEXTLINE(bugprone-reserved-identifier): OpenSlide's name.
using openslide_t = struct _openslide;

namespace cudaseg::app
{

/** The extensions that only slide scanners use. */
inline constexpr std::array ScannerExtensions{ ".svs", ".ndpi", ".mrxs", ".scn", ".bif", ".vms", ".vmu", ".svslide" };

/** The functions of OpenSlide 3.4 or 4. It is loaded only for a file that may be a slide, because it brings dozens of
 * libraries that would slow the start of every command. */
struct OpenSlideLibrary
{
  const char * (*detectVendor)(const char *);
  openslide_t * (*open)(const char *);
  void (*close)(openslide_t *);
  const char * (*getError)(openslide_t *);
  const char * (*getProperty)(openslide_t *, const char *);
  std::int32_t (*getLevelCount)(openslide_t *);
  void (*getLevelDimensions)(openslide_t *, std::int32_t, std::int64_t *, std::int64_t *);
  double (*getDownsample)(openslide_t *, std::int32_t);
  std::int32_t (*getBestLevel)(openslide_t *, double);
  void (
    *readRegion)(openslide_t *, std::uint32_t *, std::int64_t, std::int64_t, std::int32_t, std::int64_t, std::int64_t);
  const char * (*getVersion)();
};

/** Loads OpenSlide at the first call. The result is unset if it is not installed. */
const std::optional<OpenSlideLibrary> &
LoadOpenSlide();

/** Null if the file cannot be a slide, or if it may be an ordinary image and OpenSlide is not installed. Throws if it
 * is needed and missing. */
const OpenSlideLibrary *
OpenSlideFor(const std::filesystem::path & path);

} // namespace cudaseg::app
