// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"
#include "io/slides/openslide_library.h"

#include "cudaseg/nuclei/glass.h"

namespace cudaseg::app
{

/** A whole-slide image, which is read in boxes as 8-bit red, green, blue and alpha. It is cropped to the region that
 * was scanned, as QuPath shows it, so all coordinates start at that region's corner. */
class Slide
{
public:
  /** The memory that OpenSlide's cache may take, beside the boxes that are read. */
  static constexpr std::uint64_t CacheBytes = 32 << 20;

  /** Null unless OpenSlide knows the file's scanner, or it is a large tiled TIFF of 8-bit colour. `openOrdinary` opens
   * it as any other file; without it, only a scanner's file is a slide. Throws for a slide that is damaged, or if
   * OpenSlide is needed and missing. */
  static std::shared_ptr<Slide>
  Open(const std::filesystem::path & path, const std::function<ImageReader()> & openOrdinary);

  Slide(const OpenSlideLibrary &        library,
        std::filesystem::path           path,
        std::shared_ptr<openslide_t>    handle,
        const std::optional<Geometry> & geometry);

  const Image &
  Header() const
  {
    return m_Header;
  }

  /** Reads a box at full resolution, on all threads. */
  Image
  Read(const Box & box) const
  {
    return ReadLevel(0, box);
  }

  /** The GlassTest of this slide, which may be null. It must not outlive the slide. */
  std::function<bool(const Window &)>
  MakeGlassTest() const;

  /** The colours at every `step`th pixel of every `step`th row, from the coarsest level that has them. */
  Image
  Thinned(std::size_t step) const;

private:
  /** Reads a box of one level of the pyramid. The box is in that level's pixels. */
  Image
  ReadLevel(int level, const Box & box) const;

  const OpenSlideLibrary &     m_Library;
  std::filesystem::path        m_Path;
  std::shared_ptr<openslide_t> m_Handle;
  Image                        m_Header;
  Box                          m_Bounds{}; /**< The scanned region, in the pixels of the whole glass. */
  std::vector<SlideLevel>      m_Levels;
};

/** The slide as an image that is read from top to bottom. */
ImageReader
ReaderOf(const std::shared_ptr<const Slide> & slide);

/** The same for a file with a scanner's extension, whose first page may be only a photograph of the glass. Nothing for
 * any other file. */
std::optional<ImageReader>
OpenScannedSlide(const std::filesystem::path & path);

} // namespace cudaseg::app
