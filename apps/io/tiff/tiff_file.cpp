// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_file.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"

#include <tiffio.h>
#include <unistd.h>

#include <cstdio>

namespace cudaseg::app
{

/** The bytes that libtiff reads, which are a file's or else lie in memory, and what went wrong with them. */
struct TiffFile::Source
{
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file{ nullptr, std::fclose };

  std::string_view memory;
  std::uint64_t    length = 0;
  std::uint64_t    position = 0;
  std::string      error;
  bool             isDamaged = false; /**< libtiff carries on after some kinds of damage. */
};

namespace
{
using Source = TiffFile::Source;
using Handle = std::unique_ptr<TIFF, void (*)(TIFF *)>;

tmsize_t
Read(thandle_t handle, void * buffer, tmsize_t count)
{
  auto &   source = *static_cast<Source *>(handle);
  tmsize_t done = 0;
  while (done < count && source.position < source.length)
  {
    char * const  out = static_cast<char *>(buffer) + done;
    const ssize_t part = source.file
                           ? pread(fileno(source.file.get()), out, count - done, static_cast<off_t>(source.position))
                           : static_cast<ssize_t>(source.memory.copy(out, count - done, source.position));
    if (part <= 0)
    {
      break;
    }
    done += part;
    source.position += part;
  }
  source.isDamaged = source.isDamaged || done < count;
  return done;
}

toff_t
Seek(thandle_t handle, toff_t offset, int origin)
{
  auto & source = *static_cast<Source *>(handle);
  source.position = offset + (origin == SEEK_CUR ? source.position : origin == SEEK_END ? source.length : 0);
  return source.position;
}

int
KeepError(TIFF *, void * handle, const char *, const char * format, va_list arguments)
{
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  static_cast<Source *>(handle)->error = OneLine(text.data());
  return 1;
}

/** libtiff only warns when it makes up the rest of a JPEG block, or of a list of strips. */
int
KeepWarningOfDamage(TIFF * tiff, void * handle, const char * module, const char * format, va_list arguments)
{
  const std::string_view from = module != nullptr ? module : "";
  if (from == "JPEGLib" || from == "TIFFFetchStripThing")
  {
    static_cast<Source *>(handle)->isDamaged = true;
    KeepError(tiff, handle, module, format, arguments);
  }
  return 1;
}

Handle
Open(Source & source, const char * mode)
{
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions *)> options(TIFFOpenOptionsAlloc(),
                                                                              TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), KeepError, &source);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), KeepWarningOfDamage, &source);
  const auto write = [](thandle_t, void *, tmsize_t) { return tmsize_t{ -1 }; };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t handle) -> toff_t { return static_cast<Source *>(handle)->length; };
  return { TIFFClientOpenExt("TIFF", mode, &source, Read, write, Seek, close, size, nullptr, nullptr, options.get()),
           TIFFClose };
}

/** libtiff gives a tag that it does not know as an array, of the type that the file names. */
struct PrivateTag
{
  PrivateTag(TIFF * tiff, std::uint32_t tag)
  {
    const TIFFField * const field = TIFFFindField(tiff, tag, TIFF_ANY);
    if (field != nullptr && TIFFFieldIsAnonymous(field) != 0 && TIFFGetField(tiff, tag, &count, &values) != 0)
    {
      type = TIFFFieldDataType(field);
      valueBytes = TIFFFieldSetGetSize(field);
    }
  }

  template <typename T>
  std::vector<double>
  As() const
  {
    return std::vector<double>(static_cast<const T *>(values), static_cast<const T *>(values) + count);
  }

  std::vector<double>
  Numbers() const
  {
    switch (type)
    {
      case TIFF_SHORT:
        return As<std::uint16_t>();
      case TIFF_LONG:
        return As<std::uint32_t>();
      case TIFF_RATIONAL:
        return valueBytes == sizeof(float) ? As<float>() : As<double>();
      default:
        return {};
    }
  }

  TIFFDataType  type = TIFF_NOTYPE;
  int           valueBytes = 0;
  std::uint32_t count = 0;
  void *        values = nullptr;
};

} // namespace

TiffFile::TiffFile(const std::filesystem::path & path, const char * mode)
  : m_Path(path)
  , m_Source(std::make_unique<Source>())
  , m_Handle(nullptr, TIFFClose)
{
  m_Source->file.reset(std::fopen(path.c_str(), "rbe"));
  if (!m_Source->file)
  {
    throw InputError("cannot open " + Quote(path) + ": " + std::generic_category().message(errno));
  }
  m_Source->length = std::filesystem::file_size(path);
  m_Handle = Open(*m_Source, mode);
  Require(m_Handle != nullptr, "its list of pages");
}

TiffFile::~TiffFile() = default;

void
TiffFile::Require(bool succeeded, std::string_view part) const
{
  if (!succeeded || m_Source->isDamaged)
  {
    throw DamagedFile(m_Path,
                      std::string(part) + " is truncated or corrupt" +
                        (m_Source->error.empty() ? "" : " (" + m_Source->error + ')'));
  }
}

std::string
TiffFile::PrivateBytes(std::uint32_t tag) const
{
  const PrivateTag found(Get(), tag);
  return found.valueBytes == 1 && found.count > 0 ? std::string(static_cast<const char *>(found.values), found.count)
                                                  : "";
}

std::vector<double>
TiffFile::PrivateNumbers(std::uint32_t tag) const
{
  return PrivateTag(Get(), tag).Numbers();
}

unsigned
ReadExifOrientation(std::string_view exif)
{
  Source source;
  source.memory = exif;
  source.length = exif.size();
  // The directory describes no pixels, so it is read as a custom one, after the header alone. libtiff 4.5.0
  // crashes in that unless there has been a directory before.
  const Handle tiff = Open(source, "rh");
  if (!tiff || TIFFCreateDirectory(tiff.get()) != 0 ||
      TIFFReadEXIFDirectory(tiff.get(), DecodeUnsigned(exif.substr(4, 4), exif[0] == 'M')) == 0)
  {
    return 1;
  }
  const std::vector<double> values = PrivateTag(tiff.get(), TIFFTAG_ORIENTATION).Numbers();
  return !values.empty() && values[0] >= 1 && values[0] <= 8 ? static_cast<unsigned>(values[0]) : 1;
}

} // namespace cudaseg::app
