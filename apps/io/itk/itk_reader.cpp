// SPDX-License-Identifier: Apache-2.0
#include "io/itk/itk_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/itk/itk_decoder.h"
#include "io/itk/itk_layout.h"
#include "io/raw/header_layout.h"

namespace cudaseg::app
{
namespace
{

/** The name that the format's reader must be given, where it picks its decoder by the extension. Otherwise empty. */
std::string
RequiredName(Format format, const fs::path & path)
{
  switch (format)
  {
    case Format::Gipl:
      return EncodingOf(path) == RawLayout::Encoding::Deflated ? "image.gipl.gz" : "image.gipl";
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
    files = DataFilesOf(text.emplace(path));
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
  else if (auto reader = OpenSamples(format, *io, header, time, path))
  {
    return std::move(*reader);
  }
  RequireRoom(header, format, text, path);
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
