// SPDX-License-Identifier: Apache-2.0
#include "io/png_writer.h"

#include "common/text.h"
#include "io/deflate.h"
#include "io/file_bytes.h"
#include "io/file_writer.h"

#include "itk_zlib.h"

namespace cudaseg::app
{
namespace
{

void
WriteChunk(FileWriter & writer, std::string_view type, std::string_view data)
{
  uLong checksum = 0;
  writer.Write(EncodeWord(data.size(), true));
  for (const std::string_view part : { type, data })
  {
    checksum = crc32(checksum, reinterpret_cast<const Bytef *>(part.data()), part.size());
    writer.Write(part);
  }
  writer.Write(EncodeWord(checksum, true));
}

/** Big-endian rows, each less the row above (PNG's "Up" filter): labels and enlarged previews repeat vertically. */
std::string
FilterRows(const Image & image)
{
  constexpr char    UpFilter = 2;
  const std::size_t height = image.geometry.size[1];
  const std::size_t rowBytes = image.ByteCount() / height;
  const bool        mustSwap = SizeOf(image.type) == 2 && !HostIsBigEndian();
  const std::string zeros(rowBytes, '\0');
  std::string       filtered(height * (rowBytes + 1), UpFilter);
  for (std::size_t y = 0; y < height; ++y)
  {
    const char * const row = image.Data<char>() + y * rowBytes;
    char * const       out = &filtered[y * (rowBytes + 1) + 1];
    std::transform(row, row + rowBytes, y > 0 ? row - rowBytes : zeros.data(), out, std::minus<>());
    for (std::size_t i = 0; mustSwap && i < rowBytes; i += 2)
    {
      std::swap(out[i], out[i + 1]);
    }
  }
  return filtered;
}

} // namespace

// libpng would compress on one thread, and compression is nearly all of the time.
void
WritePng(const Image & image, const OutputFile & file)
{
  const Geometry & geometry = image.geometry;
  const char       bitDepth = static_cast<char>(8 * SizeOf(image.type));
  const char       colourType = image.isRgb ? 2 : 0;
  FileWriter       writer(file);
  writer.Write("\x89PNG\r\n\x1A\n");
  WriteChunk(writer,
             "IHDR",
             EncodeWord(geometry.size[0], true) + EncodeWord(geometry.size[1], true) +
               std::string{ bitDepth, colourType, 0, 0, 0 });
  if (geometry.spacing[0] != 1 || geometry.spacing[1] != 1)
  {
    WriteChunk(writer, "sCAL", '\1' + FormatNumber(geometry.spacing[0]) + '\0' + FormatNumber(geometry.spacing[1]));
  }
  Deflate({ FilterRows(image) }, DeflateWrapper::Zlib, [&](auto piece) { WriteChunk(writer, "IDAT", piece); });
  WriteChunk(writer, "IEND", "");
  writer.Close();
}

} // namespace cudaseg::app
