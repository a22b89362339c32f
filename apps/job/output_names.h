// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"

namespace cudaseg::app
{

/** `name` with `suffix` before its extension. An empty name stays empty. */
std::filesystem::path
WithSuffix(const std::filesystem::path & name, const std::string & suffix);

/** Declares an output that must be a PNG file, unless the name is empty. */
void
DeclarePicture(const std::filesystem::path & name, const std::string & role, OutputFiles & files);

} // namespace cudaseg::app
