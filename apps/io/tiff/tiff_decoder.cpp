// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_stack.h"

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/tiff/tiff_file.h"

#include <tiffio.h>

#include <cstring>
#include <limits>
#include <list>
#include <mutex>

namespace cudaseg::app
{
namespace
{

/** Files that are open but not in use. libtiff walks a file's whole chain of directories when it first jumps to one, so
 * opening a file again for each page would take quadratic time. */
class FilePool
{
public:
  /** A file whose current directory is `page`. */
  std::unique_ptr<TiffFile>
  Take(const TiffDirectory & page)
  {
    std::unique_ptr<TiffFile> file;
    {
      const std::lock_guard lock(m_Mutex);
      const auto            found =
        std::find_if(m_Idle.begin(), m_Idle.end(), [&](const auto & idle) { return idle->Path() == page.path; });
      if (found != m_Idle.end())
      {
        file = std::move(*found);
        m_Idle.erase(found);
      }
    }
    if (!file)
    {
      file = std::make_unique<TiffFile>(page.path, "rcO"); // The offsets of blocks are read as they are needed.
    }
    if (TIFFCurrentDirOffset(file->Get()) != page.offset)
    {
      file->Require(TIFFSetSubDirectory(file->Get(), page.offset) != 0, "its list of pages");
    }
    return file;
  }

  void
  Return(std::unique_ptr<TiffFile> file)
  {
    constexpr std::size_t MostIdle = 64;
    const std::lock_guard lock(m_Mutex);
    m_Idle.push_front(std::move(file));
    m_Idle.resize(std::min(m_Idle.size(), MostIdle));
  }

private:
  std::mutex                           m_Mutex;
  std::list<std::unique_ptr<TiffFile>> m_Idle;
};

/** Whether libtiff should turn the page's colours into red, green and blue, as it does for GDAL. */
bool
IsConvertedToRgb(const TiffDirectory & page)
{
  const unsigned space = page.photometric;
  return page.bits == 8 &&
         (space == PHOTOMETRIC_SEPARATED || space == PHOTOMETRIC_YCBCR || space == PHOTOMETRIC_CIELAB);
}

/** Copies `count` samples from a row of a block, where they start at `first` and lie `step` apart. */
void
CopySamples(const std::uint8_t * row,
            std::size_t          first,
            std::size_t          step,
            std::size_t          count,
            unsigned             bits,
            const Image &        slab,
            std::size_t          to)
{
  VisitType(slab.type, [&](auto zero) {
    using T = decltype(zero);
    T * const         out = slab.Data<T>() + to;
    const std::size_t bands = slab.bands;
    if (bits == 8 * sizeof(T) && step == 1 && bands == 1)
    {
      std::memcpy(out, row + first * sizeof(T), count * sizeof(T));
      return;
    }
    for (std::size_t i = 0, from = first; i < count; ++i, from += step)
    {
      if (bits == 8 * sizeof(T))
      {
        std::memcpy(out + i * bands, row + from * sizeof(T), sizeof(T));
      }
      else if constexpr (std::is_floating_point_v<T>)
      {
        std::uint16_t half = 0;
        std::memcpy(&half, row + from * sizeof(half), sizeof(half));
        out[i * bands] = DecodeHalf(half);
      }
      else // Narrow integers are packed, with the highest bit first.
      {
        std::uint64_t value = 0;
        for (std::size_t bit = from * bits; bit < (from + 1) * bits; ++bit)
        {
          value = value << 1U | (row[bit / 8] >> (7 - bit % 8) & 1U);
        }
        out[i * bands] = static_cast<T>(value);
      }
    }
  });
}

/** A row of blocks of one page, and where its samples go. */
struct BlockRow
{
  const TiffDirectory * page;
  std::size_t           channel;
  std::size_t           top;        /**< Its first row in the page. */
  std::size_t           firstPlane; /**< The planes of the page that are wanted, which lie in the same blocks. */
  std::size_t           planeCount;
  std::size_t           slice; /**< Where the first of them goes in the slab. */
};

/** Decodes slabs. A slab has all the rows of some slices, or some rows of the only one. */
class StackDecoder
{
public:
  StackDecoder(Image header, std::vector<std::vector<TiffPlane>> channels, std::optional<unsigned> alpha)
    : m_Header(std::move(header))
    , m_Channels(std::move(channels))
    , m_PageBands(m_Header.bands / m_Channels.size())
    , m_Alpha(alpha.value_or(m_PageBands - 1))
  {}

