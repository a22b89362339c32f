// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_appender.h"

#include "common/error.h"
#include "common/parallel.h"

#include <cpl_conv.h>
#include <tiffio.h>

#include <cerrno>

namespace cudaseg::app
{
namespace
{

template <typename T>
void
CopyTag(TIFF * from, TIFF * to, std::uint32_t tag)
{
  if (T value{}; TIFFGetField(from, tag, &value) != 0)
  {
    TIFFSetField(to, tag, value);
  }
}

/** Leaves the bytes empty if it fails. */
void
Deflate(std::string & bytes)
{
  constexpr int Level = 1;
  std::string   packed(bytes.size() + bytes.size() / 8 + 128, '\0');
  std::size_t   length = 0;
  const bool    succeeded =
    CPLZLibDeflate(bytes.data(), bytes.size(), Level, packed.data(), packed.size(), &length) != nullptr;
  bytes.assign(packed, 0, succeeded ? length : 0);
}

} // namespace

TiffAppender::TiffAppender(const OutputFile & file)
  : m_Name(file.name)
  , m_FirstPage(file.staged)
  , m_Handle(TIFFOpen(file.staged.c_str(), "am"), TIFFClose)
{
  Require(m_Handle != nullptr);
}

void
TiffAppender::Add(std::string_view samples, std::uint32_t firstRow, std::uint16_t band)
{
  const std::uint32_t index = TIFFComputeStrip(m_FirstPage.Get(), firstRow, band);
  const bool          endsPage = index + 1 == TIFFNumberOfStrips(m_FirstPage.Get());
  if (index == 0)
  {
    StartPage();
  }
  m_Waiting.push_back({ index, std::string(samples) });
  if (endsPage || m_Waiting.size() >= ThreadCount())
  {
    Flush();
  }
  if (endsPage)
  {
    Require(TIFFWriteDirectory(m_Handle.get()) != 0);
  }
}

void
TiffAppender::StartPage()
{
  TIFF * const from = m_FirstPage.Get();
  TIFF * const to = m_Handle.get();
  for (const std::uint32_t tag : { TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_ROWSPERSTRIP })
  {
    CopyTag<std::uint32_t>(from, to, tag);
  }
  for (const std::uint32_t tag : { TIFFTAG_BITSPERSAMPLE,
                                   TIFFTAG_SAMPLESPERPIXEL,
                                   TIFFTAG_SAMPLEFORMAT,
                                   TIFFTAG_PLANARCONFIG,
                                   TIFFTAG_PHOTOMETRIC,
                                   TIFFTAG_COMPRESSION })
  {
    CopyTag<std::uint16_t>(from, to, tag);
  }
  std::uint16_t   count = 0;
  std::uint16_t * meanings = nullptr;
  if (TIFFGetField(from, TIFFTAG_EXTRASAMPLES, &count, &meanings) != 0)
  {
    TIFFSetField(to, TIFFTAG_EXTRASAMPLES, count, meanings);
  }
}

void
TiffAppender::Flush()
{
  ParallelFor(m_Waiting.size(), [&](std::size_t i) { Deflate(m_Waiting[i].bytes); });
  for (auto & [index, bytes] : m_Waiting)
  {
    const auto length = static_cast<tmsize_t>(bytes.size());
    Require(length > 0 && TIFFWriteRawStrip(m_Handle.get(), index, bytes.data(), length) == length);
  }
  m_Waiting.clear();
}

void
TiffAppender::Require(bool succeeded) const
{
  if (!succeeded)
  {
    throw WriteFailure(m_Name, std::generic_category().message(errno));
  }
}

} // namespace cudaseg::app
