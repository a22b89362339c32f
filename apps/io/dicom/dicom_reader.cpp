// SPDX-License-Identifier: Apache-2.0
#include "io/dicom/dicom_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "image/rules.h"
#include "io/dicom/dicom_stack.h"
#include "io/formats.h"
#include "io/image_reader.h"
#include "io/itk/itk_reader.h"

#include "gdcmImageReader.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cudaseg::app
{
namespace
{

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

/** Has `reader`, which ITK opened, give the values of a grey DICOM image as `type`: the stored ones, times each frame's
 * slope, plus its intercept. Padding becomes NaN, or the no-data value of an integer type. ITK would invert
 * MONOCHROME1 first, and use one slope for all frames. A reader of colours or of single bits is left as it is. */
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

/** One file, with its frames in their stored order. */
struct DicomFile
{
  fs::path    path;
  DicomTags   tags;
  ImageReader reader;
};

void
SetPixelSpacing(Geometry & geometry, const DicomFrame & frame)
{
  if (!frame.spacing.empty() && frame.spacing[0] > 0 && frame.spacing[1] > 0)
  {
    geometry.spacing[0] = frame.spacing[1];
    geometry.spacing[1] = frame.spacing[0];
  }
}

DicomFile
OpenStored(const fs::path & path, Notes & notes)
{
  DicomFile file{ path, ReadDicomTags(path), OpenWithItk(path, Format::Dicom, {}, notes) };
  // For an X-ray, GDCM takes the spacing on the detector even where the file has the one in the patient.
  SetPixelSpacing(file.reader.header.geometry, file.tags.whole);
  const DicomFrame & whole = file.tags.whole;
  const bool hasOneScale = std::all_of(file.tags.frames.begin(), file.tags.frames.end(), [&](const auto & frame) {
    return frame.slope == whole.slope && frame.intercept == whole.intercept;
  });
  ReadDicomValuesAs(hasOneScale ? file.reader.header.type : SampleType::Float64, file.reader, file.tags, path);
  return file;
}

std::vector<DicomSlice>
SlicesOfFrames(const DicomFile & file)
{
  const auto vector = [](const std::vector<double> & v, std::size_t at) {
    return Vector3{ v[at], v[at + 1], v[at + 2] };
  };
  std::vector<DicomSlice> slices;
  for (const DicomFrame & frame : file.tags.frames)
  {
    Geometry geometry = file.reader.header.geometry;
    geometry.size[2] = 1;
    geometry.origin = vector(frame.position, 0);
    SetPixelSpacing(geometry, frame);
    for (std::size_t axis = 0; axis < 2 && !frame.orientation.empty(); ++axis)
    {
      const Vector3 direction = vector(frame.orientation, 3 * axis);
      geometry.axes[axis] = Scaled(direction, 1 / Length(direction));
    }
    slices.push_back({ geometry, frame.moment });
  }
  return slices;
}

/** The frames that `stack` lists, from a reader that decodes them all at once. */
ImageReader
PickFrames(const ImageReader & all, const DicomStack & stack)
{
  ImageReader reader = all;
  reader.header.geometry = stack.geometry;
  reader.timePoints = stack.timePoints;
  reader.granule = stack.geometry.LayerCount();
  if (stack.timePoints == 1 && std::is_sorted(stack.order.begin(), stack.order.end()))
  {
    return reader;
  }
  reader.spareVoxelBytes = (all.spareVoxelBytes + all.header.VoxelBytes()) * stack.timePoints;
  reader.read = [all, header = reader.header, order = stack.order](std::size_t, std::size_t count) {
    const Image stored = all.read(0, all.header.geometry.LayerCount());
    Image       slab = header.MakeSlab(count);
    char *      next = slab.Data<char>();
    for (const std::size_t index : order)
    {
      const Image frame = stored.Part(index, 1);
      next = std::copy_n(frame.Data<char>(), frame.ByteCount(), next);
    }
    return slab;
  };
  return reader;
}

/** Makes a volume, or time points, of the frames of a file. */
ImageReader
ArrangeFrames(DicomFile file, const ReadOptions & options, Notes & notes)
{
  Geometry &        geometry = file.reader.header.geometry;
  const std::size_t count = geometry.size[2];
  const auto &      frames = file.tags.frames;
  if (count == 1)
  {
    return std::move(file.reader);
  }
  if (frames.size() == count &&
      std::none_of(frames.begin(), frames.end(), [](const auto & frame) { return frame.position.empty(); }))
  {
    return PickFrames(file.reader, StackDicomSlices(SlicesOfFrames(file), options.time, file.path));
  }
  if (file.tags.framesAreTimePoints)
  {
    DicomStack one{ geometry, { TimeIndex(options.time, count) }, count };
    one.geometry.size[2] = 1;
    one.geometry.spacing[2] = 1;
    return PickFrames(file.reader, one);
  }
  geometry.hasSliceSpacing = file.tags.hasSliceSpacing || geometry.spacing[2] != 1;
  notes.push_back(Quote(file.path) + " gives its frames an order and no positions; they are stacked in that order");
  return std::move(file.reader);
}

/** The files beside `path` that have its series and its orientation, and the file itself. None if they all lie at one
 * position, since the file is then a whole image. */
std::vector<fs::path>
FindSlicesOfVolume(const fs::path & path)
{
  const auto own = PeekAtDicomSlice(path);
  if (!own)
  {
    return {};
  }
  const auto isNear = [](double a, double b) { return std::abs(a - b) <= 1e-3; };
  const auto agree = [&](const std::vector<double> & a, const std::vector<double> & b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), isNear);
  };
  std::vector<fs::path> files{ path };
  bool                  hasOtherPositions = false;
  std::error_code       error;
  for (const fs::directory_entry & entry : fs::directory_iterator(fs::absolute(path).parent_path(), error))
  {
    const fs::path name = entry.path().filename();
    const fs::path other = path.parent_path() / name;
    if (name == path.filename() || name.string()[0] == '.' || !entry.is_regular_file(error) || !IsDicomFile(other))
    {
      continue;
    }
    if (const auto key = PeekAtDicomSlice(other);
        key && key->series == own->series && agree(key->orientation, own->orientation))
    {
      files.push_back(other);
      hasOtherPositions = hasOtherPositions || !agree(key->position, own->position);
    }
  }
  std::sort(files.begin(), files.end());
  return hasOtherPositions ? files : std::vector<fs::path>();
}

