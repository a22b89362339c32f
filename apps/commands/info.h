// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace cudaseg::app
{

/** `cudaseg info`: prints the version, back ends, devices and formats. */
void
RunInfo();

} // namespace cudaseg::app
