// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

namespace cudaseg::app
{

/** Choices made where a file's meaning was in doubt. They are printed after a successful run, so that a failure is
 * always a single line. */
using Notes = std::vector<std::string>;

} // namespace cudaseg::app
