// SPDX-License-Identifier: Apache-2.0
#include "io/itk/itk_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/claims.h"
#include "io/bytes/file_bytes.h"
#include "io/raw/header_fields.h"
#include "io/itk/itk_image_io.h"
#include "io/itk/stand_in.h"
#include "io/time_points.h"

#include <cstring>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;
using namespace std::string_view_literals;
using Encoding = RawLayout::Encoding;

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

/** The name that the format's reader must be given, where it picks its decoder by the extension. Otherwise empty. */
std::string
RequiredName(Format format, const fs::path & path)
{
  switch (format)
  {
    case Format::Gipl:
      return EncodingOf(path) == Encoding::Deflated ? "image.gipl.gz" : "image.gipl";
    case Format::Jpeg2000:
      return ReadBytes(path, 0, 2) == "\xFF\x4F" ? "image.j2k" : "image.jp2";
    case Format::Minc: // libminc would pass a name that ends in .gz to a shell.
      return "image.mnc";
    default:
      return {};
  }
}

/** Refuses the samples that ITK's decoder lacks, and tells whether they are signed, which ITK ignores. */
bool
InspectJpeg2000(const fs::path & path)
{
  constexpr std::size_t DepthAt = 42; // In the code stream, after the number of bands.
  const std::string     head = ReadBytes(path, 0, 1 << 22);
  const auto            start = head.find("\xFF\x4F\xFF\x51");
  if (start == std::string::npos || start + DepthAt >= head.size())
  {
    return false;
  }
  const auto bands = DecodeUnsigned(head.substr(start + DepthAt - 2, 2), true);
  const auto depth = static_cast<unsigned char>(head[start + DepthAt]);
  const auto bits = (depth & 127U) + 1;
  for (std::size_t band = 0, at = start + DepthAt; band < bands && at + 3 <= head.size(); ++band, at += 3)
  {
    if ((bits != 8 && bits != 16) || head.substr(at, 3) != std::string{ static_cast<char>(depth), 1, 1 })
    {
      throw InputError(Quote(path) + " has bands that are subsampled, or not all of 8 or of 16 bits; install GDAL's " +
                       "JP2OpenJPEG driver, or convert it to TIFF");
    }
  }
  return depth > 127;
}

/** ITK takes LWORD for WORD, and COMPLEX for a double. */
void
CorrectStimulateType(itk::ImageIOBase & io, const fs::path & path)
{
  const std::string type = OneLine(TextAfter(ReadBytes(path, 0, 1 << 16), "dataType:", '\n'));
  if (type == "LWORD")
  {
    io.SetComponentType(itk::IOComponentEnum::INT);
  }
  else if (type != "BYTE" && type != "WORD" && type != "REAL")
  {
    throw InputError(Quote(path) + " has the dataType '" + type + "'; convert it to BYTE, WORD, LWORD or REAL");
  }
}

/** `path` names `file` in messages. */
Image
ReadHeader(itk::ImageIOBase & io, Format format, const fs::path & file, const fs::path & path, Notes & notes)
{
  const bool isSigned = format == Format::Jpeg2000 && InspectJpeg2000(path);
  io.SetFileName(file.string());
  Decoding(path, [&] { io.ReadImageInformation(); });
  if (isSigned)
  {
    io.SetComponentType(io.GetComponentSize() == 1 ? itk::IOComponentEnum::CHAR : itk::IOComponentEnum::SHORT);
  }
  if (format == Format::Stimulate)
  {
    CorrectStimulateType(io, path);
  }
  Image header = HeaderOf(io, format, path, notes);
  RequireWithinLimits(header, path);
  return header;
}

RawLayout
StimulateLayout(const fs::path & path)
{
  const std::string text = ReadBytes(path, 0, 1 << 16);
  RequirePlainNumbers(text, path);
  // The name in the header is often a path on the machine that wrote it.
  const fs::path  named = OneLine(TextAfter(text, "stimFileName:", '\n'));
  const fs::path  beside = path.parent_path() / named.filename();
  std::error_code error;
  return {
    { fs::is_regular_file(beside, error) ? beside : SiblingFile(path, ".sdt") }, 0, Encoding::Stored, !HostIsBigEndian()
  };
}

/** Nothing unless the samples lie in order after a header. ITK would decode them whole, and pad a short file. */
std::optional<RawLayout>
FindLayout(const itk::ImageIOBase & io, Format format, const fs::path & path)
{
  const auto after = [&](std::uint64_t length, Encoding encoding, bool isBigEndian) {
    return RawLayout{ { path }, 0, encoding, isBigEndian != HostIsBigEndian(), length };
  };
  switch (format)
  {
    case Format::Vtk:
    {
      const std::string text = ReadBytes(path, 0, std::min<std::uint64_t>(VtkHeaderLength(io), 1 << 16));
      // The second line is a free title.
      RequirePlainNumbers(text.substr(std::min(text.find('\n', text.find('\n') + 1), text.size())), path);
      return after(
        VtkHeaderLength(io), io.GetFileType() == itk::IOFileEnum::Binary ? Encoding::Stored : Encoding::Text, true);
    }
    case Format::Gipl:
      return after(256, EncodingOf(path), true);
    case Format::BioRad:
      return after(76, Encoding::Stored, false);
    case Format::Stimulate:
      return StimulateLayout(path);
    default:
      return std::nullopt;
  }
}

