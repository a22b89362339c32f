// SPDX-License-Identifier: Apache-2.0
#include "io/itk_codecs.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_bytes.h"
#include "io/file_writer.h"
#include "io/library_guard.h"
#include "io/raw_reader.h"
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
#include "itk_zlib.h"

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
    const auto kind = io.GetPixelType();
    if (kind != itk::IOPixelEnum::VECTOR && kind != itk::IOPixelEnum::COVARIANTVECTOR &&
        kind != itk::IOPixelEnum::VARIABLELENGTHVECTOR)
    {
      throw TooManyDimensions(path, FormatNumber(image.bands) + " components a voxel");
    }
    return; // They are bands.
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

/** Turns ITK's exceptions into ours. */
template <typename TCall>
auto
Decoding(const fs::path & path, const TCall & call)
{
  try
  {
    return call();
  }
  catch (const itk::ExceptionObject & exception)
  {
    throw DamagedFile(path, "it is truncated, corrupt or in an unsupported encoding (" + Cause(exception) + ")");
  }
}

/** `path` names `file` in messages. */
Image
ReadHeader(itk::ImageIOBase & io, Format format, const fs::path & file, const fs::path & path, Notes & notes)
{
  io.SetFileName(file.string());
  Decoding(path, [&] { io.ReadImageInformation(); });
  Image header = MakeHeader(GeometryOf(io, format, path, notes), TypeOf(io, path));
  SetBands(header, io, format, path);
  return header;
}

std::optional<RawLayout>
MetaImageLayout(MetaImage & meta, const TextHeader & text, const Image & header)
{
  const auto file = text.DataFile();
  if (!file || !meta.BinaryData() || (meta.CompressedData() && meta.HeaderSize() != 0))
  {
    return std::nullopt;
  }
  RawLayout layout{
    *file, text.DataOffset(), meta.CompressedData(), 0, meta.BinaryDataByteOrderMSB() != HostIsBigEndian()
  };
  if (meta.HeaderSize() != 0)
  {
    layout.offset = meta.HeaderSize() > 0 ? meta.HeaderSize() : OffsetOfTrailingSamples(header, *file, layout.offset);
  }
  return layout;
}

/** Nothing unless the samples lie in one file, in order, raw or deflated. ITK would decode MetaImage and NRRD whole for
 * any region. */
