// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <filesystem>
#include <optional>

namespace cudaseg::app
{

/** The columns of a 4 x 4 matrix, one after another. */
using SpmMatrix = std::array<double, 16>;

/** The matrix in the MATLAB file that SPM keeps beside an Analyze image. It takes indices that start at 1 to RAS
 * millimetres. Nothing if there is no such file, or if it is another program's. */
std::optional<SpmMatrix>
ReadSpmMatrix(const std::filesystem::path & path);

} // namespace cudaseg::app