  Image
  Read(std::size_t first, std::size_t count)
  {
    const bool        isVolume = m_Header.geometry.size[2] > 1;
    const std::size_t top = isVolume ? 0 : first;
    const std::size_t bottom = isVolume ? m_Header.geometry.size[1] : first + count;
    const auto        rows = ListBlockRows(isVolume ? first : 0, isVolume ? count : 1, top, bottom);
    Image             slab = m_Header.MakeSlab(count);

    // Each worker needs a file of its own, which is not worth opening for a few samples.
    constexpr std::size_t MostWorkers = 16;
    constexpr std::size_t WorkerBytes = 1 << 19;
    const auto            workers =
      std::min<std::size_t>({ ThreadCount(), MostWorkers, rows.size(), slab.ByteCount() / WorkerBytes + 1 });
    std::vector<std::exception_ptr> errors(workers);
    ParallelFor(workers, [&](std::size_t worker) {
      try
      {
        for (std::size_t i = rows.size() * worker / workers; i < rows.size() * (worker + 1) / workers; ++i)
        {
          std::unique_ptr<TiffFile> file = m_Files->Take(*rows[i].page);
          Decode(*file, rows[i], top, bottom, slab);
          m_Files->Return(std::move(file));
        }
      }
      catch (...)
      {
        errors[worker] = std::current_exception();
      }
    });
    for (const std::exception_ptr & error : errors)
    {
      if (error)
      {
        std::rethrow_exception(error);
      }
    }
    if (first + count == m_Header.geometry.LayerCount())
    {
      m_Files = std::make_unique<FilePool>();
    }
    return slab;
  }

private:
  std::vector<BlockRow>
  ListBlockRows(std::size_t firstSlice, std::size_t slices, std::size_t top, std::size_t bottom) const
  {
    std::vector<BlockRow> rows;
    for (std::size_t channel = 0; channel < m_Channels.size(); ++channel)
    {
      const TiffPlane * const planes = &m_Channels[channel][firstSlice];
      for (std::size_t slice = 0, run = 1; slice < slices; slice += run)
      {
        const auto & [page, index] = planes[slice];
        run = 1;
        while (slice + run < slices && planes[slice + run].page == page && planes[slice + run].index == index + run &&
               (index + run) % page->blockDepth != 0)
        {
          ++run;
        }
        for (std::size_t y = top - top % page->blockHeight; y < bottom; y += page->blockHeight)
        {
          rows.push_back({ page.get(), channel, y, index, run, slice });
        }
      }
    }
    return rows;
  }

  /** Returns false for a block that the file leaves out. */
  static bool
  DecodeBlock(const TiffFile &            file,
              const BlockRow &            row,
              std::uint32_t               x,
              std::uint16_t               sample,
              std::vector<std::uint8_t> & block)
  {
    TIFF * const          tiff = file.Get();
    const TiffDirectory & page = *row.page;
    const auto            y = static_cast<std::uint32_t>(row.top);
    const std::uint32_t   index = page.isTiled
                                    ? TIFFComputeTile(tiff, x, y, static_cast<std::uint32_t>(row.firstPlane), sample)
                                    : TIFFComputeStrip(tiff, y, sample);
    if (TIFFGetStrileOffset(tiff, index) == 0 || TIFFGetStrileByteCount(tiff, index) == 0)
    {
      return false;
    }
    const auto size = static_cast<tmsize_t>(block.size());
    if (page.blockDepth > 1) // TIFFReadEncodedTile would stop after the tile's first slice.
    {
      std::vector<char> packed(
        std::min<std::uint64_t>(TIFFGetStrileByteCount(tiff, index), std::filesystem::file_size(page.path)));
      const tmsize_t length = TIFFReadRawTile(tiff, index, packed.data(), static_cast<tmsize_t>(packed.size()));
      file.Require(length > 0 && TIFFReadFromUserBuffer(tiff, index, packed.data(), length, block.data(), size) != 0,
                   "a page");
      return true;
    }
    if (!IsConvertedToRgb(page))
    {
      file.Require((page.isTiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block.data(), size) >= 0,
                   "a page");
      return true;
    }
    // With this orientation, libtiff leaves the rows in their stored order.
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    std::vector<std::uint32_t> words(block.size() / 4);
    file.Require((page.isTiled ? TIFFReadRGBATileExt(tiff, x, y, words.data(), 1)
                               : TIFFReadRGBAStripExt(tiff, y, words.data(), 1)) != 0,
                 "a page");
    const std::size_t height = page.isTiled ? page.blockHeight : std::min(page.blockHeight, page.height - y);
    for (std::size_t i = 0; i < height * page.blockWidth; ++i)
    {
      const std::uint32_t word = words[(height - 1 - i / page.blockWidth) * page.blockWidth + i % page.blockWidth];
      for (unsigned band = 0; band < 4; ++band)
      {
        block[4 * i + band] = static_cast<std::uint8_t>(word >> 8 * band);
      }
    }
    return true;
  }