std::optional<RawLayout>
FindLayout(itk::ImageIOBase & io, Format format, const fs::path & path, const Image & header)
{
  switch (format)
  {
    case Format::MetaImage:
      return MetaImageLayout(*dynamic_cast<itk::MetaImageIO &>(io).GetMetaImagePointer(), TextHeader(path), header);
    case Format::Nrrd:
      return TextHeader(path).NrrdLayout(header);
    case Format::Mrc:
    {
      constexpr std::size_t ExtensionLengthAt = 92;
      const bool            isBigEndian = io.GetByteOrder() == itk::IOByteOrderEnum::BigEndian;
      const std::uint64_t   extension = DecodeUnsigned(ReadBytes(path, ExtensionLengthAt, 4), isBigEndian);
      return RawLayout{
        path, sizeof(itk::MRCHeaderObject::Header) + extension, false, 0, isBigEndian != HostIsBigEndian()
      };
    }
    case Format::Vtk:
      if (io.GetFileType() == itk::IOFileEnum::Binary)
      {
        const auto offset = static_cast<std::uint64_t>(dynamic_cast<itk::VTKImageIO &>(io).GetHeaderSize());
        return RawLayout{ path, offset, false, 0, !HostIsBigEndian() };
      }
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

void
SelectLayers(itk::ImageIOBase & io, const Geometry & geometry, std::size_t first, std::size_t count)
{
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    region.SetIndex(axis, axis == geometry.LayerAxis() ? static_cast<itk::IndexValueType>(first) : 0);
    region.SetSize(axis, axis == geometry.LayerAxis() ? count : io.GetDimensions(axis));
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

class Hdf5Writer : public ImageWriter
{
public:
  Hdf5Writer(Image header, OutputFile file)
    : m_Header(std::move(header))
    , m_File(std::move(file))
    , m_IO(MakeImageIO(Format::Hdf5))
  {
    const Geometry & geometry = m_Header.geometry;
    m_IO->SetFileName(m_File.staged.string());
    m_IO->SetNumberOfDimensions(geometry.dimension);
    for (unsigned axis = 0; axis < geometry.dimension; ++axis)
    {
      const Vector3 & direction = geometry.axes[axis];
      m_IO->SetDimensions(axis, geometry.size[axis]);
      m_IO->SetSpacing(axis, geometry.spacing[axis]);
      m_IO->SetOrigin(axis, geometry.origin[axis]);
      m_IO->SetDirection(axis, std::vector<double>(direction.begin(), direction.begin() + geometry.dimension));
    }
    VisitType(m_Header.type, [&](auto zero) { m_IO->SetPixelTypeInfo(&zero); });
    m_IO->SetCompressionLevel(1);
  }

  ~Hdf5Writer() override
  {
    const LibraryGuard guard(m_File);
    m_IO = nullptr;
  }

  void
  Append(const Image & slab) override
  {
    Encoding([&] {
      SelectLayers(*m_IO, m_Header.geometry, m_Layers, slab.Depth());
      m_IO->Write(slab.samples.get());
    });
    m_Checksum = crc32_z(m_Checksum, slab.Data<Bytef>(), slab.ByteCount());
    m_Layers += slab.Depth();
    m_Deepest = std::max(m_Deepest, slab.Depth());
  }

  void
  Close() override
  {
    Encoding([&] {
      m_IO = nullptr;
      Notes             ignored;
      const ImageReader reader = OpenWithItk(m_File.staged, Format::Hdf5, ignored);
      uLong             checksum = 0;
      for (std::size_t first = 0; first < m_Layers; first += m_Deepest)
      {
        const Image slab = reader.read(first, std::min(m_Deepest, m_Layers - first));
        checksum = crc32_z(checksum, slab.Data<Bytef>(), slab.ByteCount());
      }
      if (checksum != m_Checksum)
      {
        throw WriteFailure(m_File.name, "the file does not read back as it was written");
      }
    });
  }

private:
  void
  Encoding(const std::function<void()> & call) const
  {
    const LibraryGuard guard(m_File);
    try
    {
      call();
    }
    catch (const itk::ExceptionObject & exception)
    {
      throw WriteFailure(m_File.name, Cause(exception));
    }
    catch (const InputError &)
    {
      throw WriteFailure(m_File.name, "the file came out incomplete");
    }
  }

  Image                     m_Header;
  OutputFile                m_File;
  itk::ImageIOBase::Pointer m_IO;
  std::size_t               m_Layers = 0;
  std::size_t               m_Deepest = 0;
  uLong                     m_Checksum = 0;
};

} // namespace

ImageReader
OpenWithItk(const fs::path & path, Format format, Notes & notes, std::string * seriesUid)
{
  const auto io = MakeImageIO(format);
  Image      header = ReadHeader(*io, format, path, path, notes);
  if (format == Format::MetaImage || format == Format::Nrrd)
  {
    TextHeader(path).Complete(header.geometry);
  }
  if (const auto layout = FindLayout(*io, format, path, header))
  {
    return OpenRaw(header, *layout);
  }
  if (seriesUid != nullptr)
  {
    itk::ExposeMetaData(io->GetMetaDataDictionary(), "0020|000e", *seriesUid);
    io->GetMetaDataDictionary().Clear(); // A series keeps thousands of these.
  }

  ImageReader reader;
  reader.header = header;
  reader.files = { path };
  if (format == Format::MetaImage || format == Format::Nrrd)
  {
    if (const auto file = TextHeader(path).DataFile())
    {
      RequireReadableFile(*file);
      reader.files.push_back(*file);
    }
  }
  else if (format == Format::Vtk || format == Format::Gipl)
  {
    RequireRoomFor(header.ClaimedBytes(), path);
  }
  const bool readsRegions = format == Format::Hdf5;
  reader.granule = readsRegions ? 1 : header.geometry.LayerCount();
  reader.spareVoxelBytes = 2 * header.VoxelBytes();
  reader.read = [=](std::size_t first, std::size_t count) {
    Image slab = header.MakeSlab(count);
    Decoding(path, [&] {
      SelectLayers(*io, header.geometry, first, count);
      readsRegions ? io->Read(slab.samples.get()) : ReadAllSamples(*io, slab, path);
    });
    return slab;
  };
  return reader;
}

ImageReader
OpenNrrdPipe(const fs::path & scratch, Notes & notes)
{
  const TextHeader text(StandardStream);
  // ITK reads headers only from files.
  const ScratchFolder folder(scratch.empty() ? fs::temp_directory_path() : scratch);
  const fs::path      file = folder.Path() / "header.nrrd";
  WriteFile({ file, file }, { text.NrrdTextWithoutSkips() });
  Image header = ReadHeader(*MakeImageIO(Format::Nrrd), Format::Nrrd, file, StandardStream, notes);
  text.Complete(header.geometry);
  const auto layout = text.NrrdLayout(header);
  if (!layout)
  {
    throw InputError("the NRRD on standard input cannot be streamed; send it raw or gzipped, or save it to a file");
  }
  return OpenRaw(header, *layout);
}

std::unique_ptr<ImageWriter>
CreateHdf5(const Image & header, const OutputFile & file)
{
  return std::make_unique<Hdf5Writer>(header, file);
}

} // namespace cudaseg::app