/** Refuses a header that claims more than ITK could decode from its files. */
void
RequireRoom(const Image & header, Format format, const std::optional<TextHeader> & text, const fs::path & path)
{
  const auto voxels = static_cast<double>(header.geometry.VoxelCount());
  double     stored = 0;
  for (const fs::path & file : text ? text->DataFiles() : std::vector{ path })
  {
    stored += static_cast<double>(fs::file_size(file));
  }
  if (text && stored < text->LeastStoredBytes(header))
  {
    throw TruncatedFile(path);
  }
  switch (format)
  {
    case Format::Jpeg: // At least one bit for each block of 64 pixels.
      return RequireRoomFor(voxels, path, 512);
    case Format::Bruker:
      return RequireRoomFor(voxels, path, 1);
    case Format::Ge4:
    case Format::Ge5:
    case Format::GeAdw:
    case Format::Siemens: // The other slices are files beside it.
      return RequireRoomFor(header.ClaimedBytes() / static_cast<double>(header.geometry.size[2]), path, 1);
    default:
      return RequirePlausible(format == Format::Minc ? voxels : header.ClaimedBytes(), stored, path);
  }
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

/** Has ITK decode the samples. `standIn` holds the file that it was given, if that is not `path`. */
ImageReader
DecodeWithItk(const itk::ImageIOBase::Pointer & io,
              const Image &                     header,
              Format                            format,
              const fs::path &                  path,
              std::shared_ptr<StandIn>          standIn,
              std::optional<unsigned>           time)
{
  const bool  readsRegions = format == Format::Hdf5 || format == Format::Minc;
  const bool  mayStopSilently = format == Format::Dicom || format == Format::Jpeg || format == Format::Nrrd;
  ImageReader reader;
  reader.header = header;
  reader.timePoints = FourthAxisLength(*io);
  if (reader.timePoints > 1 && !readsRegions)
  {
    throw TooManyDimensions(path, FormatNumber(reader.timePoints) + " time points, which are decoded only together");
  }
  const std::size_t timeIndex = TimeIndex(time, reader.timePoints);
  reader.granule = readsRegions ? 1 : header.geometry.LayerCount();
  reader.spareVoxelBytes = 2 * header.VoxelBytes();
  reader.read = [=, keptAlive = std::move(standIn)](std::size_t first, std::size_t count) {
    Image slab = header.MakeSlab(count);
    Decoding(path, [&] {
      SelectLayers(*io, header.geometry, first, count, timeIndex);
      mayStopSilently ? ReadAllSamples(*io, slab, path) : io->Read(slab.samples.get());
    });
    return slab;
  };
  if (HasTimeInBands(*io, format))
  {
    PickTimeFromBands(reader, time);
  }
  return reader;
}

/** HDF5 has the size twice, and ITK believes the one that does not describe the samples. */
void
RequireLastVoxel(itk::ImageIOBase & io, const Image & header, const fs::path & path)
{
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    region.SetIndex(axis, static_cast<itk::IndexValueType>(io.GetDimensions(axis)) - 1);
    region.SetSize(axis, 1);
  }
  io.SetIORegion(region);
  std::vector<char> voxel(header.VoxelBytes());
  try
  {
    io.Read(voxel.data());
  }
  catch (...) // HDF5's exceptions have no standard base.
  {
    throw TruncatedFile(path);
  }
}