  void
  Decode(const TiffFile & file, const BlockRow & row, std::size_t top, std::size_t bottom, const Image & slab) const
  {
    const TiffDirectory &     page = *row.page;
    const bool                isPlanar = page.isPlanar && !IsConvertedToRgb(page);
    const std::size_t         step = IsConvertedToRgb(page) ? 4 : isPlanar ? 1 : page.samples;
    const std::size_t         rowBytes = (step * page.blockWidth * page.bits + 7) / 8;
    std::vector<std::uint8_t> block(rowBytes * page.blockHeight * page.blockDepth);
    for (std::size_t x = 0; x < page.width; x += page.blockWidth)
    {
      const std::size_t width = std::min<std::size_t>(page.blockWidth, page.width - x);
      bool              isStored = false;
      for (std::size_t sample = 0; sample < m_PageBands; ++sample)
      {
        if (sample == 0 || isPlanar)
        {
          isStored = DecodeBlock(file, row, static_cast<std::uint32_t>(x), static_cast<std::uint16_t>(sample), block);
        }
        const std::size_t band = sample == m_Alpha ? m_PageBands - 1 : sample - (sample > m_Alpha ? 1 : 0);
        for (std::size_t plane = 0; plane < row.planeCount; ++plane)
        {
          const std::size_t rowsAbove = (row.firstPlane + plane) % page.blockDepth * page.blockHeight;
          for (std::size_t y = std::max(row.top, top); y < std::min(row.top + page.blockHeight, bottom); ++y)
          {
            const std::size_t voxel = ((row.slice + plane) * page.height + y - top) * page.width + x;
            const std::size_t to = voxel * slab.bands + row.channel * m_PageBands + band;
            isStored
              ? CopySamples(
                  &block[(rowsAbove + y - row.top) * rowBytes], isPlanar ? 0 : sample, step, width, page.bits, slab, to)
              : FillMissing(slab, to, width);
          }
        }
      }
    }
  }

  /** A block that is left out holds the no-data value, or else 0. */
  void
  FillMissing(const Image & slab, std::size_t to, std::size_t count) const
  {
    VisitType(slab.type, [&](auto zero) {
      using T = decltype(zero);
      const double value = m_Header.NoDataOf(to % slab.bands).value_or(0);
      const bool   fits =
        std::is_floating_point_v<T> || (value >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
                                        value <= static_cast<double>(std::numeric_limits<T>::max()));
      for (std::size_t i = 0; i < count; ++i)
      {
        slab.Data<T>()[to + i * slab.bands] = fits ? static_cast<T>(value) : zero;
      }
    });
  }

  Image                               m_Header;
  std::vector<std::vector<TiffPlane>> m_Channels;
  std::size_t                         m_PageBands;
  std::size_t                         m_Alpha;
  std::unique_ptr<FilePool>           m_Files = std::make_unique<FilePool>();
};

/** Refuses the rare pages whose samples CopySamples would misread. */
void
RequireKnownSamples(const TiffDirectory & page, const Image & header, std::size_t pageBands)
{
  const bool isFull = page.bits == 8 * SizeOf(header.type);
  const bool isPacked =
    page.sampleFormat == SAMPLEFORMAT_UINT && page.bits % 8 != 0 && page.bits < 8 * SizeOf(header.type);
  const bool isHalf = header.type == SampleType::Float32 && page.sampleFormat == SAMPLEFORMAT_IEEEFP && page.bits == 16;
  if (IsConvertedToRgb(page)
        ? !isFull || pageBands > 4 || page.depth > 1 || page.blockDepth > 1
        : !(isFull || isPacked || isHalf) || pageBands != page.samples || page.photometric == PHOTOMETRIC_YCBCR)
  {
    throw InputError(Quote(page.path) + " is a stack with a rare kind of pixel (" + FormatNumber(page.bits) +
                     " bits a sample, photometric interpretation " + FormatNumber(page.photometric) +
                     "); save it as grey or RGB, with 8, 16 or 32 bits");
  }
  if (page.depth > 1 && !page.isTiled)
  {
    throw InputError(Quote(page.path) +
                     " has a volume in one page of compressed strips; save it with a page for each slice");
  }
}

} // namespace

ImageReader
DecodeTiffStack(const Image & header, std::vector<std::vector<TiffPlane>> channels, std::optional<unsigned> alpha)
{
  for (const std::vector<TiffPlane> & planes : channels)
  {
    for (const TiffPlane & plane : planes)
    {
      RequireKnownSamples(*plane.page, header, header.bands / channels.size());
    }
  }
  const TiffDirectory & first = *channels[0][0].page;
  ImageReader           reader;
  reader.header = header;
  reader.spareVoxelBytes = header.VoxelBytes(); // The blocks.
  reader.granule = std::min<std::size_t>(header.geometry.size[2] > 1 ? first.blockDepth : first.blockHeight,
                                         header.geometry.LayerCount());
  reader.read = [decoder = std::make_shared<StackDecoder>(header, std::move(channels), alpha)](
                  std::size_t start, std::size_t count) { return decoder->Read(start, count); };
  return reader;
}

} // namespace cudaseg::app
