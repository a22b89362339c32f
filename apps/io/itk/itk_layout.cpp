// SPDX-License-Identifier: Apache-2.0
#include "io/itk/itk_layout.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/image_reader.h"
#include "io/raw/header_layout.h"

namespace cudaseg::app
{
namespace
{
using Encoding = RawLayout::Encoding;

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

/** Finds samples that lie in order after a header, if they do. ITK would decode them whole, and pad a short file. */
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

} // namespace

std::optional<ImageReader>
OpenSamples(const TextHeader &       text,
            const itk::ImageIOBase & io,
            Image                    header,
            std::optional<unsigned>  time,
            const fs::path &         path)
{
  text.Complete(header.geometry);
  const auto         layout = LayoutOf(text, header);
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
  RequireNoExcess(text, *layout, header, volumes);
  ImageReader reader = OpenTimePoint(header, *layout, volumes, time, path);
  if (axis.isFirst)
  {
    PickTimeFromBands(reader, time);
  }
  return reader;
}

std::optional<ImageReader>
OpenSamples(Format                   format,
            const itk::ImageIOBase & io,
            const Image &            header,
            std::optional<unsigned>  time,
            const fs::path &         path)
{
  const auto layout = FindLayout(io, format, path);
  return layout ? std::optional(OpenTimePoint(header, *layout, FourthAxisLength(io), time, path)) : std::nullopt;
}

} // namespace cudaseg::app
