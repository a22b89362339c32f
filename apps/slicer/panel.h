// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/command.h"

namespace cudaseg::app
{

/** What Slicer calls an option: "min_size" for --min-size, since its flags must be C identifiers. */
std::string
SlicerName(const Option & option);

/** The title of an option's control in double quotes, as messages and tooltips name it. */
std::string
QuotedLabel(const Option & option);

/** The XML from which Slicer builds a module's panel. */
std::string
DescribePanel(const Command & command);

/** The kind of control that the option has. */
Option::Kind
PanelKind(const Option & option);

/** The value that is as good as leaving the option out, because Slicer passes every option. It is the default or, where
 * that is no value, something that the option refuses. */
std::string
NeutralText(const Option & option);

} // namespace cudaseg::app
