// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/label_count.h"

#include <array>
#include <map>
#include <optional>
#include <string>

namespace cudaseg::app
{

/** Red, green and blue, from 0 to 1. */
using LabelColour = std::array<double, 3>;

/** What the user's own segmentation says of a label. An empty text was not given. */
struct GivenLabel
{
  std::string                name;
  std::optional<LabelColour> colour;
  std::string                id;   /**< Slicer's identifier, as its header has it. */
  std::string                tags; /**< Slicer's terminology and status, as its header has them. */
};

using GivenLabels = std::map<std::uint64_t, GivenLabel>;

/** The names and colours that viewers show for a set of labels. Unless it was given, each depends only on its label's
 * value. */
struct Legend
{
  std::string         noun; /**< What a label is, such as "Basin". */
  LabelCount          labels;
  const GivenLabels & given;

  std::string
  NameOf(std::uint64_t label) const;

  /** Red, green and blue, from 0 to 255. Labels that are near each other in value get colours that are far apart. */
  std::array<unsigned, 3>
  ColourOf(std::uint64_t label) const;
};

} // namespace cudaseg::app