/** Reads one of `volumes` time points that follow one another. */
ImageReader
OpenVolume(const Image &           header,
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

/** Reads the samples of a MetaImage or NRRD, whose header `io` has read. Nothing if ITK has to decode them. */
std::optional<ImageReader>
OpenSamples(const TextHeader &       text,
            const itk::ImageIOBase & io,
            Image                    header,
            std::optional<unsigned>  time,
            const fs::path &         path)
{
  text.Complete(header.geometry);
  const auto         layout = text.Layout(header);
  const NrrdTimeAxis axis = text.TimeAxis();
  if (axis.length > 1 && (!layout || FourthAxisLength(io) > 1 || (axis.isFirst && header.bands > 1)))
  {
    throw TooManyDimensions(path, FormatNumber(axis.length) + " time points, in a rare encoding or order of axes");
  }
  if (!layout)
  {
    return std::nullopt;
  }
  header.bands = axis.isFirst ? static_cast<unsigned>(axis.length) : header.bands;
  const std::size_t volumes = axis.isFirst ? 1 : axis.length * FourthAxisLength(io);
  text.RequireNoExcess(*layout, header, volumes);
  ImageReader reader = OpenVolume(header, *layout, volumes, time, path);
  if (axis.isFirst)
  {
    PickTimeFromBands(reader, time);
  }
  return reader;
}

/** Shows ITK only the fields that describe the image. Nothing if it would have to decode the samples too. */
std::optional<ImageReader>
OpenByBareHeader(const TextHeader &      text,
                 Format                  format,
                 const fs::path &        path,
                 const fs::path &        scratch,
                 Notes &                 notes,
                 std::optional<unsigned> time)
{
  const StandIn  standIn(scratch);
  const fs::path file = standIn.Write(format == Format::Nrrd ? "header.nrrd" : "header.mha", text.BareText());
  const auto     io = MakeImageIO(format);
  const Image    header = ReadHeader(*io, format, file, path, notes);
  return OpenSamples(text, *io, header, time, path);
}

} // namespace

ImageReader
OpenWithItk(const fs::path & path, Format format, const fs::path & scratch, Notes & notes, std::optional<unsigned> time)
{
  auto                     io = MakeImageIO(format);
  std::shared_ptr<StandIn> standIn;
  fs::path                 file = path;
  if (const std::string name = RequiredName(format, path);
      !name.empty() && !EndsWith(path.string(), name.substr(name.find('.'))))
  {
    standIn = std::make_shared<StandIn>(scratch);
    file = standIn->Link(path, name);
  }
  std::optional<TextHeader> text;
  std::vector<fs::path>     files{ path };
  if (format == Format::MetaImage || format == Format::Nrrd)
  {
    files = text.emplace(path).DataFiles();
    if (auto reader =
          text->NeedsBareText() ? OpenByBareHeader(*text, format, path, scratch, notes, time) : std::nullopt)
    {
      return std::move(*reader);
    }
  }
  const auto readTidied = [&] {
    const fs::path words = text ? path : path.parent_path() / "visu_pars";
    RequireReadableFile(words);
    standIn = std::make_shared<StandIn>(scratch);
    std::for_each(files.begin(), files.end(), [&](const fs::path & data) { standIn->Link(data); });
    standIn->CopyTidied(words, text ? text->Length() : fs::file_size(words));
    io = MakeImageIO(format);
    return ReadHeader(*io, format, standIn->Link(path), path, notes);
  };

  // ITK may misread a byte-order mark. Stray spaces and CRLF it refuses, so other files are copied only then.
  Image header;
  try
  {
    header = text && HasByteOrderMark(path) ? readTidied() : ReadHeader(*io, format, file, path, notes);
  }
  catch (const InputError & error)
  {
    if (const std::string_view cause = error.what();
        format == Format::Hdf5 && (cause.find("H5Dopen") != cause.npos || cause.find("H5Gopen") != cause.npos))
    {
      throw InputError(Quote(path) + " is HDF5 without an image in ITK's layout; save its data set as TIFF or NRRD, " +
                       "or pass it to cudaseg from Python");
    }
    const bool mayHelp = format == Format::Bruker || (format == Format::Nrrd && text->IsUntidy());
    if (standIn || !mayHelp)
    {
      throw;
    }
    header = readTidied();
  }
  if (text)
  {
    if (auto reader = OpenSamples(*text, *io, header, time, path))
    {
      return std::move(*reader);
    }
    text->Complete(header.geometry);
  }
  else if (const auto layout = FindLayout(*io, format, path))
  {
    return OpenVolume(header, *layout, FourthAxisLength(*io), time, path);
  }
  RequireRoom(header, format, text, path);
  if (format == Format::Hdf5)
  {
    RequireLastVoxel(*io, header, path);
  }
  if (format == Format::Dicom)
  {
    io->GetMetaDataDictionary().Clear(); // A series keeps thousands of these.
  }
  ImageReader reader = DecodeWithItk(io, header, format, path, standIn, time);
  reader.files = files;
  return reader;
}

bool
ItkRecognises(const fs::path & path, Format format)
{
  return IsAvailable(format) && Decoding(path, [&] { return MakeImageIO(format)->CanReadFile(path.c_str()); });
}

ImageReader
OpenNrrdPipe(const fs::path & scratch, Notes & notes, std::optional<unsigned> time)
{
  auto reader = OpenByBareHeader(TextHeader(StandardStream), Format::Nrrd, StandardStream, scratch, notes, time);
  if (!reader)
  {
    throw InputError("the NRRD on standard input cannot be streamed; send it raw or gzipped, or save it to a file");
  }
  return std::move(*reader);
}

} // namespace cudaseg::app
