// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/value_range.h"

#include "nuclei/map/resampling.h"
#include "nuclei/survey/survey.h"

#include <set>

namespace cudaseg::nuclei
{
namespace
{
/** The values that occur in a sample of a box: each is the mean of the bands of a pixel that is present. */
std::set<double>
SampleValues(Context & context, const Reading & reading)
{
  constexpr int64_t    Stride = 5;
  const int64_t        count = reading.box.Count();
  const int            valueBands = reading.bands - (reading.hasAlpha ? 1 : 0);
  std::vector<uint8_t> mask(count, 1);
  if (reading.pixels.mask != nullptr)
  {
    context.CopyOut(mask.data(), reading.pixels.mask, mask.size());
  }
  std::set<double> found;
  reading.Visit([&](const auto & source) {
    std::vector<std::decay_t<decltype(*source.values)>> values(count * reading.bands);
    context.CopyOut(values.data(), source.values, values.size() * sizeof(values[0]));
    for (int64_t i = 0; i < count; i += Stride)
    {
      const auto * const pixel = &values[i * reading.bands];
      double             mean = 0;
      std::for_each_n(pixel, valueBands, [&](double value) { mean += value / valueBands; });
      if (mask[i] != 0 && (!reading.hasAlpha || pixel[valueBands] != 0) && std::isfinite(mean))
      {
        found.insert(mean);
      }
    }
  });
  return found;
}

/** `values` are sorted and distinct, and there are at least two. Each counts once, however many pixels have it, so a
 * value that fills what was not imaged does not sway the choice. */
ValueAxis
AxisFor(std::vector<double> values, ElementType type)
{
  const auto   middle = values.begin() + static_cast<ptrdiff_t>((values.size() - 1) / 2);
  const double centre = *middle;
  values.erase(middle);
  std::for_each(values.begin(), values.end(), [&](double & value) { value = std::abs(value - centre); });
  std::sort(values.begin(), values.end());
  const double contrast = values[(values.size() - 1) * 99 / 100];

  constexpr double LargestOffsetInContrasts = 256; // A float then has 16 bits left for the contrast.
  constexpr int    LargestExponent = 40;
  ValueAxis        axis;
  // Integers that 16 bits could hold give the same labels in any type.
  if (std::abs(centre) > LargestOffsetInContrasts * contrast && (type.isFloat || std::abs(centre) > UINT16_MAX))
  {
    axis.offset = centre;
  }
  if (const int exponent = std::ilogb(contrast); std::abs(exponent) > LargestExponent)
  {
    axis.scale = std::ldexp(1.0, -std::clamp(exponent, -1000, 1000)); // Within these bounds it is a normal number.
  }
  const double epsilon =
    type.bytes == sizeof(float) ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  axis.rounding = type.isFloat ? static_cast<float>(std::abs(axis.offset) * axis.scale * epsilon) : 0;
  return axis;
}
} // namespace

ValueAxis
ChooseValueAxis(Context & context, const NucleusSource & source)
{
  constexpr int64_t Side = 64;
  constexpr int64_t EnoughWithContrast = 16;
  constexpr int64_t MostPatches = 256; // More are read only while they are all flat.
  int64_t           patches = 0;
  int64_t           withContrast = 0;
  std::set<double>  values;
  ElementType       type{};
  ForEachPatch(
    context, source, { Axis::For(source.width, 1), Axis::For(source.height, 1) }, Side, [&](const Box & patch) {
      const Reading reading = Reading::Of(source, {}, patch);
      type = reading.pixels.pixels.Type();
      if (type.bytes <= 2)
      {
        return false;
      }
      std::set<double> found = SampleValues(context, reading);
      withContrast += found.size() > 1 ? 1 : 0;
      values.merge(found);
      return withContrast < EnoughWithContrast && (++patches < MostPatches || withContrast == 0);
    });
  return values.size() > 1 ? AxisFor({ values.begin(), values.end() }, type) : ValueAxis{};
}
} // namespace cudaseg::nuclei
