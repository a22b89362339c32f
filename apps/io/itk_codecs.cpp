// SPDX-License-Identifier: Apache-2.0
#include "io/itk_codecs.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_bytes.h"
#include "io/text_headers.h"

#include "itkBMPImageIO.h"
#include "itkGDCMImageIO.h"
#include "itkGiplImageIO.h"
#include "itkHDF5ImageIO.h"
#include "itkJPEGImageIO.h"
#include "itkMRCImageIO.h"
#include "itkMetaDataObject.h"
#include "itkMetaImageIO.h"
#include "itkNrrdImageIO.h"
#include "itkVTKImageIO.h"

#include <cstring>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

/** Chosen here rather than by ITK's factory, which goes by lower-case extensions and opens the file for each format. */
itk::ImageIOBase::Pointer
MakeImageIO(Format format)
{
  switch (format)
  {
    case Format::MetaImage:
      return itk::MetaImageIO::New();
    case Format::Nrrd:
      return itk::NrrdImageIO::New();
    case Format::Hdf5:
      return itk::HDF5ImageIO::New();
    case Format::Vtk:
      return itk::VTKImageIO::New();
    case Format::Mrc:
      return itk::MRCImageIO::New();
    case Format::Dicom:
      return itk::GDCMImageIO::New();
    case Format::Jpeg:
      return itk::JPEGImageIO::New();
    case Format::Bmp:
      return itk::BMPImageIO::New();
    case Format::Gipl:
      return itk::GiplImageIO::New();
    default:
      throw std::logic_error("this format does not go through ITK");
  }
}

/** ITK's message without its "ITK ERROR: Class(0x...): " prefix. */
std::string
Cause(const itk::ExceptionObject & exception)
{
  constexpr std::size_t Longest = 240;
  std::string           text = OneLine(exception.GetDescription());
  if (const auto end = text.find("): "); StartsWith(text, "ITK ERROR") && end != std::string::npos)
  {
    text.erase(0, end + 3);
  }
  // The "reason" that ITK appends is whatever errno last held.
  text = text.substr(0, text.find(" Reason:"));
  return text.size() > Longest ? "..." + text.substr(text.size() - Longest) : text;
}

SampleType
TypeOf(const itk::ImageIOBase & io, const fs::path & path)
{
  using Component = itk::IOComponentEnum;
  switch (io.GetComponentType())
  {
    case Component::CHAR:
      return SampleType::Int8;
    case Component::UCHAR:
      return SampleType::UInt8;
    case Component::SHORT:
      return SampleType::Int16;
    case Component::USHORT:
      return SampleType::UInt16;
    case Component::INT:
      return SampleType::Int32;
    case Component::UINT:
      return SampleType::UInt32;
    case Component::LONG:
    case Component::LONGLONG:
      return io.GetComponentSize() == 8 ? SampleType::Int64 : SampleType::Int32;
    case Component::ULONG:
    case Component::ULONGLONG:
      return io.GetComponentSize() == 8 ? SampleType::UInt64 : SampleType::UInt32;
    case Component::FLOAT:
      return SampleType::Float32;
    case Component::DOUBLE:
      return SampleType::Float64;
    default:
      throw DamagedFile(path, "its header gives no known pixel type");
  }
}

bool
IsPicture(Format format)
{
  return format == Format::Jpeg || format == Format::Bmp;
}

void
SetBands(Image & image, const itk::ImageIOBase & io, Format format, const fs::path & path)
{
  image.bands = io.GetNumberOfComponents();
  const bool saysColour = io.GetPixelType() == itk::IOPixelEnum::RGB || io.GetPixelType() == itk::IOPixelEnum::RGBA;
  // MetaImage and others cannot say "RGB", but three bytes a voxel are hardly ever anything else.
  const bool looksColour = image.bands == 3 && image.type == SampleType::UInt8;
  if (image.bands != 1 && !saysColour && !looksColour && !IsPicture(format))
  {
    throw TooManyDimensions(path, FormatNumber(image.bands) + " components a voxel");
  }
  image.isRgb = image.bands >= 3;
  // The fourth byte of a BMP pixel is usually padding, left at zero.
  image.hasAlpha = (image.bands == 2 || image.bands == 4) && format != Format::Bmp;
}

