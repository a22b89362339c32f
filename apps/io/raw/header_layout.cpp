// SPDX-License-Identifier: Apache-2.0
#include "io/raw/header_layout.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"

#include <fstream>
#include <limits>

namespace cudaseg::app
{
namespace
{
using Encoding = RawLayout::Encoding;

bool
IsTextEncoding(const std::string & encoding)
{
  return encoding == "ascii" || encoding == "text" || encoding == "txt";
}

std::uint64_t
OffsetAfterLines(const fs::path & file, std::uint64_t offset, std::uint64_t lines)
{
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(offset));
  for (; lines > 0 && stream.good(); --lines)
  {
    stream.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return stream.good() ? static_cast<std::uint64_t>(stream.tellg()) : throw TruncatedFile(file);
}

/** Fills in the one %d, %3d or %03d of a pattern. */
std::string
NumberedName(const std::string & pattern, std::int64_t number, const fs::path & path)
{
  const auto start = pattern.find('%');
  const auto end = pattern.find_first_not_of("0123456789", start + 1);
  if (start == std::string::npos || end == std::string::npos || end > start + 3 ||
      std::string_view("diu").find(pattern[end]) == std::string_view::npos)
  {
    throw DamagedFile(path, "its data file '" + pattern + "' is missing, and is no pattern such as z%03d.raw");
  }
  const auto  width = static_cast<std::size_t>(NumberAfter(pattern.substr(start, end - start), "%").value_or(0));
  std::string digits = FormatNumber(number);
  const bool  hasZeros = pattern[start + 1] == '0';
  digits.insert(hasZeros && number < 0 ? 1 : 0, width - std::min(width, digits.size()), hasZeros ? '0' : ' ');
  return pattern.substr(0, start) + digits + pattern.substr(end + 1);
}

/** How many files a MetaImage needs if each has `rank` axes, which by default is all but the last. */
std::size_t
MetaFileCount(const TextHeader & text, std::optional<double> rank)
{
  const auto sizes = Words(text.Field("dimsize"));
  const auto axes = std::min(static_cast<double>(sizes.size()), ParseNumber<double>(text.Field("ndims")).value_or(0));
  double     count = 1;
  for (std::size_t axis = 0; static_cast<double>(axis) < axes; ++axis)
  {
    count *= static_cast<double>(axis) >= rank.value_or(axes - 1) ? ParseNumber<double>(sizes[axis]).value_or(0) : 1;
  }
  return count >= 1 && count <= LongestAxis ? static_cast<std::size_t>(count)
                                            : throw DamagedFile(text.Path(), "its header gives an invalid size");
}

std::vector<fs::path>
NumberedFiles(const TextHeader & text, const std::string & field)
{
  // The pattern, which may hold spaces, is followed by the first number, the last and the step.
  std::string               pattern = field;
  std::vector<std::int64_t> numbers;
  for (auto space = pattern.find_last_of(" \t"); space != std::string::npos; space = pattern.find_last_of(" \t"))
  {
    const auto number = ParseNumber<std::int32_t>(std::string_view(pattern).substr(space + 1));
    if (!number)
    {
      break;
    }
    numbers.insert(numbers.begin(), *number);
    pattern = Trimmed(pattern.substr(0, space));
  }
  const std::int64_t first = numbers.empty() ? 1 : numbers[0];
  const std::int64_t step = numbers.size() > 2 ? numbers[2] : 1;
  if (step == 0 || (text.IsNrrd() && numbers.size() < 3))
  {
    throw DamagedFile(text.Path(),
                      "its data file '" + field + "' is missing, and is no pattern with a range and a step");
  }
  std::int64_t count =
    text.IsNrrd() ? std::int64_t{ LongestAxis } : static_cast<std::int64_t>(MetaFileCount(text, std::nullopt));
  if (const std::int64_t named = numbers.size() > 1 ? (numbers[1] - first) / step + 1 : count; named < count)
  {
    count = text.IsNrrd() ? named : throw TruncatedFile(text.Path());
  }
  std::vector<fs::path> files;
  for (std::int64_t i = 0; i < count; ++i)
  {
    RequireReadableFile(
      files.emplace_back(text.Path().parent_path() / NumberedName(pattern, first + i * step, text.Path())));
  }
  return files;
}

std::optional<RawLayout>
MetaImageLayout(const TextHeader & text, RawLayout layout)
{
  const auto isTrue = [&](const char * key, bool otherwise) {
    const std::string value = ToLower(text.Field(key));
    return value.empty() ? otherwise : value[0] == 't' || value[0] == '1';
  };
  layout.encoding = !isTrue("binarydata", true)       ? Encoding::Text
                    : isTrue("compresseddata", false) ? Encoding::Deflated
                                                      : Encoding::Stored;
  layout.isSwapped =
    isTrue("binarydatabyteordermsb", isTrue("elementbyteordermsb", HostIsBigEndian())) != HostIsBigEndian();
  const double skip = ParseNumber<double>(text.Field("headersize")).value_or(0);
  if (!(skip < 1e18))
  {
    throw TruncatedFile(text.Path());
  }
  layout.offset = skip >= 1 ? static_cast<std::uint64_t>(skip) : layout.offset;
  layout.endsWithFile = skip < 0 && layout.encoding == Encoding::Stored;
  return layout;
}

std::optional<RawLayout>
NrrdLayout(const TextHeader & text, RawLayout layout, const Image & header)
{
  const std::string encoding = ToLower(text.Field("encoding"));
  const bool        isText = IsTextEncoding(encoding);
  const bool        isGzipped = encoding == "gzip" || encoding == "gz";
  const std::string firstKind = ToLower(text.Field("kinds").substr(0, text.Field("kinds").find(' ')));
  const bool        areBandsInterleaved =
    header.bands == 1 || (NumberAfter(text.Field("sizes"), "") == header.bands && firstKind != "domain" &&
                          firstKind != "space" && firstKind != "time" && firstKind != "???" && firstKind != "none");
  const double skip = NumberAfter(text.Field("byteskip"), "").value_or(0);
  const double lines = NumberAfter(text.Field("lineskip"), "").value_or(0);
  const bool   isPipe = text.Path() == StandardStream;
  if (!(skip < 1e18 && lines < 1e18))
  {
    throw TruncatedFile(text.Path());
  }
  if (!(isText || isGzipped || encoding == "raw") || !areBandsInterleaved ||
      (lines > 0 && (isPipe || layout.files.size() != 1)) || (skip < 0 && (isPipe || encoding != "raw")))
  {
    return std::nullopt;
  }
  if (lines > 0)
  {
    layout.offset = OffsetAfterLines(layout.files[0], layout.offset, static_cast<std::uint64_t>(lines));
  }
  layout.encoding = isText ? Encoding::Text : isGzipped ? Encoding::Deflated : Encoding::Stored;
  layout.isSwapped = ToLower(text.Field("endian")) == (HostIsBigEndian() ? "little" : "big");
  layout.skip = static_cast<std::uint64_t>(std::max(skip, 0.0));
  layout.endsWithFile = skip < 0;
  return layout;
}

} // namespace

std::vector<fs::path>
DataFilesOf(const TextHeader & text)
{
  const std::string name = text.Field(text.IsNrrd() ? "datafile" : "elementdatafile");
  if (name.empty() || (!text.IsNrrd() && ToLower(name) == "local"))
  {
    return { text.Path() };
  }
  // "./" keeps a file called "-" from being taken for standard input.
  const fs::path folder = text.Path().has_parent_path() || name != StandardStream ? text.Path().parent_path() : ".";
  if (std::error_code error; name.find('%') != std::string::npos && !fs::exists(folder / name, error))
  {
    return NumberedFiles(text, name);
  }
  std::vector<std::string> names = text.ListedFiles().empty() ? std::vector{ name } : text.ListedFiles();
  if (!text.ListedFiles().empty() && !text.IsNrrd())
  {
    const std::size_t count = MetaFileCount(text, NumberAfter(OneLine(name), "LIST "));
    names.resize(count <= names.size() ? count : throw TruncatedFile(text.Path()));
  }
  std::vector<fs::path> files;
  for (const std::string & one : names)
  {
    RequireReadableFile(files.emplace_back(folder / one));
  }
  return files;
}

std::optional<RawLayout>
LayoutOf(const TextHeader & text, const Image & header)
{
  RawLayout layout{ DataFilesOf(text) };
  layout.offset = layout.files == std::vector{ text.Path() } ? text.Length() : 0;
  return text.IsNrrd() ? NrrdLayout(text, layout, header) : MetaImageLayout(text, layout);
}

void
RequireNoExcess(const TextHeader & text, const RawLayout & layout, const Image & header, std::size_t volumes)
{
  if (text.Path() == StandardStream || layout.encoding != Encoding::Stored || layout.endsWithFile || layout.skip > 0 ||
      layout.offset != (layout.files[0] == text.Path() ? text.Length() : 0))
  {
    return;
  }
  constexpr std::size_t LongestEnding = 16; // An editor may add a line end or two.
  const double          described =
    header.ClaimedBytes() * static_cast<double>(volumes) / static_cast<double>(layout.files.size());
  const std::uint64_t held = fs::file_size(layout.files[0]) - layout.offset;
  if (static_cast<double>(held) - described >=
      static_cast<double>(std::max(header.geometry.size[0] * header.VoxelBytes(), LongestEnding)))
  {
    throw InputError(
      Quote(text.Path()) + " describes " + FormatNumber(static_cast<std::uint64_t>(described)) +
      " bytes of samples, but " + Quote(layout.files[0]) + " holds " + FormatNumber(held) + "; correct its line for " +
      (text.IsNrrd() ? "type or sizes, or give a byte skip" : "ElementType or DimSize, or give a HeaderSize"));
  }
}

double
LeastStoredBytes(const TextHeader & text, const Image & header)
{
  const std::string encoding = ToLower(text.Field("encoding"));
  const double      bytes = header.ClaimedBytes();
  if (IsTextEncoding(encoding))
  {
    return bytes / static_cast<double>(SizeOf(header.type));
  }
  return encoding == "raw"            ? bytes
         : encoding == "hex"          ? 2 * bytes
         : StartsWith(encoding, "gz") ? bytes / BestDeflateRatio
                                      : 0;
}

} // namespace cudaseg::app
