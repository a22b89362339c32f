// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/png_writer.h"

#include "common/text.h"
#include "io/bytes/deflate.h"
#include "io/bytes/file_bytes.h"
#include "io/bytes/file_writer.h"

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

/** The content of a tEXt chunk. */
std::string
SoftwareText(const std::string & software)
{
  return std::string("Software") + '\0' + software;
}

/** libpng would compress on one thread, and compression is nearly all of the time. */
class PngWriter : public ImageWriter
{
public:
  PngWriter(const Image & header, const OutputFile & file, std::uint64_t memoryBytes)
    : m_Writer(Start(header, file))
    , m_Deflater(DeflateWrapper::Zlib, memoryBytes, [this](auto piece) { WriteChunk(m_Writer, "IDAT", piece); })
    , m_Above(header.geometry.size[0] * header.VoxelBytes(), '\0')
  {}

  /** Rows are big-endian. The "Up" filter subtracts the row above, since labels and previews repeat vertically. */
  void
  Append(const Image & slab) override
  {
    constexpr char    UpFilter = 2;
    const std::size_t rowBytes = m_Above.size();
    const bool        mustSwap = SizeOf(slab.type) == 2 && !HostIsBigEndian();
    std::string       filtered(1 + rowBytes, UpFilter);
    char * const      out = &filtered[1];
    for (std::size_t offset = 0; offset < slab.ByteCount(); offset += rowBytes)
    {
      const char * const row = slab.Data<char>() + offset;
      std::transform(row, row + rowBytes, m_Above.data(), out, std::minus<>());
      for (std::size_t i = 0; mustSwap && i < rowBytes; i += 2)
      {
        std::swap(out[i], out[i + 1]);
      }
      m_Above.assign(row, rowBytes);
      m_Deflater.Write(filtered);
    }
  }

  void
  Close() override
  {
    m_Deflater.Finish();
    WriteChunk(m_Writer, "IEND", "");
    m_Writer.Close();
  }

private:
  static FileWriter
  Start(const Image & header, const OutputFile & file)
  {
    const Geometry & geometry = header.geometry;
    const char       bitDepth = static_cast<char>(8 * SizeOf(header.type));
    const char       colourType = header.isRgb ? 2 : 0;
    FileWriter       writer(file);
    writer.Write("\x89PNG\r\n\x1A\n");
    WriteChunk(writer,
               "IHDR",
               EncodeWord(geometry.size[0], true) + EncodeWord(geometry.size[1], true) +
                 std::string{ bitDepth, colourType, 0, 0, 0 });
    if (!file.software.empty())
    {
      WriteChunk(writer, "tEXt", SoftwareText(file.software));
    }
    if (geometry.spacing[0] != 1 || geometry.spacing[1] != 1)
    {
      WriteChunk(writer, "sCAL", '\1' + FormatNumber(geometry.spacing[0]) + '\0' + FormatNumber(geometry.spacing[1]));
    }
    return writer;
  }

  FileWriter  m_Writer;
  Deflater    m_Deflater;
  std::string m_Above;
};

} // namespace

std::unique_ptr<ImageWriter>
CreatePng(const Image & header, const OutputFile & file, std::uint64_t memoryBytes)
{
  return std::make_unique<PngWriter>(header, file, memoryBytes);
}

bool
IsPngOfSoftware(const std::filesystem::path & path, const std::string & software)
{
  constexpr std::uint64_t SecondChunkOffset = 33;
  const std::string       text = SoftwareText(software);
  const std::string       chunk = EncodeWord(text.size(), true) + "tEXt" + text;
  return ReadBytes(path, SecondChunkOffset, chunk.size()) == chunk;
}

} // namespace cudaseg::app
