// SPDX-License-Identifier: Apache-2.0

#include "streaming/box_source.h"

#include "common/stopwatch.h"

#include "cudaseg/runtime/scratch_file.h"

namespace cudaseg::app
{
namespace
{
Box
BoxOf(const Window & box)
{
  return { box.corner.x, box.corner.y, box.size.nx, box.size.ny };
}

/** An image in a scratch file, and in another a byte for each pixel that is 1 if it is missing. Zeros take no disk. */
class StoredImage
{
public:
  StoredImage(const std::string & scratch, const ImageSource & image)
    : m_Values(scratch)
    , m_Absences(scratch)
    , m_Type(image.type)
    , m_PixelBytes(std::int64_t{ image.bands } * image.type.bytes)
  {}

  void
  Write(const ImagePart & rows)
  {
    const std::int64_t     start = rows.box.RowStart(0);
    const std::int64_t     count = rows.box.size.Count();
    const std::string_view bytes(static_cast<const char *>(rows.pixels.Data()), count * m_PixelBytes);
    if (bytes.find_first_not_of('\0') != std::string_view::npos)
    {
      m_Values.Write(start * m_PixelBytes, bytes.data(), bytes.size());
    }
    if (rows.present != nullptr)
    {
      std::vector<std::uint8_t> absences(count);
      std::transform(rows.present, rows.present + count, absences.begin(), std::logical_not<>());
      m_Absences.Write(start, absences.data(), count);
      m_HasAbsences = true;
    }
  }

  ImagePart
  Read(const Window & box) const
  {
    const std::int64_t width = box.size.nx;
    const auto block = std::make_shared<Block>(HostPlace, box.size.Count() * (m_PixelBytes + (m_HasAbsences ? 1 : 0)));
    auto *     values = static_cast<std::uint8_t *>(block->Data());
    auto *     present = m_HasAbsences ? values + box.size.Count() * m_PixelBytes : nullptr;
    for (std::int64_t y = 0; y < box.size.ny; ++y)
    {
      m_Values.Read(box.RowStart(y) * m_PixelBytes, values + y * width * m_PixelBytes, width * m_PixelBytes);
      if (present != nullptr)
      {
        m_Absences.Read(box.RowStart(y), present + y * width, width);
        std::transform(present + y * width, present + (y + 1) * width, present + y * width, std::logical_not<>());
      }
    }
    return { { values, m_Type }, box, HostPlace, present, block };
  }

private:
  ScratchFile  m_Values;
  ScratchFile  m_Absences;
  ElementType  m_Type;
  std::int64_t m_PixelBytes;
  bool         m_HasAbsences = false;
};
} // namespace

ImageSource
InBoxes(const ImageSource & slabs, const Segmenter & segmenter, std::function<std::size_t()> rows)
{
  struct Decoded
  {
    std::optional<ImagePart>   whole;
    std::optional<StoredImage> stored;
  };
  ImageSource boxes = slabs;
  boxes.read = [slabs, &segmenter, rows = std::move(rows), decoded = std::make_shared<Decoded>()](Context & context,
                                                                                                  const Window & box) {
    if (!decoded->whole && !decoded->stored)
    {
      const Shape &       shape = slabs.shape;
      const std::int64_t  step = segmenter.Streams() ? static_cast<std::int64_t>(rows()) : shape.ny;
      StoredImage * const stored =
        segmenter.Streams() ? &decoded->stored.emplace(segmenter.settings.scratchDirectory, slabs) : nullptr;
      for (std::int64_t y = 0; y < shape.ny; y += step)
      {
        const ImagePart part = slabs.read(context, { shape, { 0, y }, { shape.nx, std::min(step, shape.ny - y) } });
        stored != nullptr ? stored->Write(part) : void(decoded->whole = part);
      }
      slabs.release();
    }
    return decoded->whole ? *decoded->whole : decoded->stored->Read(box);
  };
  return boxes;
}

ImageSource
SlideInBoxes(const Slide & slide, ImageSource like, bool skipsGlass, double & seconds)
{
  static_cast<BandLayout &>(like) = slide.Header();
  like.hasPresence = false;
  like.heldBytes = slide.Header().VoxelBytes();
  like.read = [&slide, &seconds](Context &, const Window & box) {
    const ScopedTimer timer(seconds);
    const Image       pixels = slide.Read(BoxOf(box));
    return ImagePart{ pixels.Data<std::uint8_t>(), box, HostPlace, nullptr, pixels.samples };
  };
  like.isEmpty = skipsGlass ? slide.MakeGlassTest() : nullptr;
  return like;
}
} // namespace cudaseg::app
