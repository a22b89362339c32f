// SPDX-License-Identifier: Apache-2.0
#include "io/raw/header_fields.h"

#include "common/error.h"
#include "common/text.h"
#include "io/claims.h"
#include "io/bytes/file_bytes.h"
#include "io/raw/header_slips.h"

#include <cmath>
#include <fstream>
#include <iostream>
#include <limits>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;
using Encoding = RawLayout::Encoding;

/** A segmentation with 65,535 named segments takes about half of it. */
constexpr std::uint64_t LongestHeader = std::uint64_t{ 64 } << 20U;

std::vector<std::string>
Words(std::string_view text)
{
  std::vector<std::string> words;
  std::istringstream       stream{ std::string(text) };
  for (std::string word; stream >> word;)
  {
    words.push_back(word);
  }
  return words;
}

std::string
Trimmed(std::string text)
{
  text.erase(0, text.find_first_not_of(" \t"));
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text;
}

/** Adds what it takes to `length`. A header is text, so a zero byte ends the attempt long before the limit does. */
bool
ReadLine(std::istream & stream, std::string & line, std::uint64_t & length, const fs::path & path)
{
  line.clear();
  for (int c = 0; (c = stream.rdbuf()->sbumpc()) != EOF; line += static_cast<char>(c))
  {
    if (++length > LongestHeader)
    {
      throw InputError(Quote(path) + " has a header that passes the limit of 64 MiB; save it without its metadata");
    }
    if (c == 0)
    {
      throw DamagedFile(path, "its header is incomplete, or is not UTF-8 text");
    }
    if (c == '\n')
    {
      return true;
    }
  }
  stream.setstate(std::ios::eofbit);
  return !line.empty();
}

/** The key of a line, as HeaderFields has it. */
std::string
KeyOf(std::string_view name)
{
  std::string key = ToLower(OneLine(name));
  key.erase(std::remove(key.begin(), key.end(), ' '), key.end());
  return key;
}

/** Text that is copied from a web page may have no-break spaces. */
std::string
WithPlainSpaces(std::string text)
{
  constexpr std::string_view NoBreakSpace = "\xC2\xA0";
  for (auto at = text.find(NoBreakSpace); at != std::string::npos; at = text.find(NoBreakSpace, at))
  {
    text.replace(at, NoBreakSpace.size(), " ");
  }
  return text;
}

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

} // namespace

void
RequirePlainNumbers(std::string_view lines, const fs::path & path)
{
  constexpr std::string_view Keys = " dimsize elementspacing elementsize offset position origin transformmatrix sizes "
                                    "spacings dimensions spacing aspect_ratio dim interval fov ndims headersize ";
  std::istringstream         stream{ std::string(lines) };
  for (std::string line; std::getline(stream, line);)
  {
    line = OneLine(line);
    const auto end = std::min(line.find_first_of(" :="), line.size());
    if (end == 0 || Keys.find(' ' + ToLower(line.substr(0, end)) + ' ') == std::string_view::npos)
    {
      continue;
    }
    for (const std::string & word : Words(line.substr(std::min(line.find_first_not_of(" :=", end), line.size()))))
    {
      if (word[0] == '#')
      {
        break;
      }
      if (!ParseNumber<double>(word))
      {
        throw InputError(Quote(path) + " has '" + word.substr(0, 40) + "' in its line for " + line.substr(0, end) +
                         "; write numbers with a decimal point, between spaces");
      }
    }
  }
}

TextHeader::TextHeader(fs::path path)
  : m_Path(std::move(path))
{
  if (m_Path != StandardStream)
  {
    std::ifstream file(m_Path, std::ios::binary);
    Parse(file);
    return;
  }
  // std::cin takes from stdin byte by byte.
  if (const int first = std::cin.peek(); first == 'N' || first == static_cast<unsigned char>(ByteOrderMark[0]))
  {
    Parse(std::cin);
  }
  if (!m_IsNrrd)
  {
    throw InputError(std::string("standard input ") + (m_Length == 0 && std::cin.eof() ? "is empty" : "is not NRRD") +
                     "; pipe NRRD into it, or name a file");
  }
  if (!Field("datafile").empty())
  {
    throw InputError(
      "the NRRD on standard input names a data file; pipe one that holds its own data, or name the header");
  }
}

