// SPDX-License-Identifier: Apache-2.0
#include "io/dicom/dicom_pixels.h"

#include "common/error.h"
#include "image/rules.h"

#include "gdcmImageReader.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

SampleType
StoredType(const gdcm::PixelFormat & format, const fs::path & path)
{
  const std::uint8_t bytes = format.GetPixelSize();
  if (bytes != 1 && bytes != 2 && bytes != 4)
  {
    throw InputError(Quote(path) + " has DICOM pixels of more than 32 bits; convert it to NIfTI");
  }
  return SampleTypeOf({ bytes, /* isSigned */ format.GetPixelRepresentation() != 0, /* isFloat */ false });
}

/** All frames of a file, as a slab of `header` in the type that they are stored in. */
Image
DecodeStored(Image header, const fs::path & path)
{
  gdcm::ImageReader reader;
  reader.SetFileName(path.c_str());
  if (!reader.Read())
  {
    throw TruncatedFile(path);
  }
  const gdcm::Image & image = reader.GetImage();
  header.type = StoredType(image.GetPixelFormat(), path);
  const Image stored = header.MakeSlab(header.geometry.LayerCount());
  // There are no plain bytes if the pixels are compressed.
  const gdcm::ByteValue * const plain = image.GetDataElement().GetByteValue();
  const std::size_t             leastBytes = stored.SampleCount() * image.GetPixelFormat().GetBitsAllocated() / 8;
  if (image.GetBufferLength() != stored.ByteCount() || (plain != nullptr && plain->GetLength() < leastBytes) ||
      !image.GetBuffer(stored.Data<char>()))
  {
    throw DamagedFile(path, "its pixels are truncated or corrupt");
  }
  return stored;
}

/** Turns `count` stored values of one frame into those that they stand for. */
template <typename T>
void
Rescale(const double *                      stored,
        std::size_t                         count,
        const DicomFrame &                  frame,
        const std::optional<DicomPadding> & padding,
        double                              missing,
        T *                                 values)
{
  constexpr auto Least = static_cast<double>(std::numeric_limits<T>::lowest());
  constexpr auto Most = static_cast<double>(std::numeric_limits<T>::max());
  for (std::size_t i = 0; i < count; ++i)
  {
    const bool isPadding = padding && stored[i] >= padding->lowest && stored[i] <= padding->highest;
    values[i] =
      static_cast<T>(std::clamp(isPadding ? missing : stored[i] * frame.slope + frame.intercept, Least, Most));
  }
}

} // namespace

void
ReadDicomValuesAs(SampleType type, ImageReader & reader, const DicomTags & tags, const fs::path & path)
{
  if (reader.header.bands != 1 || tags.bitsAllocated < 8)
  {
    return;
  }
  Image & header = reader.header;
  header.type = type;
  header.noData.reset();
  if (tags.padding && type != SampleType::Float32 && type != SampleType::Float64)
  {
    header.noData = tags.padding->lowest * tags.whole.slope + tags.whole.intercept;
  }
  reader.read = [header, tags, path](std::size_t, std::size_t count) {
    const Image stored = DecodeStored(header, path);
    Image       slab = header.MakeSlab(count);
    const auto [width, height, depth] = header.geometry.size;
    std::vector<double> row(width);
    for (std::size_t y = 0; y < height * depth; ++y)
    {
      const DicomFrame & frame = tags.frames.size() == depth ? tags.frames[y / height] : tags.whole;
      const std::size_t  first = y * width;
      LoadSamples(stored, first, row.size(), row.data());
      VisitType(header.type, [&](auto zero) {
        Rescale(row.data(),
                row.size(),
                frame,
                tags.padding,
                header.noData.value_or(std::nan("")),
                slab.Data<decltype(zero)>() + first);
      });
    }
    return slab;
  };
}

} // namespace cudaseg::app
