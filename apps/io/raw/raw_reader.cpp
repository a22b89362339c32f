// SPDX-License-Identifier: Apache-2.0
#include "io/raw/raw_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/byte_source.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/image_reader.h"

#include <cmath>
#include <limits>
#include <memory>

namespace cudaseg::app
{
namespace
{
using Encoding = RawLayout::Encoding;

template <typename T>
std::optional<T>
ParseSample(std::string_view word)
{
  if (const auto exact = ParseNumber<T>(word))
  {
    return exact;
  }
  // The word may still be 12.0 for an integer, or a number that is too small for a float.
  const double value = ParseNumber<double>(word).value_or(std::nan(""));
  const bool   fits = std::abs(value) < 0x1p53 && value >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
                      value <= static_cast<double>(std::numeric_limits<T>::max());
  return fits && (std::is_floating_point_v<T> || value == std::floor(value)) ? std::optional(static_cast<T>(value))
                                                                             : std::nullopt;
}

/** Reads the files of a layout one after another. */
class SampleSource
{
public:
  SampleSource(const Image & header, RawLayout layout)
    : m_Layout(std::move(layout))
    , m_Type(header.type)
    , m_Share(header.ByteCount() * m_Layout.volumes / m_Layout.files.size())
    , m_Opened(header.ByteCount() * m_Layout.volume / m_Share)
    , m_Earlier(header.ByteCount() * m_Layout.volume % m_Share)
    , m_Wanted(header.ByteCount())
  {}

  void
  Read(char * buffer, std::size_t count)
  {
    for (std::size_t part = 0; count > 0; count -= part, buffer += part)
    {
      if (!m_Source)
      {
        OpenNext();
      }
      part = std::min<std::uint64_t>(count, m_Left);
      m_Layout.encoding == Encoding::Text ? ReadText(buffer, part) : m_Source->Read(buffer, part);
      m_Left -= part;
      m_Wanted -= part;
      if (m_Left == 0 || m_Wanted == 0)
      {
        m_Source->Finish();
        m_Source.reset();
      }
    }
  }

private:
  void
  OpenNext()
  {
    const fs::path &    file = m_Layout.files.at(m_Opened++);
    const std::uint64_t offset = m_Layout.endsWithFile ? fs::file_size(file) - m_Share : m_Layout.offset;
    const bool          isDeflated = m_Layout.encoding == Encoding::Deflated;
    const std::uint64_t skip = m_Layout.skip + (m_Layout.encoding == Encoding::Text ? 0 : m_Earlier);
    const std::uint64_t sought = isDeflated || file == StandardStream ? 0 : skip;
    m_Source = std::make_unique<ByteSource>(file, offset + sought, isDeflated);
    m_Source->Skip(skip - sought);
    for (std::uint64_t done = 0; m_Layout.encoding == Encoding::Text && done < m_Earlier; done += SizeOf(m_Type))
    {
      m_Source->ReadWord();
    }
    m_Left = m_Share - m_Earlier;
    m_Earlier = 0;
  }

  void
  ReadText(void * buffer, std::size_t bytes)
  {
    VisitType(m_Type, [&](auto zero) {
      using T = decltype(zero);
      std::generate_n(static_cast<T *>(buffer), bytes / sizeof zero, [&] {
        const std::string word = m_Source->ReadWord();
        const auto        value = ParseSample<T>(word);
        return value ? *value
                     : throw InputError(Quote(m_Layout.files[m_Opened - 1]) + " holds '" + word + "', which is no " +
                                        NameOf(m_Type) + " value; write numbers with a decimal point, between spaces");
      });
    });
  }

  RawLayout                   m_Layout;
  SampleType                  m_Type;
  std::uint64_t               m_Share; /**< The bytes of samples in each file. */
  std::size_t                 m_Opened;
  std::uint64_t               m_Earlier; /**< The bytes of earlier volumes in the next file. */
  std::uint64_t               m_Wanted;  /**< The bytes of this volume that are still to be read. */
  std::uint64_t               m_Left = 0;
  std::unique_ptr<ByteSource> m_Source;
};

/** A gzip file ends with its inflated length, less multiples of 2^32. */
bool
EndsWithLength(const fs::path & file, std::uint64_t length)
{
  const std::uintmax_t size = fs::file_size(file);
  return size >= 4 && ReadBytes(file, size - 4, 4) == EncodeWord(length, false);
}

void
RequireShare(const fs::path & file, const RawLayout & layout, std::uint64_t share, SampleType type)
{
  RequireReadableFile(file);
  if (layout.encoding != Encoding::Deflated)
  {
    const std::uint64_t least = layout.encoding == Encoding::Text ? share / SizeOf(type) * 2 - 1 : share;
    RequireRoomFor(static_cast<double>(layout.offset) + static_cast<double>(layout.skip + least), file, 1);
    return;
  }
  const auto claimed = static_cast<double>(layout.skip + share);
  RequireRoomFor(claimed, file, BestDeflateRatio);
  if (const auto bytes = BytesWorthVerifying(claimed, file); bytes > 0 && !EndsWithLength(file, layout.skip + share))
  {
    ByteSource(file, layout.offset, true).Skip(bytes);
  }
}

} // namespace

Encoding
EncodingOf(const fs::path & file)
{
  RequireReadableFile(file);
  return ReadBytes(file, 0, 3) == "\x1F\x8B\x08" ? Encoding::Deflated : Encoding::Stored;
}

ImageReader
OpenRaw(const Image & header, const RawLayout & layout, const fs::path & path)
{
  RequireWithinLimits(header, path);
  if (header.ClaimedBytes() * static_cast<double>(layout.volumes) > 0x1p62) // Their number would overflow.
  {
    throw TruncatedFile(path);
  }
  if (layout.files.empty() || header.geometry.VoxelCount() * layout.volumes % layout.files.size() != 0)
  {
    throw DamagedFile(path, "its " + FormatNumber(layout.files.size()) + " data files do not divide its size");
  }
  ImageReader reader;
  reader.header = header;
  reader.usesLibrary = false;
  reader.isPipe = layout.files[0] == StandardStream;
  if (!reader.isPipe)
  {
    reader.files = layout.files;
    for (const fs::path & file : layout.files)
    {
      RequireShare(file, layout, header.ByteCount() * layout.volumes / layout.files.size(), header.type);
    }
  }
  reader.read = [header, layout, source = std::shared_ptr<SampleSource>()](std::size_t first,
                                                                           std::size_t count) mutable {
    if (first == 0)
    {
      if (source && layout.files[0] == StandardStream)
      {
        throw std::runtime_error("standard input cannot be read twice; save it to a file, or use --backend cpu");
      }
      source = std::make_shared<SampleSource>(header, layout);
    }
    Image slab = header.MakeSlab(count);
    source->Read(slab.Data<char>(), slab.ByteCount());
    if (layout.isSwapped && layout.encoding != Encoding::Text)
    {
      SwapBytes(slab);
    }
    return slab;
  };
  return reader;
}

ImageReader
OpenTimePoint(const Image &           header,
              RawLayout               layout,
              std::size_t             volumes,
              std::optional<unsigned> time,
              const fs::path &        path)
{
  layout.volumes = volumes;
  layout.volume = TimeIndex(time, volumes);
  ImageReader reader = OpenRaw(header, layout, path);
  reader.timePoints = volumes;
  return reader;
}

} // namespace cudaseg::app