std::string
TextHeader::AddLine(const std::string & line)
{
  const auto        separator = line.find_first_of(m_IsNrrd ? ":" : "=:");
  const std::string name = line.substr(0, separator);
  std::string       key = KeyOf(WithPlainSpaces(name));
  if (m_IsNrrd && separator != std::string::npos && line[separator + 1] == '=')
  {
    m_OwnKeys.insert(key);
    return {};
  }
  const bool namesFile = key == "datafile" || key == "elementdatafile";
  if (separator != std::string::npos)
  {
    const std::string value = line.substr(separator + 1);
    m_Fields[key] = Trimmed(namesFile ? value : WithPlainSpaces(value));
    RequirePlainNumbers(key + ' ' + m_Fields[key], m_Path);
    const std::string_view spelling = m_IsNrrd ? "" : MetaImageSpelling(key);
    m_NeedsBareText = m_NeedsBareText || (!spelling.empty() && spelling != Trimmed(name)) ||
                      (!namesFile && WithPlainSpaces(line) != line);
  }
  if (m_IsNrrd && !key.empty() && key[0] != '#' && !namesFile && key != "byteskip" && key != "lineskip")
  {
    m_NrrdLines.push_back(Trimmed(WithPlainSpaces(line)));
  }
  return key;
}

void
TextHeader::Parse(std::istream & stream)
{
  std::string line;
  bool        isPastEnd = false; // ITK reads no further, but a header that is typed by hand may go on.
  for (bool isFirst = true; ReadLine(stream, line, m_Length, m_Path); isFirst = false)
  {
    if (isFirst)
    {
      line.erase(0, StartsWith(line, ByteOrderMark) ? ByteOrderMark.size() : 0);
      m_IsNrrd = StartsWith(line, "NRRD");
    }
    const std::size_t end = line.find_last_not_of('\r') + 1;
    m_IsUntidy = m_IsUntidy || stream.eof() || end != line.find_last_not_of(" \t\r") + 1;
    const std::string key = AddLine(line);
    m_NeedsBareText = m_NeedsBareText || (isPastEnd && !key.empty());
    const std::string file = Field(m_IsNrrd ? "datafile" : "elementdatafile");
    isPastEnd = isPastEnd || (m_IsNrrd ? end == 0 : key == "elementdatafile");
    const bool samplesFollow = isPastEnd && (file.empty() || ToLower(file) == "local");
    if (samplesFollow || OneLine(file.substr(0, 5)) == "LIST")
    {
      break;
    }
  }
  if (!m_IsNrrd && Field("elementdatafile").empty())
  {
    throw DamagedFile(m_Path, "its header is truncated, or is neither MetaImage nor NRRD");
  }
  const auto words = Words(Field("datafile") + Field("elementdatafile"));
  for (const bool isList = !words.empty() && words[0] == "LIST"; isList && ReadLine(stream, line, m_Length, m_Path);)
  {
    if (!Trimmed(line).empty())
    {
      m_Listed.push_back(Trimmed(line));
    }
  }
  Interpret();
}

void
TextHeader::Interpret()
{
  if (!m_IsNrrd)
  {
    RequireNoMetaImageSlip(m_Fields, m_Path);
    return;
  }
  RequireNoNrrdSlip(m_Fields, m_OwnKeys, m_Path);
  if (const std::string encoding = ToLower(Field("encoding"));
      encoding == "bzip2" || encoding == "bz2" || encoding == "zrl")
  {
    throw InputError(Quote(m_Path) + " has the NRRD encoding " + encoding +
                     ", which ITK does not read; save it raw or with gzip");
  }
  const HeaderFields written = m_Fields;
  m_TimeAxis = RemoveNrrdTimeAxis(m_Fields, m_OwnKeys, m_Path);
  AddNrrdSliceAxis(m_Fields);
  // ITK's time grows with the square of the number of own fields, and a segmentation has several for each label.
  m_NeedsBareText = m_NeedsBareText || m_Fields != written || m_OwnKeys.size() > 1000;
}

