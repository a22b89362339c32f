// SPDX-License-Identifier: Apache-2.0

#include "io/slides/openslide_library.h"

#include "common/error.h"
#include "io/formats.h"

#include <dlfcn.h>

namespace cudaseg::app
{
namespace
{

std::optional<OpenSlideLibrary>
Load()
{
  void * handle = nullptr;
  for (const char * name : { "libopenslide.so.1", "libopenslide.so.0", "libopenslide.1.dylib", "libopenslide.0.dylib" })
  {
    handle = handle != nullptr ? handle : dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  }
  OpenSlideLibrary library{};
  const auto       find = [handle](auto & function, const char * name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(handle, name));
    return function != nullptr;
  };
  const bool isWhole =
    handle != nullptr && find(library.detectVendor, "openslide_detect_vendor") &&
    find(library.open, "openslide_open") && find(library.close, "openslide_close") &&
    find(library.getError, "openslide_get_error") && find(library.getProperty, "openslide_get_property_value") &&
    find(library.getLevelCount, "openslide_get_level_count") &&
    find(library.getLevelDimensions, "openslide_get_level_dimensions") &&
    find(library.getDownsample, "openslide_get_level_downsample") &&
    find(library.getBestLevel, "openslide_get_best_level_for_downsample") &&
    find(library.readRegion, "openslide_read_region") && find(library.getVersion, "openslide_get_version");
  return isWhole ? std::optional(library) : std::nullopt;
}

} // namespace

const std::optional<OpenSlideLibrary> &
LoadOpenSlide()
{
  static const std::optional<OpenSlideLibrary> library = Load();
  return library;
}

const OpenSlideLibrary *
OpenSlideFor(const std::filesystem::path & path)
{
  const bool isScanners = HasAnyExtension(path, ScannerExtensions);
  if (std::error_code error; !(isScanners || HasAnyExtension(path, { ".tif", ".tiff", ".btf", ".dcm" })) ||
                             !std::filesystem::is_regular_file(path, error))
  {
    return nullptr;
  }
  const std::optional<OpenSlideLibrary> & library = LoadOpenSlide();
  if (!library && isScanners)
  {
    throw InputError(Quote(path) + " is a slide, which needs OpenSlide, and none was found; install it");
  }
  return library ? &*library : nullptr;
}

} // namespace cudaseg::app
