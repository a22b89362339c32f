// SPDX-License-Identifier: Apache-2.0
#include "image/conversion.h"

#include "common/error.h"
#include "common/text.h"
#include "image/missing_values.h"

#include <limits>
#include <numeric>

namespace cudaseg::app
{
namespace
{

template <typename T>
SampleType
ExactTypeFor(const Image & image, const std::filesystem::path & path)
{
  const auto [lowest, highest] = std::minmax_element(image.Data<T>(), image.Data<T>() + image.SampleCount());
  const auto within = [low = *lowest, high = *highest](std::int64_t bottom, std::int64_t top) {
    return high <= static_cast<T>(top) && static_cast<std::int64_t>(low) >= bottom;
  };
  if (within(std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()))
  {
    return SampleType::Int32;
  }
  constexpr std::int64_t LargestExact = std::int64_t{ 1 } << std::numeric_limits<double>::digits;
  if (within(-LargestExact, LargestExact))
  {
    return SampleType::Float64;
  }
  throw InputError(Quote(path) + " holds " + NameOf(image.type) +
                   " values beyond 2^53, which no supported type holds exactly; rescale it or convert it to float64");
}

template <typename T>
bool
BandsAreEqual(const Image & image)
{
  const T * const end = image.Data<T>() + image.SampleCount();
  for (const T * pixel = image.Data<T>(); pixel != end; pixel += image.bands)
  {
    if (!std::equal(pixel + 1, pixel + image.ValueBands(), pixel))
    {
      return false;
    }
  }
  return true;
}

template <typename T>
Image
FirstBand(const Image & image)
{
  Image             grey = MakeImage(image.geometry, image.type);
  const std::size_t count = grey.SampleCount();
  for (std::size_t i = 0; i < count; ++i)
  {
    grey.Data<T>()[i] = image.Data<T>()[i * image.bands];
  }
  return grey;
}

/** Whole-number weights keep the sum exact, so a grey pixel in a colour image keeps its value. */
template <typename T>
Image
WeightedMean(const Image & image, const std::vector<double> & weights)
{
  constexpr bool IsWide = sizeof(T) >= 4 && !std::is_same_v<T, float>;
  using Result = std::conditional_t<IsWide, double, float>;
  Image             grey = MakeImage(image.geometry, IsWide ? SampleType::Float64 : SampleType::Float32);
  const double      total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const std::size_t count = grey.SampleCount();
  for (std::size_t i = 0; i < count; ++i)
  {
    const double sum = std::inner_product(weights.begin(), weights.end(), image.Data<T>() + i * image.bands, 0.0);
    grey.Data<Result>()[i] = static_cast<Result>(sum / total);
  }
  return grey;
}

} // namespace

Image
ToFilterType(const Image & image, const std::filesystem::path & path)
{
  switch (image.type)
  {
    case SampleType::Int8:
      return CastImage(image, SampleType::Int16);
    case SampleType::Int64:
      return CastImage(image, ExactTypeFor<std::int64_t>(image, path));
    case SampleType::UInt64:
      return CastImage(image, ExactTypeFor<std::uint64_t>(image, path));
    default:
      return image;
  }
}

Image
ToGrey(const Image & image, const std::filesystem::path & path, Notes & notes)
{
  if (image.bands == 1)
  {
    return image;
  }
  return VisitType(image.type, [&](auto zero) {
    using T = decltype(zero);
    if (BandsAreEqual<T>(image))
    {
      return FirstBand<T>(image);
    }
    if (image.isRgb)
    {
      notes.push_back(Quote(path) + " is in colour; using its luminance, 0.2125 R + 0.7154 G + 0.0721 B" +
                      (image.ValueBands() > 3 ? ", and ignoring its other bands" : ""));
      return WeightedMean<T>(image, { 2125, 7154, 721 });
    }
    notes.push_back(Quote(path) + " has " + FormatNumber(image.ValueBands()) + " bands; using their mean");
    return WeightedMean<T>(image, std::vector<double>(image.ValueBands(), 1));
  });
}

Image
ToMask(const Image & image)
{
  Image mask = MakeImage(image.geometry, SampleType::UInt8);
  VisitType(image.type, [&](auto zero) {
    using T = decltype(zero);
    const T *         pixel = image.Data<T>();
    auto * const      inside = mask.Data<std::uint8_t>();
    const std::size_t count = mask.SampleCount();
    const unsigned    bands = image.bands;
    const unsigned    valueBands = image.ValueBands();
    for (std::size_t i = 0; i < count; ++i, pixel += bands)
    {
      inside[i] = std::any_of(pixel, pixel + valueBands, [](T value) { return value != 0; });
    }
  });
  if (const auto present = FindPresentVoxels(image, false))
  {
    Intersect(mask, *present);
  }
  return mask;
}

void
Intersect(Image & mask, const Image & other)
{
  auto * const inside = mask.Data<std::uint8_t>();
  std::transform(inside, inside + mask.SampleCount(), other.Data<std::uint8_t>(), inside, [](auto a, auto b) {
    return a != 0 && b != 0;
  });
}

} // namespace cudaseg::app
