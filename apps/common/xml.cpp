// SPDX-License-Identifier: Apache-2.0
#include "common/xml.h"

#include <array>
#include <cstdint>

namespace cudaseg::app
{

bool
IsXmlText(std::string_view text)
{
  constexpr std::array<std::uint32_t, 4> LeastOfLength{ 0, 0x80, 0x800, 0x10000 };
  for (std::size_t i = 0; i < text.size();)
  {
    const auto     lead = static_cast<unsigned char>(text[i++]);
    const unsigned following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : lead >= 0xC0 ? 1 : 0;
    if ((lead >= 0x80 && following == 0) || lead >= 0xF8 || following > text.size() - i)
    {
      return false;
    }
    std::uint32_t code = following == 0 ? lead : lead & (0x3FU >> following);
    for (const unsigned char byte : text.substr(i, following))
    {
      if (byte >> 6U != 2)
      {
        return false;
      }
      code = code << 6U | (byte & 0x3FU);
    }
    i += following;
    const bool isAllowed = code == '\t' || code == '\n' || code == '\r' || (code >= ' ' && code < 0xD800) ||
                           (code >= 0xE000 && code < 0xFFFE) || (code >= 0x10000 && code <= 0x10FFFF);
    if (!isAllowed || code < LeastOfLength[following])
    {
      return false;
    }
  }
  return true;
}

std::string
EscapeXml(std::string_view text, Quotes quotes)
{
  constexpr std::string_view            Special = "&<>\"\t\n\r";
  constexpr std::array<const char *, 7> Escapes{ "&amp;", "&lt;", "&gt;", "&quot;", "&#9;", "&#10;", "&#13;" };
  std::string                           escaped;
  for (const char c : text)
  {
    const std::size_t at = Special.find(c);
    const bool        isKept = at == std::string_view::npos || (c == '"' && quotes == Quotes::Keep);
    escaped += isKept ? std::string(1, c) : Escapes[at];
  }
  return escaped;
}

} // namespace cudaseg::app
