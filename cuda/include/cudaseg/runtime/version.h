// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace cudaseg
{
/** The library's version, such as "0.1.0". */
const char *
Version();
} // namespace cudaseg
