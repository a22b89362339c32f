// SPDX-License-Identifier: Apache-2.0
#include "image/length_unit.h"

#include "common/text.h"

namespace cudaseg::app
{

std::optional<LengthUnit>
ParseLengthUnit(std::string_view text)
{
  struct Spellings
  {
    LengthUnit       unit;
    std::string_view others; /**< In lower case, each between spaces. */
  };
  // The micro sign as UTF-8, Greek, Latin-1, XML, and ImageJ's escape; the same for the Angstrom sign.
  constexpr Spellings Units[] = {
    { { "pm", 1e-9 }, "" },
    { { "angstrom", 1e-7 }, " \xC3\x85 \xE2\x84\xAB \xC5 &#197; \\u00c5 " },
    { { "nm", 1e-6 }, " nanometer nanometre " },
    { { "um", 1e-3 }, " micron microns micrometer micrometre \xC2\xB5m \xCE\xBCm \xB5m &#181;m &#xb5;m \\u00b5m " },
    { { "mm", 1 }, " millimeter millimetre " },
    { { "cm", 10 }, " centimeter centimetre " },
    { { "inch", 25.4 }, " in inches " },
    { { "m", 1e3 }, " meter metre " }
  };
  const std::string word = ToLower(OneLine(text));
  for (const auto & [unit, others] : Units)
  {
    if (word == unit.symbol || others.find(' ' + word + ' ') != std::string_view::npos)
    {
      return unit;
    }
  }
  return std::nullopt;
}

} // namespace cudaseg::app
