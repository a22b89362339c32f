// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/palette.h"

#include <algorithm>

namespace cudaseg::app
{
namespace
{

Image
Expand(const Image & indices, const Image & header, const std::vector<Palette> & palettes, std::size_t firstLayer)
{
  constexpr Palette::value_type Unlisted{ 0, 0, 0, 255 };
  Image                         image = header.MakeSlab(indices.Depth());
  std::vector<double>           row(indices.geometry.size[0] * indices.bands);
  auto *                        out = image.Data<std::uint8_t>();
  for (std::size_t first = 0; first < indices.SampleCount(); first += row.size())
  {
    const std::size_t layer = firstLayer + first / row.size() / indices.geometry.size[1];
    const Palette &   palette = palettes[palettes.size() > 1 ? layer : 0];
    LoadSamples(indices, first, row.size(), row.data());
    for (std::size_t i = 0; i < row.size(); i += indices.bands)
    {
      const bool   isListed = row[i] >= 0 && row[i] < static_cast<double>(palette.size());
      const auto & colour = isListed ? palette[static_cast<std::size_t>(row[i])] : Unlisted;
      out = std::copy_n(colour.begin(), image.ValueBands(), out);
      if (image.hasAlpha)
      {
        const bool isAbsent = row[i] == indices.noData || (indices.hasAlpha && row[i + indices.bands - 1] == 0);
        *out++ = isAbsent ? 0 : colour[3];
      }
    }
  }
  return image;
}

} // namespace

void
ApplyPalettes(ImageReader & reader, std::vector<Palette> palettes, const ReadOptions & options)
{
  Image header = MakeHeader(reader.header.geometry, SampleType::UInt8);
  header.hasAlpha = reader.header.hasAlpha || reader.header.noData;
  for (const Palette & palette : palettes)
  {
    for (const auto & [red, green, blue, opacity] : palette)
    {
      header.isRgb = header.isRgb || red != green || red != blue;
      header.hasAlpha = header.hasAlpha || opacity == 0;
    }
  }
  if (header.isRgb && options.keepsIndices)
  {
    return;
  }
  header.bands = (header.isRgb ? 3 : 1) + (header.hasAlpha ? 1 : 0);
  reader.spareVoxelBytes += reader.header.VoxelBytes();
  reader.header = header;
  reader.storesAlpha = false;
  reader.read = [header, palettes = std::move(palettes), indices = std::move(reader.read)](std::size_t first,
                                                                                           std::size_t count) {
    return Expand(indices(first, count), header, palettes, first);
  };
}

} // namespace cudaseg::app
