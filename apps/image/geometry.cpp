// SPDX-License-Identifier: Apache-2.0
#include "image/geometry.h"

#include "cudaseg/watershed/segmenter.h"

#include "common/text.h"

namespace cudaseg::app
{
namespace
{

/** Grids agree within this many voxels, which is well above the rounding of a header's text or floats. */
constexpr double GridTolerance = 0.05;

/** The largest distance between the same corner of two grids of one size. */
double
LargestOffset(const Geometry & a, const Geometry & b, bool ignoresZ)
{
  double largest = 0;
  for (unsigned corner = 0; corner < 8; ++corner)
  {
    Vector3 index{};
    for (unsigned axis = 0; axis < 3; ++axis)
    {
      index[axis] = (corner >> axis & 1U) != 0 ? static_cast<double>(a.size[axis] - 1) : 0;
    }
    const Vector3 offset = Difference(a.Position(index), b.Position(index));
    largest = std::max(largest, Length({ offset[0], offset[1], ignoresZ ? 0 : offset[2] }));
  }
  return largest;
}

} // namespace

std::optional<LengthUnit>
ParseLengthUnit(std::string_view text)
{
  struct Spellings
  {
    LengthUnit       unit;
    std::string_view others; /**< In lower case, each between spaces. */
  };
  // The micro sign as UTF-8, Greek, Latin-1, XML, and ImageJ's escape; the same for the Angstrom sign.
  constexpr Spellings Units[] = {
    { { "pm", 1e-9 }, "" },
    { { "angstrom", 1e-7 }, " \xC3\x85 \xE2\x84\xAB \xC5 &#197; \\u00c5 " },
    { { "nm", 1e-6 }, " nanometer nanometre " },
    { { "um", 1e-3 }, " micron microns micrometer micrometre \xC2\xB5m \xCE\xBCm \xB5m &#181;m &#xb5;m \\u00b5m " },
    { { "mm", 1 }, " millimeter millimetre " },
    { { "cm", 10 }, " centimeter centimetre " },
    { { "inch", 25.4 }, " in inches " },
    { { "m", 1e3 }, " meter metre " }
  };
  const std::string word = ToLower(OneLine(text));
  for (const auto & [unit, others] : Units)
  {
    if (word == unit.symbol || others.find(' ' + word + ' ') != std::string_view::npos)
    {
      return unit;
    }
  }
  return std::nullopt;
}

double
Geometry::FinestSpacing() const
{
  return cudaseg::FinestSpacing(GetShape(), spacing);
}

void
Geometry::SetStep(unsigned axis, const Vector3 & step)
{
  spacing[axis] = Length(step);
  if (spacing[axis] > 0)
  {
    axes[axis] = { step[0] / spacing[axis], step[1] / spacing[axis], step[2] / spacing[axis] };
  }
}

std::string
Geometry::SizeText() const
{
  return JoinNumbers(size, dimension, " x ");
}

Geometry
Geometry::InMillimetres() const
{
  Geometry converted = *this;
  converted.unit.reset();
  for (unsigned axis = 0; unit && axis < dimension; ++axis)
  {
    converted.spacing[axis] *= unit->millimetres;
    converted.origin[axis] *= unit->millimetres;
  }
  return converted;
}

std::string
DescribeGridDifference(const Geometry & actual, const Geometry & expected)
{
  if (actual.size != expected.size)
  {
    return "its size is " + actual.SizeText() + ", not " + expected.SizeText();
  }
  if (!actual.isPlaced || !expected.isPlaced)
  {
    return {};
  }
  // A file that names no unit may be in millimetres, or in the unit of the other.
  if (actual.unit || expected.unit)
  {
    std::string difference = DescribeGridDifference(actual.InMillimetres(), expected.InMillimetres());
    if (difference.empty() || (actual.unit && expected.unit))
    {
      return difference;
    }
  }
  const double voxels =
    LargestOffset(actual, expected, actual.dimension == 2 || expected.dimension == 2) / expected.FinestSpacing();
  return voxels > GridTolerance
           ? "its origin, spacing or direction displaces it by " + FormatRounded(voxels) + " voxels"
           : "";
}

bool
HaveSamePlacement(const Geometry & a, const Geometry & b)
{
  return LargestOffset(a, b, false) <= GridTolerance * a.FinestSpacing();
}

} // namespace cudaseg::app
