// SPDX-License-Identifier: Apache-2.0

#include "io/slides/slide.h"

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/formats.h"
#include "io/library_guard.h"

#include "cudaseg/runtime/shape.h"

#include <cmath>
#include <cstring>

namespace cudaseg::app
{
namespace
{

/** Boxes are decoded in blocks that line up with the usual tiles, so that threads seldom want the same one. */
constexpr std::int64_t BlockSize = 512;

/** Turns OpenSlide's words of premultiplied ARGB into RGBA bytes. What is transparent becomes white, as glass is. */
void
Unpack(const std::uint32_t * words, std::int64_t count, std::uint8_t * out)
{
  for (std::int64_t i = 0; i < count; ++i, out += 4)
  {
    const std::uint32_t word = words[i];
    const std::uint32_t alpha = word >> 24U;
    for (unsigned band = 0; band < 3; ++band)
    {
      out[band] = static_cast<std::uint8_t>((word >> (16 - 8 * band) & 255U) + 255 - alpha);
    }
    out[3] = static_cast<std::uint8_t>(alpha);
  }
}

Image
MakeBox(Image header, const Box & box)
{
  header.geometry = {};
  header.geometry.size = { static_cast<std::size_t>(box.width), 1, static_cast<std::size_t>(box.height) };
  header.Allocate();
  return header;
}

} // namespace

std::shared_ptr<Slide>
Slide::Open(const std::filesystem::path & path, const std::function<ImageReader()> & openOrdinary)
{
  const OpenSlideLibrary * const library = OpenSlideFor(path);
  const char * const             vendor = [&] {
    const LibraryGuard guard(path);
    return library != nullptr ? library->detectVendor(path.c_str()) : nullptr;
  }();
  if (vendor == nullptr)
  {
    return nullptr;
  }
  // OpenSlide takes any tiled TIFF, but cuts it to 8-bit colour and misses most ways of giving a pixel size.
  std::optional<Geometry> geometry;
  if (vendor == std::string_view("generic-tiff"))
  {
    if (!openOrdinary)
    {
      return nullptr;
    }
    constexpr std::size_t Large = std::size_t{ 1 } << 26U;
    const ImageReader     reader = openOrdinary();
    const Image &         header = reader.header;
    if (header.type != SampleType::UInt8 || !header.isRgb || header.ValueBands() != 3 || header.noData ||
        (header.hasAlpha && !reader.storesAlpha) || header.geometry.size[2] > 1 ||
        header.geometry.VoxelCount() < Large || reader.isTurned || reader.timePoints > 1 ||
        !header.bandNoData.empty() || !header.scales.empty())
    {
      return nullptr;
    }
    geometry = header.geometry;
  }
  const LibraryGuard  guard(path);
  openslide_t * const slide = library->open(path.c_str());
  auto                handle = slide != nullptr ? std::shared_ptr<openslide_t>(slide, library->close) : nullptr;
  if (const char * error = slide != nullptr ? library->getError(slide) : "OpenSlide cannot open it"; error != nullptr)
  {
    return geometry ? nullptr : throw DamagedFile(path, OneLine(error));
  }
  auto opened = std::make_shared<Slide>(*library, path, std::move(handle), geometry);
  // Of a plain TIFF, OpenSlide reads the first page, even if a later one is the image.
  return geometry && geometry->size != opened->Header().geometry.size ? nullptr : opened;
}

Slide::Slide(const OpenSlideLibrary &        library,
             std::filesystem::path           path,
             std::shared_ptr<openslide_t>    handle,
             const std::optional<Geometry> & geometry)
  : m_Library(library)
  , m_Path(std::move(path))
  , m_Handle(std::move(handle))
{
  auto * const slide = m_Handle.get();
  m_Header.bands = 4;
  m_Header.isRgb = m_Header.hasAlpha = true;
  std::int64_t width = 0;
  std::int64_t height = 0;
  library.getLevelDimensions(slide, 0, &width, &height);
  if (width < 1 || height < 1)
  {
    throw DamagedFile(m_Path, "its header gives an invalid size");
  }
  const auto property = [&](const char * name) {
    const char * const text = library.getProperty(slide, name);
    const double       value = NumberAfter(text != nullptr ? text : "", "").value_or(0);
    return std::isfinite(value) ? value : 0;
  };
  const auto bound = [&](const char * name) { return static_cast<std::int64_t>(property(name)); };
  m_Bounds = { bound("openslide.bounds-x"),
               bound("openslide.bounds-y"),
               bound("openslide.bounds-width"),
               bound("openslide.bounds-height") };
  if (m_Bounds.width < 1 || m_Bounds.height < 1)
  {
    m_Bounds = { 0, 0, width, height };
  }
  Geometry & grid = m_Header.geometry = geometry.value_or(Geometry{});
  grid.size = { static_cast<std::size_t>(m_Bounds.width), static_cast<std::size_t>(m_Bounds.height), 1 };
  if (const double x = property("openslide.mpp-x"), y = property("openslide.mpp-y"); !geometry && x > 0 && y > 0)
  {
    grid.spacing = { x, y, 1 };
    grid.unit = ParseLengthUnit("um");
  }
  for (int level = 0; level < library.getLevelCount(slide); ++level)
  {
    library.getLevelDimensions(slide, level, &width, &height);
    m_Levels.push_back({ library.getDownsample(slide, level),
                         height,
                         bound(("openslide.level[" + std::to_string(level) + "].tile-height").c_str()) });
  }
}

Image
Slide::ReadLevel(int level, const Box & box) const
{
  auto * const       slide = m_Handle.get();
  const double       scale = m_Library.getDownsample(slide, level);
  Image              image = MakeBox(m_Header, box);
  const std::int64_t left = box.x / BlockSize;
  const std::int64_t top = box.y / BlockSize;
  const std::int64_t columns = DivideUp(box.Right(), BlockSize) - left;
  const LibraryGuard guard(m_Path); // What the decoders print is of no use beside OpenSlide's own error.
  ParallelFor(columns * (DivideUp(box.Bottom(), BlockSize) - top), [&](std::size_t task) {
    const auto i = static_cast<std::int64_t>(task);
    const Box  block =
      Box{ (left + i % columns) * BlockSize, (top + i / columns) * BlockSize, BlockSize, BlockSize }.Within(box);
    std::vector<std::uint32_t> words(block.Count());
    m_Library.readRegion(slide,
                         words.data(),
                         m_Bounds.x + std::llround(static_cast<double>(block.x) * scale),
                         m_Bounds.y + std::llround(static_cast<double>(block.y) * scale),
                         level,
                         block.width,
                         block.height);
    for (std::int64_t y = 0; y < block.height; ++y)
    {
      Unpack(&words[y * block.width],
             block.width,
             image.Data<std::uint8_t>() + 4 * ((block.y - box.y + y) * box.width + block.x - box.x));
    }
  });
  if (const char * error = m_Library.getError(slide))
  {
    throw DamagedFile(m_Path, "its pixels are truncated or corrupt (" + OneLine(error) + ")");
  }
  return image;
}

std::function<bool(const Window &)>
Slide::MakeGlassTest() const
{
  return GlassTest(m_Levels, 1000 * m_Header.geometry.InMillimetres().spacing[0], [this](int level, const Box & box) {
    const Image pixels = ReadLevel(level, box);
    return std::vector(pixels.Data<std::uint8_t>(), pixels.Data<std::uint8_t>() + pixels.ByteCount());
  });
}

Image
Slide::Thinned(std::size_t step) const
{
  auto * const slide = m_Handle.get();
  const int    level = m_Library.getBestLevel(slide, static_cast<double>(step));
  const double stride = static_cast<double>(step) / m_Library.getDownsample(slide, level);
  const auto   thinned = [&](unsigned axis) {
    return DivideUp(static_cast<std::int64_t>(m_Header.geometry.size[axis]), static_cast<std::int64_t>(step));
  };
  const auto at = [&](std::int64_t index) { return static_cast<std::int64_t>(static_cast<double>(index) * stride); };
  const Box  whole{ 0, 0, thinned(0), thinned(1) };
  Image      header = m_Header;
  header.bands = 3;
  header.hasAlpha = false;
  Image      picture = MakeBox(header, whole);
  const auto side = std::max<std::int64_t>(static_cast<std::int64_t>(2 * BlockSize / stride), 1);
  for (std::int64_t top = 0; top < whole.height; top += side)
  {
    for (std::int64_t left = 0; left < whole.width; left += side)
    {
      const Box   part = Box{ left, top, side, side }.Within(whole);
      const Box   box{ at(left), at(top), at(part.Right() - 1) + 1 - at(left), at(part.Bottom() - 1) + 1 - at(top) };
      const Image pixels = ReadLevel(level, box);
      for (std::int64_t y = top; y < part.Bottom(); ++y)
      {
        for (std::int64_t x = left; x < part.Right(); ++x)
        {
          std::memcpy(picture.Data<char>() + 3 * (y * whole.width + x),
                      pixels.Data<char>() + 4 * ((at(y) - box.y) * box.width + at(x) - box.x),
                      3);
        }
      }
    }
  }
  return picture;
}

ImageReader
ReaderOf(const std::shared_ptr<const Slide> & slide)
{
  ImageReader reader;
  reader.header = slide->Header();
  reader.storesAlpha = reader.usesLibrary = false;
  reader.read = [slide](std::size_t first, std::size_t count) {
    return slide->Read({ 0,
                         static_cast<std::int64_t>(first),
                         static_cast<std::int64_t>(slide->Header().geometry.size[0]),
                         static_cast<std::int64_t>(count) });
  };
  return reader;
}

std::optional<ImageReader>
OpenScannedSlide(const std::filesystem::path & path)
{
  // The first page of an Aperio file is the whole slide, so it can do without OpenSlide.
  const bool                   isReadAsTiff = HasExtension(path, ".svs") && !LoadOpenSlide();
  const std::shared_ptr<Slide> slide =
    HasAnyExtension(path, ScannerExtensions) && !isReadAsTiff ? Slide::Open(path, nullptr) : nullptr;
  if (!slide)
  {
    return std::nullopt;
  }
  constexpr std::size_t UsualTileHeight = 256; // Thinner slabs would decode each tile many times.
  ImageReader           reader = ReaderOf(slide);
  reader.granule = std::min(UsualTileHeight, reader.header.geometry.size[1]);
  return reader;
}

} // namespace cudaseg::app
