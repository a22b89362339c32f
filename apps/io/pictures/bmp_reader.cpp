// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/picture_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/byte_source.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/pictures/palette.h"

namespace cudaseg::app
{
namespace
{

struct Layout
{
  Image                        header;
  std::uint64_t                samplesAt = 0;
  std::uint64_t                bits = 0;
  bool                         isTopDown = false;
  bool                         hasRuns = false;
  std::array<std::uint64_t, 4> masks{}; /**< Red, green, blue and alpha, for more than 8 bits. */
  Palette                      palette;

  std::uint64_t
  RowBytes() const
  {
    return (header.geometry.size[0] * bits + 31) / 32 * 4;
  }
};

Palette
ReadPalette(const fs::path & path, std::uint64_t at, std::uint64_t colours, std::uint64_t step)
{
  const std::string table = ReadBytes(path, at, colours * step);
  const auto        byte = [&](std::size_t i) { return static_cast<std::uint8_t>(table[i]); };
  Palette           palette;
  for (std::size_t i = 0; i + step <= table.size(); i += step)
  {
    palette.push_back({ byte(i + 2), byte(i + 1), byte(i), 255 });
  }
  return palette;
}

Layout
ReadLayout(const fs::path & path)
{
  constexpr std::uint64_t InfoAt = 14;
  constexpr std::uint64_t MasksAt = 54;
  const std::string       head = ReadBytes(path, 0, MasksAt + 16);
  const auto              field = [&](std::size_t at, std::size_t size) {
    return head.size() >= at + size ? DecodeUnsigned(head.substr(at, size), false) : throw TruncatedFile(path);
  };
  const std::uint64_t infoLength = field(InfoAt, 4);
  const bool          isOs2 = infoLength == 12;
  const auto          side = [&](std::size_t axis) -> std::int64_t {
    return static_cast<std::int32_t>(isOs2 ? field(18 + 2 * axis, 2) : field(18 + 4 * axis, 4));
  };
  Layout layout;
  layout.samplesAt = field(10, 4);
  layout.bits = field(isOs2 ? 24 : 28, 2);
  const std::uint64_t bits = layout.bits;
  const std::uint64_t paletteAt = InfoAt + infoLength;
  if (!StartsWith(head, "BM") || (!isOs2 && infoLength < 40) || layout.samplesAt < paletteAt || side(0) < 0)
  {
    throw DamagedFile(path, "it has no valid BMP header");
  }

  const std::uint64_t method = isOs2 ? 0 : field(30, 4);
  const bool          hasMasks = (method == 3 || method == 6) && (bits == 16 || bits == 32);
  layout.hasRuns = (method == 1 && bits == 8) || (method == 2 && bits == 4);
  if (!hasMasks && !layout.hasRuns && !(method == 0 && bits > 0 && (bits == 24 || 32 % bits == 0)))
  {
    throw InputError(Quote(path) + " is a BMP of " + FormatNumber(bits) + " bits with compression " +
                     FormatNumber(method) + ", which is not read; convert it to PNG");
  }
  // Without a mask that says so, a fourth byte is padding.
  using Masks = decltype(layout.masks);
  layout.masks = bits == 16 ? Masks{ 0x7C00, 0x3E0, 0x1F, 0 } : Masks{ 0xFF0000, 0xFF00, 0xFF, 0 };
  for (std::size_t band = 0; hasMasks && band < (method == 6 || infoLength >= 56 ? 4 : 3); ++band)
  {
    layout.masks[band] = field(MasksAt + 4 * band, 4);
  }

  Image & header = layout.header;
  layout.isTopDown = side(1) < 0;
  header.type = SampleType::UInt8;
  header.geometry.size = { static_cast<std::size_t>(side(0)), static_cast<std::size_t>(std::abs(side(1))), 1 };
  header.isRgb = bits > 8;
  header.hasAlpha = layout.masks[3] != 0;
  header.bands = header.hasAlpha ? 4 : header.isRgb ? 3 : 1;
  if (bits <= 8)
  {
    const std::uint64_t step = isOs2 ? 3 : 4;
    const std::uint64_t room = std::min((layout.samplesAt - paletteAt) / step, std::uint64_t{ 1 } << bits);
    const std::uint64_t named = isOs2 ? 0 : field(46, 4);
    layout.palette = ReadPalette(path, paletteAt, named != 0 ? std::min(named, room) : room, step);
  }
  return layout;
}

/** Extracts the index of pixel x from bytes that hold indices of `bits` bits, starting at the highest bit. */
std::uint8_t
IndexAt(const std::uint8_t * bytes, std::size_t x, std::uint64_t bits)
{
  return static_cast<std::uint8_t>(bytes[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1U << bits) - 1));
}

void
UnpackRow(const Layout & layout, const std::uint8_t * row, std::uint8_t * out)
{
  const std::size_t width = layout.header.geometry.size[0];
  const std::size_t bands = layout.header.bands;
  const std::size_t step = layout.bits / 8;
  for (std::size_t x = 0; layout.bits <= 8 && x < width; ++x)
  {
    out[x] = IndexAt(row, x, layout.bits);
  }
  for (std::size_t band = 0; layout.bits > 8 && band < bands; ++band)
  {
    const std::uint64_t mask = layout.masks[band];
    const int           shift = mask != 0 ? __builtin_ctzll(mask) : 0;
    const std::uint64_t full = std::max<std::uint64_t>(mask >> shift, 1);
    for (std::size_t x = 0; x < width; ++x)
    {
      std::uint64_t pixel = 0;
      for (std::size_t i = 0; i < step; ++i)
      {
        pixel |= std::uint64_t{ row[x * step + i] } << 8 * i;
      }
      const std::uint64_t value = (pixel & mask) >> shift;
      out[x * bands + band] = static_cast<std::uint8_t>(full == 255 ? value : value * 255 / full);
    }
  }
}

Image
ReadRows(const Layout & layout, std::size_t first, std::size_t count, const fs::path & path)
{
  const std::size_t         stored = layout.isTopDown ? first : layout.header.geometry.size[1] - first - count;
  ByteSource                source(path, layout.samplesAt + stored * layout.RowBytes(), false);
  Image                     slab = layout.header.MakeSlab(count);
  std::vector<std::uint8_t> row(layout.RowBytes());
  for (std::size_t i = 0; i < count; ++i)
  {
    // Some programs leave out the last row's padding.
    source.Read(row.data(), i + 1 < count ? row.size() : (layout.header.geometry.size[0] * layout.bits + 7) / 8);
    UnpackRow(layout, row.data(), slab.Part(layout.isTopDown ? i : count - 1 - i, 1).Data<std::uint8_t>());
  }
  return slab;
}

/** Pixels that the runs pass over have the first colour. */
Image
ReadRuns(const Layout & layout, const fs::path & path)
{
  const std::size_t width = layout.header.geometry.size[0];
  const std::size_t height = layout.header.geometry.size[1];
  Image             image = layout.header.MakeSlab(height);
  auto * const      indices = image.Data<std::uint8_t>();
  std::fill_n(indices, image.ByteCount(), 0);
  ByteSource source(path, layout.samplesAt, false);
  for (std::size_t x = 0, y = 0; y < height;)
  {
    std::array<std::uint8_t, 2>   code{};
    std::array<std::uint8_t, 256> bytes;
    source.Read(code.data(), 2);
    std::size_t length = code[0];
    if (length > 0)
    {
      std::fill_n(bytes.begin(), length, code[1]);
    }
    else if (code[1] > 2)
    {
      length = code[1];
      source.Read(bytes.data(), (length * layout.bits + 15) / 16 * 2);
    }
    else if (code[1] == 2) // A jump.
    {
      source.Read(code.data(), 2);
      x += code[0];
      y += code[1];
    }
    else // The end of a row, or of all.
    {
      x = 0;
      y = code[1] == 0 ? y + 1 : height;
    }
    for (std::size_t i = 0; i < length && x < width; ++i, ++x)
    {
      indices[(layout.isTopDown ? y : height - 1 - y) * width + x] = IndexAt(bytes.data(), i, layout.bits);
    }
  }
  return image;
}

} // namespace

ImageReader
OpenBmp(const fs::path & path, const ReadOptions & options)
{
  const Layout layout = ReadLayout(path);
  const auto   voxels = static_cast<double>(layout.header.geometry.VoxelCount());
  RequireWithinLimits(layout.header, path);
  layout.hasRuns
    ? RequireRoomFor(voxels, path, 128) // A run of 255 pixels takes two bytes.
    : RequireRoomFor(static_cast<double>(layout.samplesAt) + voxels * static_cast<double>(layout.bits) / 8, path, 1);

  ImageReader reader;
  reader.header = layout.header;
  reader.usesLibrary = false;
  reader.granule = layout.hasRuns ? layout.header.geometry.size[1] : 1;
  reader.read = [layout, path](std::size_t first, std::size_t count) {
    return layout.hasRuns ? ReadRuns(layout, path) : ReadRows(layout, first, count, path);
  };
  if (!layout.palette.empty())
  {
    ApplyPalettes(reader, { layout.palette }, options);
  }
  return reader;
}

} // namespace cudaseg::app
