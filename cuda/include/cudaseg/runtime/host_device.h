// SPDX-License-Identifier: Apache-2.0
#pragma once

// CUDASEG_HD marks a function that both back ends run.
//
// CUDASEG_LAMBDA marks a lambda that is given to a loop such as ForEach: `[=] CUDASEG_LAMBDA(int64_t i) { ... }`. It
// runs on the GPU where nvcc compiles it, and on the CPU elsewhere. Launch says why it cannot be CUDASEG_HD.
#ifdef __CUDACC__
#  define CUDASEG_HD __host__ __device__
#  define CUDASEG_LAMBDA __device__
#else
#  define CUDASEG_HD
#  define CUDASEG_LAMBDA
#endif
