// SPDX-License-Identifier: Apache-2.0
#include "io/raw/header_fields.h"

#include "common/error.h"
#include "common/text.h"

#include <fstream>
#include <iostream>

namespace cudaseg::app
{
namespace
{

/** A segmentation with 65,535 named segments takes about half of it. */
constexpr std::uint64_t LongestHeader = std::uint64_t{ 64 } << 20U;

/** Reads a line, and adds its bytes to `length`. A header is text, so a zero byte is refused at once. */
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

} // namespace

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

std::string
TextHeader::Field(const std::string & key) const
{
  const auto field = m_Fields.find(key);
  return field != m_Fields.end() ? field->second : "";
}

} // namespace cudaseg::app
