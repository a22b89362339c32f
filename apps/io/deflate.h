// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace cudaseg::app
{

enum class DeflateWrapper
{
  Gzip,
  Zlib
};

/** Compresses the concatenation of `parts` on all threads into one ordinary stream, which `sink` receives in pieces.
 * The bytes do not depend on the number of threads. */
void
Deflate(const std::vector<std::string_view> &         parts,
        DeflateWrapper                                wrapper,
        const std::function<void(std::string_view)> & sink);

} // namespace cudaseg::app
