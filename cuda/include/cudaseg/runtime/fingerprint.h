// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudaseg
{
/** A hash of host memory, for telling whether it has been written. It runs at about the speed of memory, and does not
 * depend on the number of threads. A change within one aligned word of eight bytes always changes it, and any other
 * accidental change does so except for a chance of about 2^-64. It is not cryptographic. */
uint64_t
Fingerprint(const void * data, size_t bytes, int threads);

/** Adds a value to a hash. With either argument fixed, different values of the other give different results. */
uint64_t
MixFingerprint(uint64_t hash, uint64_t value);
} // namespace cudaseg
