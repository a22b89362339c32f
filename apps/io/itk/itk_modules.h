// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

namespace cudaseg::app
{

/** Registers the factory of ITK's class `name` + "ImageIO", loading its library if need be. False if this ITK lacks it.
 */
bool
LoadItkModule(std::string_view name);

} // namespace cudaseg::app