/** Removes the files of one kind, unless there are no others. Returns whether there were others. */
bool
LeaveOut(std::vector<fs::path> & files, bool (*isOfKind)(const fs::path &), const std::string & kind, Notes & notes)
{
  const auto first =
    std::stable_partition(files.begin(), files.end(), [&](const auto & file) { return !isOfKind(file); });
  if (first == files.begin())
  {
    return false;
  }
  if (first != files.end())
  {
    notes.push_back(kind + ", such as " + Quote(*first) + ", are left out: " + FormatNumber(files.end() - first));
    files.erase(first, files.end());
  }
  return true;
}

ImageReader
StackFiles(std::vector<DicomFile> files, const fs::path & folder, const ReadOptions & options)
{
  std::vector<DicomSlice> slices;
  slices.reserve(files.size());
  Image volume = files[0].reader.header;
  bool  hasOneType = true;
  bool  hasPositions = false;
  for (const DicomFile & file : files)
  {
    const Image & slice = file.reader.header;
    if (slice.geometry.size[2] > 1)
    {
      throw InputError(Quote(folder) + " holds several DICOM files, and " + Quote(file.path.filename()) +
                       " has several frames by itself; name the one file that you want");
    }
    if (slice.bands != volume.bands)
    {
      throw InputError(Quote(folder) + " holds both grey and colour images; keep only those of one volume");
    }
    slices.push_back({ slice.geometry, file.tags.whole.moment });
    hasOneType = hasOneType && slice.type == volume.type && slice.noData == volume.noData;
    hasPositions = hasPositions || !file.tags.whole.position.empty() || !slice.geometry.HasDefaultOrigin();
  }
  if (!hasPositions)
  {
    throw InputError("the slices in " + Quote(folder) + " have no positions; name one file, or convert them to NIfTI");
  }
  const DicomStack stack = StackDicomSlices(slices, options.time, folder);
  volume.geometry = stack.geometry;
  // Each slice has its own slope, and so perhaps its own type and its own value for padding.
  if (!hasOneType)
  {
    volume.type = SampleType::Float64;
    volume.noData.reset();
  }
  std::vector<ImageReader> readers;
  for (const std::size_t index : stack.order)
  {
    DicomFile & file = files[index];
    ReadDicomValuesAs(volume.type, file.reader, file.tags, file.path);
    readers.push_back(std::move(file.reader));
  }
  ImageReader reader = readers.size() == 1 ? readers[0] : Stack(volume, std::move(readers));
  reader.timePoints = stack.timePoints;
  reader.files.clear();
  for (const DicomFile & file : files)
  {
    reader.files.push_back(file.path);
  }
  return reader;
}

} // namespace

ImageReader
OpenDicomFile(const fs::path & path, const ReadOptions & options, Notes & notes)
{
  const std::vector<fs::path> files = FindSlicesOfVolume(path);
  if (files.empty())
  {
    return ArrangeFrames(OpenStored(path, notes), options, notes);
  }
  const std::string slice = Quote(path) + " is one slice of a DICOM series";
  const std::string remedy = "to read that slice alone, copy it into a folder of its own";
  try
  {
    ImageReader reader = OpenDicomSeries(path.has_parent_path() ? path.parent_path() : ".", files, options, notes);
    notes.push_back(slice + "; reading all " + FormatNumber(files.size()) + " of its files; " + remedy);
    return reader;
  }
  catch (const InputError & error)
  {
    throw InputError(slice + ", and " + error.what() + "; " + remedy);
  }
}

ImageReader
OpenDicomSeries(const fs::path & folder, std::vector<fs::path> files, const ReadOptions & options, Notes & notes)
{
  if (!LeaveOut(files, IsOtherDicomObject, "DICOM files that are not images", notes))
  {
    throw InputError("none of the DICOM files in " + Quote(folder) +
                     " is an image; name the folder that holds the slices");
  }
  LeaveOut(files, IsDicomLocalizer, "localizers", notes);
  std::vector<DicomFile> opened;
  for (const fs::path & file : files)
  {
    opened.push_back(OpenStored(file, notes));
    if (opened.back().tags.series != opened[0].tags.series)
    {
      throw InputError(Quote(folder) + " holds several DICOM series (" + Quote(file.filename()) + " and " +
                       Quote(files[0].filename()) + " differ); name one file of the series that you want");
    }
  }
  return opened.size() == 1 ? ArrangeFrames(std::move(opened[0]), options, notes)
                            : StackFiles(std::move(opened), folder, options);
}

} // namespace cudaseg::app
