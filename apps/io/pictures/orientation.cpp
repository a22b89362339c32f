// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/picture_reader.h"

#include "common/error.h"
#include "common/text.h"

#include <cstring>

namespace cudaseg::app
{

void
TurnUpright(ImageReader & reader, unsigned orientation, const std::filesystem::path & path, Notes & notes)
{
  Geometry & geometry = reader.header.geometry;
  if (orientation < 2 || orientation > 8 || geometry.geoReference)
  {
    return;
  }
  notes.push_back(Quote(path) + " has the orientation " + FormatNumber(orientation) +
                  ", so it is read as photo viewers show it, and the labels are stored that way up");
  // What happens to the stored columns and rows.
  const bool        reversesColumns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool        reversesRows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool        transposes = orientation >= 5;
  const std::size_t width = geometry.size[0];
  const std::size_t height = geometry.size[1];
  const bool        isVolume = geometry.size[2] > 1;
  if (transposes)
  {
    std::swap(geometry.size[0], geometry.size[1]);
    std::swap(geometry.spacing[0], geometry.spacing[1]);
  }
  reader.isTurned = true;
  // The first row that is shown may need the last one that is stored.
  reader.granule = isVolume ? reader.granule : geometry.size[1];
  reader.spareVoxelBytes += reader.header.VoxelBytes();
  reader.read = [=, header = reader.header, read = std::move(reader.read)](std::size_t first, std::size_t count) {
    const Image       stored = read(first, isVolume ? count : height);
    Image             shown = header.MakeSlab(count);
    const std::size_t bytes = header.VoxelBytes();
    for (std::size_t row = 0; row < (isVolume ? count : 1) * height; ++row)
    {
      const std::size_t y = reversesRows ? height - 1 - row % height : row % height;
      char * const      slice = shown.Data<char>() + row / height * height * width * bytes;
      for (std::size_t column = 0; column < width; ++column)
      {
        const std::size_t x = reversesColumns ? width - 1 - column : column;
        std::memcpy(slice + (transposes ? x * height + y : y * width + x) * bytes,
                    stored.Data<char>() + (row * width + column) * bytes,
                    bytes);
      }
    }
    return shown;
  };
}

} // namespace cudaseg::app
