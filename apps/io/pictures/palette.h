// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Red, green, blue and opacity for each index. */
using Palette = std::vector<std::array<std::uint8_t, 4>>;

/** Makes a reader of indices give what a viewer shows, unless `options` keeps them. There is one palette, or one for
 * each slice. Greys give one band and colours three. Alpha follows if a pixel can be transparent or no-data. */
void
ApplyPalettes(ImageReader & reader, std::vector<Palette> palettes, const ReadOptions & options);

} // namespace cudaseg::app
