// SPDX-License-Identifier: Apache-2.0
#include "image/missing_values.h"

#include <algorithm>
#include <cmath>

namespace cudaseg::app
{
namespace
{

template <typename T>
bool
IsUnusable([[maybe_unused]] T value, [[maybe_unused]] bool infinityIsMissing)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    return infinityIsMissing ? !std::isfinite(value) : std::isnan(value);
  }
  return false;
}

template <typename T>
std::optional<Image>
FindPresent(const Image & image, bool infinityIsMissing)
{
  const T * const data = image.Data<T>();
  const auto      isUnusable = [=](T value) { return IsUnusable(value, infinityIsMissing); };
  if (!image.hasAlpha && !image.noData && std::none_of(data, data + image.SampleCount(), isUnusable))
  {
    return std::nullopt;
  }

  // NaN equals nothing, so it stands for the lack of a no-data value.
  const double      noData = image.noData.value_or(std::nan(""));
  const auto        isNoData = [=](T value) { return static_cast<double>(value) == noData; };
  const std::size_t count = image.geometry.VoxelCount();
  Image             present = MakeImage(image.geometry, SampleType::UInt8);
  auto * const      flags = present.Data<std::uint8_t>();
  for (std::size_t i = 0; i < count; ++i)
  {
    const T * const first = data + i * image.bands;
    const T * const last = first + image.ValueBands();
    const bool      isTransparent = image.hasAlpha && *last == 0;
    flags[i] = !isTransparent && !std::all_of(first, last, isNoData) && std::none_of(first, last, isUnusable);
  }
  return std::find(flags, flags + count, 0) == flags + count ? std::nullopt : std::optional(present);
}

/** Fills the absent ones of `count` adjacent items, each `length` samples long. Returns whether any was present. */
template <typename T>
bool
FillFromNearest(T * items, const std::uint8_t * present, std::size_t count, std::size_t length)
{
  for (std::size_t gap = 0; gap < count; ++gap)
  {
    if (present[gap] != 0)
    {
      continue;
    }
    const std::size_t end = std::find(present + gap, present + count, 1) - present;
    if (gap == 0 && end == count)
    {
      return false;
    }
    for (std::size_t i = gap; i < end; ++i)
    {
      const bool fromBefore = gap > 0 && (end == count || i - gap < end - i);
      std::copy_n(items + (fromBefore ? gap - 1 : end) * length, length, items + i * length);
    }
    gap = end;
  }
  return true;
}

template <typename T>
void
Fill(Image & image, const Image & present)
{
  // Once the rows are filled, each is wholly present or wholly absent, so the next axis can move whole rows.
  const std::uint8_t *      flags = present.Data<std::uint8_t>();
  std::vector<std::uint8_t> filled;
  std::size_t               length = 1;
  for (const std::size_t count : image.geometry.size)
  {
    std::vector<std::uint8_t> lines(image.SampleCount() / (length * count));
    for (std::size_t line = 0; line < lines.size(); ++line)
    {
      lines[line] = FillFromNearest(image.Data<T>() + line * count * length, flags + line * count, count, length);
    }
    filled = std::move(lines);
    flags = filled.data();
    length *= count;
  }
}

} // namespace

std::optional<Image>
FindPresentVoxels(const Image & image, bool infinityIsMissing)
{
  return VisitType(image.type, [&](auto zero) { return FindPresent<decltype(zero)>(image, infinityIsMissing); });
}

Image
FillMissingVoxels(const Image & image, const Image & present)
{
  Image filled = MakeImage(image.geometry, image.type);
  std::copy_n(image.Data<char>(), image.ByteCount(), filled.Data<char>());
  VisitType(image.type, [&](auto zero) { Fill<decltype(zero)>(filled, present); });
  return filled;
}

} // namespace cudaseg::app
