// SPDX-License-Identifier: Apache-2.0
#pragma once

/** Marks a rule that both back ends run. */
#ifdef __CUDACC__
#  define CUDASEG_HD __host__ __device__
#else
#  define CUDASEG_HD
#endif
