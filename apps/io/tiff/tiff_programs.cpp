// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_programs.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/tiff/tiff_file.h"

#include <cpl_conv.h>
#include <cpl_json.h>
#include <cpl_string.h>

#include <cmath>

namespace cudaseg::app
{
namespace
{
using Contents = std::optional<TiffContents>;

enum PrivateTag : std::uint16_t
{
  MetaMorphSettings = 33628,
  MetaMorphPlanes = 33629,
  LsmHeader = 34412,
  ImageJLengths = 50838,
  ImageJMetadata = 50839
};

double
StoredPlanes(const TiffDirectories & pages)
{
  return static_cast<double>(pages.size()) * pages.front()->depth;
}

/** The four bytes at `at` as a number, or 0 past the end. */
std::uint64_t
WordAt(std::string_view bytes, std::uint64_t at, bool isBigEndian = false)
{
  return at + 4 <= bytes.size() ? DecodeUnsigned(bytes.substr(at, 4), isBigEndian) : 0;
}

/** A text that follows its length, and may end with a zero. */
std::string
CountedTextAt(std::string_view bytes, std::uint64_t at)
{
  const std::string_view text = bytes.substr(std::min<std::uint64_t>(at + 4, bytes.size()), WordAt(bytes, at));
  return std::string(text.substr(0, text.find('\0')));
}

/** The labels of the first `count` planes. ImageJ's metadata is a list of kinds and counts, and then the entries. */
std::vector<std::string>
ReadImageJLabels(const TiffFile & file, double count)
{
  constexpr std::uint64_t   LabelKind = 0x6C61626C; // "labl"
  const std::vector<double> lengths = file.PrivateNumbers(ImageJLengths);
  const std::string         bytes = file.PrivateBytes(ImageJMetadata);
  const bool                isBigEndian = StartsWith(bytes, "IJIJ");
  const auto                length = [&](std::size_t entry) { return static_cast<std::size_t>(lengths[entry]); };
  std::vector<std::string>  labels;
  std::size_t               entry = 1;
  std::size_t               at = lengths.empty() ? 0 : length(0);
  for (std::size_t kind = 4, end = std::min(at, bytes.size()); kind + 8 <= end; kind += 8)
  {
    for (auto left = WordAt(bytes, kind + 4, isBigEndian); left > 0 && entry < lengths.size(); --left)
    {
      const std::size_t next = std::min(at + length(entry++), bytes.size());
      if (WordAt(bytes, kind, isBigEndian) == LabelKind && static_cast<double>(labels.size()) < count)
      {
        std::wstring wide;
        for (; at + 2 <= next; at += 2)
        {
          wide += static_cast<wchar_t>(DecodeUnsigned(std::string_view(bytes).substr(at, 2), isBigEndian));
        }
        const std::unique_ptr<char, void (*)(void *)> text(CPLRecodeFromWChar(wide.c_str(), CPL_ENC_UCS2, CPL_ENC_UTF8),
                                                           VSIFree);
        const std::string                             label = text ? text.get() : "";
        labels.push_back(label.substr(0, label.find('\n')));
      }
      at = next;
    }
  }
  return labels;
}

Contents
DescribeImageJ(const TiffDirectories & pages, const TiffFile & file)
{
  auto fields = ParseImageJDescription(pages.front()->description);
  if (fields.empty())
  {
    return std::nullopt;
  }
  const double stored = StoredPlanes(pages);
  const double images = std::max(ParseCount(fields["images"]), stored);
  TiffAxes     axes{ ParseCount(fields["channels"]), ParseCount(fields["slices"]), ParseCount(fields["frames"]) };
  if (images == 1) // One plane that was cut from a stack may keep the stack's description.
  {
    return TiffContents{};
  }
  // Some programs count the colours of a page as channels, and as images.
  const double samples = pages.front()->samples;
  if (samples > 1 && axes.channels == samples && axes.slices * axes.times == stored)
  {
    axes.channels = 1;
    return TiffContents{ axes };
  }
  axes.slices = std::max(std::floor(images / axes.channels / axes.times), 1.0);
  return TiffContents{ axes, axes.channels > 1 ? ReadImageJLabels(file, axes.channels) : std::vector<std::string>{} };
}

/** Reads a description such as {"shape": [3, 2, 64, 64], "axes": "ZCYX"}, in which the axes are optional. */
Contents
DescribeTifffile(const TiffDirectories & pages, const TiffFile &)
{
  const TiffDirectory &       first = *pages.front();
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  CPLJSONDocument             document;
  if (!StartsWith(first.description, "{") || !document.LoadMemory(first.description))
  {
    return std::nullopt;
  }
  const CPLJSONArray  array = document.GetRoot().GetArray("shape");
  const std::string   names = document.GetRoot().GetString("axes");
  std::vector<double> shape(array.IsValid() ? array.Size() : 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
  {
    shape[axis] = std::max(array[static_cast<int>(axis)].ToInteger(), 1);
  }
  // The last axes lie within a plane. If they do not fit it, another program has changed the image since.
  std::size_t  outer = shape.size();
  const double planeSamples = static_cast<double>(first.width) * first.height * first.samples;
  double       inner = 1;
  while (outer > 0 && inner < planeSamples)
  {
    inner *= shape[--outer];
  }
  if (inner != planeSamples)
  {
    return std::nullopt;
  }

  TiffAxes axes;
  for (std::size_t axis = 0; axis < outer; ++axis)
  {
    if (shape[axis] == 1)
    {
      continue;
    }
    const char name = axis < names.size() ? names[axis] : 'Z';
    if (name == 'X' || name == 'Y')
    {
      throw InputError(Quote(first.path) + " has the axes " + OneLine(names) +
                       ", and its pages are not planes of Y and X; save it with those two axes last");
    }
    const char role = name == 'C' || name == 'S' ? 'C' : name == 'T' ? 'T' : 'Z';
    double &   length = role == 'C' ? axes.channels : role == 'T' ? axes.times : axes.slices;
    if (length > 1)
    {
      throw TooManyDimensions(first.path, "shape " + JoinNumbers(shape, shape.size(), " x "));
    }
    length = shape[axis];
    axes.order = role + axes.order.erase(axes.order.find(role), 1);
  }
  // Slices may have been appended, each with a description of its own.
  if (axes.PlaneCount() == axes.slices)
  {
    axes.slices = std::max(axes.slices, StoredPlanes(pages));
  }
  return TiffContents{ axes };
}

/** The settings are pairs of a key and a value, which for a fraction or a text is an offset in the file. */
std::optional<TiffCalibration>
ReadMetaMorphCalibration(const TiffFile & file, double sliceMicrons)
{
  enum Key : std::uint8_t
  {
    IsCalibrated = 3,
    PixelWidth,
    PixelHeight,
    Unit
  };
  const std::vector<double> words = file.PrivateNumbers(MetaMorphSettings);
  std::map<double, double>  settings;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2)
  {
    settings.emplace(words[i], words[i + 1]);
  }
  const auto bytesOf = [&](Key key) { return ReadBytes(file.Path(), static_cast<std::uint64_t>(settings[key]), 64); };
  const auto fraction = [&](Key key) {
    const std::string bytes = bytesOf(key);
    return settings[key] > 0 ? static_cast<double>(WordAt(bytes, 0)) / static_cast<double>(WordAt(bytes, 4)) : 0;
  };
  const auto unit = settings[IsCalibrated] != 0 ? ParseLengthUnit(CountedTextAt(bytesOf(Unit), 0)) : std::nullopt;
  if (!unit)
  {
    return std::nullopt;
  }
  return TiffCalibration{ { fraction(PixelWidth), fraction(PixelHeight), sliceMicrons * (1e-3 / unit->millimetres) },
                          unit };
}

/** One tag has an entry for each plane, and starts with the distance between them. That is 0 in a time series. */
Contents
DescribeMetaMorph(const TiffDirectories & pages, const TiffFile & file)
{
  const std::vector<double> planes = file.PrivateNumbers(MetaMorphPlanes);
  if (planes.empty() || pages.size() > 1)
  {
    return std::nullopt;
  }
  if (planes.size() > 1 && !pages.front()->rawOffset)
  {
    throw InputError(Quote(file.Path()) + " is a compressed MetaMorph stack; save it uncompressed or as OME-TIFF");
  }
  TiffAxes axes;
  (planes[0] != 0 ? axes.slices : axes.times) = static_cast<double>(planes.size());
  return TiffContents{ axes, {}, ReadMetaMorphCalibration(file, planes[0]) };
}

std::vector<std::string>
ReadLsmChannelNames(const fs::path & path, std::uint64_t offset)
{
  constexpr std::size_t    CountAt = 8;
  constexpr std::size_t    NamesAt = 16;
  const std::string        block = offset > 0 ? ReadBytes(path, offset, 1 << 16) : "";
  std::vector<std::string> names(std::min<std::uint64_t>(WordAt(block, CountAt), MostBands));
  std::uint64_t            at = WordAt(block, NamesAt);
  for (std::string & name : names)
  {
    name = CountedTextAt(block, at);
    at += 4 + WordAt(block, at);
  }
  return names;
}

/** Zeiss's header has the lengths of the axes, and the voxel's size in metres. A page holds all the channels. */
Contents
DescribeLsm(const TiffDirectories & pages, const TiffFile & file)
{
  constexpr std::size_t SlicesAt = 16;
  constexpr std::size_t TimesAt = 24;
  constexpr std::size_t VoxelAt = 40;
  constexpr std::size_t ChannelsAt = 108;
  const std::string     header = file.PrivateBytes(LsmHeader);
  if (header.size() < VoxelAt + 3 * sizeof(double))
  {
    return std::nullopt;
  }
  TiffAxes axes;
  axes.times = std::max(static_cast<double>(WordAt(header, TimesAt)), 1.0);
  axes.slices = WordAt(header, SlicesAt) > 0 ? static_cast<double>(WordAt(header, SlicesAt))
                                             : std::ceil(StoredPlanes(pages) / axes.times);
  TiffCalibration calibration{ {}, ParseLengthUnit("um") };
  for (std::size_t axis = 0; axis < 3; ++axis)
  {
    calibration.spacing[axis] = 1e6 * DecodeDouble(header.substr(VoxelAt + sizeof(double) * axis, 8), false);
  }
  return TiffContents{ axes, ReadLsmChannelNames(file.Path(), WordAt(header, ChannelsAt)), calibration };
}

/** Each page of full resolution is a channel, and its description names it. */
Contents
DescribeQptiff(const TiffDirectories & pages, const TiffFile &)
{
  TiffContents contents;
  for (const auto & page : pages)
  {
    const CPLXMLTreeCloser   tree = ParseDescription(page->description);
    const CPLXMLNode * const root = CPLGetXMLNode(tree.get(), "=PerkinElmer-QPI-ImageDescription");
    if (root == nullptr)
    {
      return std::nullopt;
    }
    contents.bandNames.emplace_back(CPLGetXMLValue(root, "Name", ""));
  }
  contents.axes.channels = StoredPlanes(pages);
  return contents;
}

/** Aperio's description is a list between bars, with the pixel's size in microns as "MPP = 0.25". */
Contents
DescribeAperio(const TiffDirectories & pages, const TiffFile &)
{
  const std::string & description = pages.front()->description;
  const CPLStringList items(CSLTokenizeString2(description.c_str(), "|=", CSLT_STRIPLEADSPACES | CSLT_STRIPENDSPACES));
  const int           key = items.FindString("MPP");
  const double microns = key >= 0 && key + 1 < items.size() ? ParseNumber<double>(items[key + 1]).value_or(0) : 0;
  if (!StartsWith(description, "Aperio") || microns <= 0)
  {
    return std::nullopt;
  }
  return TiffContents{ { 1, StoredPlanes(pages) },
                       {},
                       TiffCalibration{ { microns, microns, 0 }, ParseLengthUnit("um") } };
}

} // namespace

std::map<std::string, std::string>
ParseImageJDescription(const std::string & description)
{
  std::map<std::string, std::string> fields;
  std::istringstream lines(StartsWith(description, "ImageJ=") || StartsWith(description, "SCIFIO=") ? description : "");
  for (std::string line; std::getline(lines, line);)
  {
    if (const auto equals = line.find('='); equals != std::string::npos)
    {
      fields.emplace(OneLine(line.substr(0, equals)), OneLine(line.substr(equals + 1)));
    }
  }
  return fields;
}

TiffContents
DescribeTiffContents(const TiffDirectories & pages)
{
  const TiffFile file(pages.front()->path);
  for (const auto describe :
       { DescribeLsm, DescribeMetaMorph, DescribeImageJ, DescribeTifffile, DescribeQptiff, DescribeAperio })
  {
    if (Contents contents = describe(pages, file))
    {
      return *std::move(contents);
    }
  }
  return { { 1, StoredPlanes(pages) } };
}

CPLXMLTreeCloser
ParseDescription(const std::string & text)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  CPLXMLTreeCloser            tree(CPLParseXMLString(text.c_str()));
  CPLStripXMLNamespace(tree.get(), nullptr, TRUE);
  return tree;
}

} // namespace cudaseg::app
