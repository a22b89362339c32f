// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string_view>

namespace cudaseg::app
{

struct LengthUnit
{
  std::string_view symbol; /**< In ASCII. */
  double           millimetres;
};

/** Knows the spellings of NRRD, OME and ImageJ. Nothing for any other, such as "pixel". */
std::optional<LengthUnit>
ParseLengthUnit(std::string_view text);

} // namespace cudaseg::app
