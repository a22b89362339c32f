// SPDX-License-Identifier: Apache-2.0
#include "io/raw/raw_writer.h"

#include "io/bytes/file_bytes.h"
#include "io/bytes/file_writer.h"
#include "io/mrc/mrc_header.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cudaseg::app
{
namespace
{

class RawWriter : public ImageWriter
{
public:
  RawWriter(RawFormat format, const OutputFile & file, std::uint64_t memoryBytes)
    : m_Format(std::move(format))
    , m_Writer(file)
    , m_FirstHeader(m_Format.header(0))
  {
    if (!m_Format.headerFile && !m_Format.isHeaderCompressed)
    {
      m_Writer.Write(m_FirstHeader);
    }
    if (m_Format.compression)
    {
      m_Deflater.emplace(*m_Format.compression, memoryBytes, [this](auto piece) { Store(piece); });
    }
    if (m_Format.isHeaderCompressed)
    {
      Encode(m_FirstHeader);
    }
  }

  void
  Append(const Image & slab) override
  {
    if (!m_Format.isSwapped)
    {
      Encode(slab.Bytes());
      return;
    }
    Image swapped = slab;
    swapped.Allocate();
    std::copy_n(slab.Data<char>(), slab.ByteCount(), swapped.Data<char>());
    SwapBytes(swapped);
    Encode(swapped.Bytes());
  }

  void
  Close() override
  {
    if (m_Deflater)
    {
      m_Deflater->Finish();
    }
    const std::string header = m_Format.header(m_StoredBytes);
    if (m_Format.headerFile)
    {
      WriteFile(*m_Format.headerFile, { header });
    }
    else if (header != m_FirstHeader)
    {
      m_Writer.Overwrite(header);
    }
    m_Writer.Close();
  }

private:
  void
  Encode(std::string_view bytes)
  {
    m_Deflater ? m_Deflater->Write(bytes) : Store(bytes);
  }

  void
  Store(std::string_view bytes)
  {
    m_Writer.Write(bytes);
    m_StoredBytes += bytes.size();
  }

  RawFormat               m_Format;
  FileWriter              m_Writer;
  std::string             m_FirstHeader;
  std::optional<Deflater> m_Deflater;
  std::uint64_t           m_StoredBytes = 0;
};

/** Viewers take their window from the header's range, which ITK's writer would find in the first slab alone. */
class MrcWriter : public ImageWriter
{
public:
  MrcWriter(Image header, const OutputFile & file)
    : m_Header(std::move(header))
    , m_Raw({ [this](std::uint64_t) { return Describe(); } }, file, 0)
  {}

  void
  Append(const Image & slab) override
  {
    std::vector<double> row(slab.geometry.size[0]);
    for (std::size_t first = 0; first < slab.SampleCount(); first += row.size())
    {
      LoadSamples(slab, first, row.size(), row.data());
      for (const double value : row)
      {
        m_Lowest = std::min(m_Lowest, value);
        m_Highest = std::max(m_Highest, value);
        m_Sum += value;
      }
    }
    m_Raw.Append(slab);
  }

  void
  Close() override
  {
    m_Raw.Close();
  }

private:
  std::string
  Describe() const
  {
    constexpr std::int32_t Mrc2014 = 20140;
    const auto             count = static_cast<double>(m_Header.geometry.VoxelCount());
    const char             stamp = HostIsBigEndian() ? 0x11 : 0x44;
    MrcHeader              header = MrcHeaderFor(m_Header.geometry);
    header.mode = m_Header.type == SampleType::UInt16 ? MrcHeader::UInt16 : MrcHeader::Float32;
    header.version = Mrc2014;
    header.signature = { 'M', 'A', 'P', ' ' };
    header.byteOrder = { stamp, stamp, 0, 0 };
    // A highest value below the lowest, a mean below both and a negative deviation each say that it is not known.
    const bool hasRange = std::isfinite(m_Sum) && m_Lowest <= m_Highest;
    header.lowest = hasRange ? static_cast<float>(m_Lowest) : 0;
    header.highest = hasRange ? static_cast<float>(m_Highest) : -1;
    header.mean = hasRange ? static_cast<float>(m_Sum / count) : -2;
    header.deviation = -1;
    return { reinterpret_cast<const char *>(&header), sizeof header };
  }

  Image     m_Header;
  double    m_Lowest = std::numeric_limits<double>::infinity();
  double    m_Highest = -std::numeric_limits<double>::infinity();
  double    m_Sum = 0;
  RawWriter m_Raw;
};

} // namespace

std::unique_ptr<ImageWriter>
CreateRaw(RawFormat format, const OutputFile & file, std::uint64_t memoryBytes)
{
  return std::make_unique<RawWriter>(std::move(format), file, memoryBytes);
}

std::unique_ptr<ImageWriter>
CreateMrc(const Image & header, const OutputFile & file)
{
  return std::make_unique<MrcWriter>(header, file);
}

} // namespace cudaseg::app
