// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/option.h"

namespace cudaseg::app
{

/** What Slicer calls an option: "min_size" for --min-size, since its flags must be C identifiers. */
std::string
SlicerName(const Option & option);

/** The XML from which Slicer builds a module's panel. */
std::string
DescribePanel(const Command & command);

} // namespace cudaseg::app
