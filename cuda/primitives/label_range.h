// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/error.h"
#include "cudaseg/runtime/pixels.h"

#include <string>

namespace cudaseg
{
inline uint64_t
LargestLabel(ElementType type)
{
  return ~uint64_t{} >> (64 - 8 * type.bytes + (type.isSigned ? 1 : 0));
}

/** Throws, naming the count, unless labels 1 .. count fit the type. `what` is a plural noun. */
inline void
RequireLabelsFit(uint64_t count, ElementType type, const char * what)
{
  if (count > LargestLabel(type))
  {
    throw Error(ErrorKind::InvalidInput,
                std::to_string(count) + " " + what + " do not fit in " + std::to_string(8 * type.bytes) +
                  "-bit labels; use a wider label type");
  }
}
} // namespace cudaseg