std::string
TextHeader::BareText() const
{
  std::string text;
  if (m_IsNrrd)
  {
    for (const std::string & line : m_NrrdLines)
    {
      const std::string name = line.substr(0, line.find(':'));
      text += (name == line ? line : name + ": " + Field(KeyOf(name))) + '\n';
    }
    return text + '\n';
  }
  // The number of axes tells ITK how many numbers to take from the other lines.
  text = "NDims = " + Field("ndims") + '\n';
  for (const auto & [key, value] : m_Fields)
  {
    if (const std::string_view spelling = MetaImageSpelling(key);
        !spelling.empty() && key != "ndims" && key != "elementdatafile")
    {
      text.append(spelling).append(" = ").append(value) += '\n';
    }
  }
  return text + "ElementDataFile = LOCAL\n";
}

void
TextHeader::RequireNoExcess(const RawLayout & layout, const Image & header, std::size_t volumes) const
{
  if (m_Path == StandardStream || layout.encoding != Encoding::Stored || layout.endsWithFile || layout.skip > 0 ||
      layout.offset != (layout.files[0] == m_Path ? m_Length : 0))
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
      Quote(m_Path) + " describes " + FormatNumber(static_cast<std::uint64_t>(described)) + " bytes of samples, but " +
      Quote(layout.files[0]) + " holds " + FormatNumber(held) + "; correct its line for " +
      (m_IsNrrd ? "type or sizes, or give a byte skip" : "ElementType or DimSize, or give a HeaderSize"));
  }
}

void
TextHeader::Complete(Geometry & geometry) const
{
  constexpr std::array Placing{ "spacedirections", "spaceorigin", "spacings", "elementspacing",
                                "elementsize",     "offset",      "origin",   "position",
                                "transformmatrix", "orientation", "rotation" };
  geometry.isPlaced =
    std::any_of(Placing.begin(), Placing.end(), [&](const char * key) { return !Field(key).empty(); });
  if (m_IsNrrd)
  {
    ApplyNrrdUnits(m_Fields, geometry);
  }
}

double
TextHeader::LeastStoredBytes(const Image & header) const
{
  const std::string encoding = ToLower(Field("encoding"));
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

std::string
TextHeader::Field(const std::string & key) const
{
  const auto field = m_Fields.find(key);
  return field != m_Fields.end() ? field->second : "";
}

std::size_t
TextHeader::MetaFileCount(std::optional<double> rank) const
{
  const auto sizes = Words(Field("dimsize"));
  const auto axes = std::min(static_cast<double>(sizes.size()), ParseNumber<double>(Field("ndims")).value_or(0));
  double     count = 1;
  for (std::size_t axis = 0; static_cast<double>(axis) < axes; ++axis)
  {
    count *= static_cast<double>(axis) >= rank.value_or(axes - 1) ? ParseNumber<double>(sizes[axis]).value_or(0) : 1;
  }
  return count >= 1 && count <= LongestAxis ? static_cast<std::size_t>(count)
                                            : throw DamagedFile(m_Path, "its header gives an invalid size");
}

std::vector<fs::path>
TextHeader::NumberedFiles(const std::string & field) const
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
  if (step == 0 || (m_IsNrrd && numbers.size() < 3))
  {
    throw DamagedFile(m_Path, "its data file '" + field + "' is missing, and is no pattern with a range and a step");
  }
  std::int64_t count = m_IsNrrd ? std::int64_t{ LongestAxis } : static_cast<std::int64_t>(MetaFileCount(std::nullopt));
  if (const std::int64_t named = numbers.size() > 1 ? (numbers[1] - first) / step + 1 : count; named < count)
  {
    count = m_IsNrrd ? named : throw TruncatedFile(m_Path);
  }
  std::vector<fs::path> files;
  for (std::int64_t i = 0; i < count; ++i)
  {
    RequireReadableFile(files.emplace_back(m_Path.parent_path() / NumberedName(pattern, first + i * step, m_Path)));
  }
  return files;
}

