// SPDX-License-Identifier: Apache-2.0
#include "filters/distance/rules.h"

namespace cudaseg::distance
{
std::vector<float>
Squares(int64_t size, double spacing)
{
  // These limits keep every square, and every sum of three, a normal float.
  if (size > 1 && !(spacing >= 1e-18 && spacing * static_cast<double>(size) <= 1e17))
  {
    throw Error(ErrorKind::InvalidInput,
                "a distance map needs a spacing of at least 1e-18 and an image at most 1e17 across");
  }
  const int64_t      reach = size + 2 * GroupSize;
  std::vector<float> squares(2 * reach + 1);
  for (int64_t k = 0; k <= reach; ++k)
  {
    const double length = static_cast<double>(k) * (size > 1 ? spacing : 1);
    squares[reach - k] = squares[reach + k] = static_cast<float>(length * length);
  }
  return squares;
}
} // namespace cudaseg::distance