Geometry
GeometryOf(const itk::ImageIOBase & io, Format format, const fs::path & path, Notes & notes)
{
  const unsigned           rank = io.GetNumberOfDimensions();
  std::vector<std::size_t> size(rank);
  for (unsigned axis = 0; axis < rank; ++axis)
  {
    size[axis] = io.GetDimensions(axis);
  }
  if (rank == 0 || std::count(size.begin(), size.end(), 0) > 0)
  {
    throw DamagedFile(path, "its header gives an invalid size");
  }
  if (rank > 3)
  {
    if (*std::max_element(size.begin() + 3, size.end()) > 1)
    {
      throw TooManyDimensions(path, JoinNumbers(size, rank, " x "));
    }
    notes.push_back(Quote(path) + " has a single time point; reading it as a 3D volume");
  }

  Geometry       geometry;
  const unsigned used = std::min(rank, 3U);
  geometry.dimension = std::max(used, 2U);
  for (unsigned axis = 0; axis < used; ++axis)
  {
    geometry.size[axis] = size[axis];
    geometry.origin[axis] = io.GetOrigin(axis);
    geometry.spacing[axis] = std::abs(io.GetSpacing(axis));
    const std::vector<double> direction = io.GetDirection(axis);
    for (unsigned c = 0; c < used; ++c)
    {
      geometry.axes[axis][c] = io.GetSpacing(axis) < 0 ? -direction[c] : direction[c];
    }
  }
  geometry.isPlaced = !IsPicture(format);
  geometry.spacingIsResolution = format == Format::Jpeg || format == Format::Bmp;
  return geometry;
}

/** The one file that holds the samples, raw or deflated; nothing for other encodings and for lists of files. */
std::optional<fs::path>
FileOfSamples(const fs::path & path, Format format)
{
  if (format == Format::MetaImage || format == Format::Nrrd)
  {
    return FindDataFile(path);
  }
  return format == Format::Vtk || format == Format::Mrc || format == Format::Gipl ? std::optional(path) : std::nullopt;
}

void
SelectWholeImage(itk::ImageIOBase & io)
{
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    region.SetSize(axis, io.GetDimensions(axis));
  }
  io.SetIORegion(region);
}

/** Several readers stop silently where the data ends. That shows as a last sample which keeps whatever it held. */
void
ReadAllSamples(itk::ImageIOBase & io, const Image & image, const fs::path & path)
{
  const std::size_t size = SizeOf(image.type);
  char * const      last = image.Data<char>() + image.ByteCount() - size;
  const auto        readOver = [&](char marker) {
    std::memset(last, marker, size);
    SelectWholeImage(io);
    io.Read(image.samples.get());
    return std::string(last, size);
  };
  const std::string first = readOver('\xA5');
  if (first.find('\xA5') == std::string::npos)
  {
    return;
  }
  // The marker may be the true value. If so, another marker gives the same sample.
  io.ReadImageInformation();
  if (readOver('\x5A') != first)
  {
    throw TruncatedFile(path);
  }
}

void
WriteUnchecked(const Image & labels, const fs::path & path, Format format)
{
  const Geometry & geometry = labels.geometry;
  const auto       io = MakeImageIO(format);
  io->SetFileName(path.string());
  io->SetNumberOfDimensions(geometry.dimension);
  for (unsigned axis = 0; axis < geometry.dimension; ++axis)
  {
    const Vector3 & direction = geometry.axes[axis];
    io->SetDimensions(axis, geometry.size[axis]);
    io->SetSpacing(axis, geometry.spacing[axis]);
    io->SetOrigin(axis, geometry.origin[axis]);
    io->SetDirection(axis, std::vector<double>(direction.begin(), direction.begin() + geometry.dimension));
  }
  VisitLabelType(labels.type, [&](auto zero) { io->SetPixelTypeInfo(&zero); });
  io->SetFileTypeToBinary();
  io->SetCompressionLevel(1);
  SelectWholeImage(*io);
  io->Write(labels.samples.get());
}

} // namespace

Image
ReadWithItk(const fs::path & path, Format format, Notes & notes, std::string * seriesUid)
{
  try
  {
    const auto io = MakeImageIO(format);
    io->SetFileName(path.string());
    io->ReadImageInformation();
    if (seriesUid != nullptr)
    {
      itk::ExposeMetaData(io->GetMetaDataDictionary(), "0020|000e", *seriesUid);
    }
    Image image;
    image.geometry = GeometryOf(*io, format, path, notes);
    image.type = TypeOf(*io, path);
    SetBands(image, *io, format, path);
    if (const auto file = FileOfSamples(path, format))
    {
      RequireReadableFile(*file);
      RequireRoomFor(image.ClaimedBytes(), *file);
      image.dataFiles = { *file };
    }
    image.Allocate();
    ReadAllSamples(*io, image, path);
    return image;
  }
  catch (const itk::ExceptionObject & exception)
  {
    throw DamagedFile(path, "it is truncated, corrupt or in an unsupported encoding (" + Cause(exception) + ")");
  }
}

void
WriteWithItk(const Image & labels, const OutputFile & file, Format format)
{
  try
  {
    WriteUnchecked(labels, file.staged, format);
    Notes ignored;
    if (ReadWithItk(file.staged, format, ignored).Bytes() != labels.Bytes())
    {
      throw WriteFailure(file.name, "the file does not read back as it was written");
    }
  }
  catch (const itk::ExceptionObject & exception)
  {
    throw WriteFailure(file.name, Cause(exception));
  }
  catch (const InputError &)
  {
    throw WriteFailure(file.name, "the file came out incomplete");
  }
}

} // namespace cudaseg::app
