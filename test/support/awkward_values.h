// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

namespace cudaseg::test
{
/** A type's extremes, and the values around every limit that an operation or a conversion has. */
template <typename T>
std::vector<T>
AwkwardValues()
{
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{ 0, 1, 2, 3, 7, 100, Limits::max(), Limits::lowest(), Limits::max() - 1, Limits::max() / 2 };
  for (const int64_t limit : { 0LL, 1LL << 8, 1LL << 15, 1LL << 16, 1LL << 24, 1LL << 31, 1LL << 32 })
  {
    for (const int64_t value : { limit - 1, limit, limit + 1, -limit, -limit - 1 })
    {
      values.push_back(static_cast<T>(value));
    }
  }
  if constexpr (std::is_floating_point_v<T>)
  {
    const auto tiny = static_cast<T>(0.1 * Limits::epsilon());
    for (const T value : { T(0),
                           T(0.5),
                           T(255.9),
                           tiny,
                           std::nextafter(tiny, T(1)),
                           std::nextafter(T(0x1p31), T(0)),
                           std::nextafter(T(0x1p32), T(0)),
                           Limits::denorm_min(),
                           Limits::infinity(),
                           Limits::quiet_NaN() })
    {
      values.insert(values.end(), { value, -value });
    }
  }
  return values;
}

/** Every pair of awkward values when one image has `stride` 1 and the other 64; then random bits and small numbers. */
template <typename T>
std::vector<T>
AwkwardPixels(int64_t count, int64_t stride = 1)
{
  const std::vector<T> values = AwkwardValues<T>();
  std::mt19937_64      random(stride);
  std::vector<T>       pixels(count);
  for (int64_t i = 0; i < count; ++i)
  {
    const uint64_t bits = random();
    if (i < 64 * 64)
    {
      pixels[i] = values[(values.size() - 1 - i / stride % 64 % values.size())];
    }
    else if (bits % 3 == 0)
    {
      std::memcpy(&pixels[i], &bits, sizeof(T));
    }
    else
    {
      pixels[i] = static_cast<T>(static_cast<int64_t>(bits % 600) - 200) / static_cast<T>(3);
    }
  }
  return pixels;
}

/** The engine computes only one NaN. */
template <typename T>
T
OneNaN(T value)
{
  return std::isnan(static_cast<double>(value)) ? std::numeric_limits<T>::quiet_NaN() : value;
}
} // namespace cudaseg::test