std::vector<fs::path>
TextHeader::DataFiles() const
{
  const std::string name = Field(m_IsNrrd ? "datafile" : "elementdatafile");
  if (name.empty() || (!m_IsNrrd && ToLower(name) == "local"))
  {
    return { m_Path };
  }
  // "./" keeps a file called "-" from being taken for standard input.
  const fs::path folder = m_Path.has_parent_path() || name != StandardStream ? m_Path.parent_path() : ".";
  if (std::error_code error; name.find('%') != std::string::npos && !fs::exists(folder / name, error))
  {
    return NumberedFiles(name);
  }
  std::vector<std::string> names = m_Listed.empty() ? std::vector{ name } : m_Listed;
  if (!m_Listed.empty() && !m_IsNrrd)
  {
    const std::size_t count = MetaFileCount(NumberAfter(OneLine(name), "LIST "));
    names.resize(count <= names.size() ? count : throw TruncatedFile(m_Path));
  }
  std::vector<fs::path> files;
  for (const std::string & one : names)
  {
    RequireReadableFile(files.emplace_back(folder / one));
  }
  return files;
}

std::optional<RawLayout>
TextHeader::Layout(const Image & header) const
{
  RawLayout layout{ DataFiles() };
  layout.offset = layout.files == std::vector{ m_Path } ? m_Length : 0;
  return m_IsNrrd ? NrrdLayout(layout, header) : MetaImageLayout(layout);
}

std::optional<RawLayout>
TextHeader::MetaImageLayout(RawLayout layout) const
{
  const auto isTrue = [&](const char * key, bool otherwise) {
    const std::string value = ToLower(Field(key));
    return value.empty() ? otherwise : value[0] == 't' || value[0] == '1';
  };
  layout.encoding = !isTrue("binarydata", true)       ? Encoding::Text
                    : isTrue("compresseddata", false) ? Encoding::Deflated
                                                      : Encoding::Stored;
  layout.isSwapped =
    isTrue("binarydatabyteordermsb", isTrue("elementbyteordermsb", HostIsBigEndian())) != HostIsBigEndian();
  const double skip = ParseNumber<double>(Field("headersize")).value_or(0);
  if (!(skip < 1e18))
  {
    throw TruncatedFile(m_Path);
  }
  layout.offset = skip >= 1 ? static_cast<std::uint64_t>(skip) : layout.offset;
  layout.endsWithFile = skip < 0 && layout.encoding == Encoding::Stored;
  return layout;
}

std::optional<RawLayout>
TextHeader::NrrdLayout(RawLayout layout, const Image & header) const
{
  const std::string encoding = ToLower(Field("encoding"));
  const bool        isText = IsTextEncoding(encoding);
  const bool        isGzipped = encoding == "gzip" || encoding == "gz";
  const std::string firstKind = ToLower(Field("kinds").substr(0, Field("kinds").find(' ')));
  const bool        areBandsInterleaved =
    header.bands == 1 || (NumberAfter(Field("sizes"), "") == header.bands && firstKind != "domain" &&
                          firstKind != "space" && firstKind != "time" && firstKind != "???" && firstKind != "none");
  const double skip = NumberAfter(Field("byteskip"), "").value_or(0);
  const double lines = NumberAfter(Field("lineskip"), "").value_or(0);
  const bool   isPipe = m_Path == StandardStream;
  if (!(skip < 1e18 && lines < 1e18))
  {
    throw TruncatedFile(m_Path);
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
  layout.isSwapped = ToLower(Field("endian")) == (HostIsBigEndian() ? "little" : "big");
  layout.skip = static_cast<std::uint64_t>(std::max(skip, 0.0));
  layout.endsWithFile = skip < 0;
  return layout;
}

} // namespace cudaseg::app
