// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/options.h"
#include "cudaseg/runtime/context.h"

#include <memory>
#include <optional>
#include <vector>

namespace cudaseg
{
/** Positions are in the image's pixels from its corner, so the first pixel's centre is (0.5, 0.5). Lengths are in
 * micrometres, or in pixels if their size is unknown. */
struct Nucleus
{
  using Point = std::array<double, 2>;

  uint64_t label;
  Point    centre;
  double   majorRadius; ///< The semi-axes of the ellipse.
  double   minorRadius;
  double   angle;  ///< The major axis's angle in radians from x towards y, from 0 to below pi.
  uint64_t pixels; ///< The number of pixels that have its label, which is at least 1.
  double   area;   ///< The area of those pixels.
  double   score;  ///< Minus its data energy: from 0, for one that was only just kept, to 1.
  double   stain;  ///< The mean over the ellipse, of the haematoxylin's optical density or of the brightness.
  bool     isCut;  ///< Whether the image's edge or absent pixels cut it off.

  /** A simple polygon, which the ellipse was refined to. It may overlap its neighbours' and leave the image. */
  std::array<Point, 32> outline;

  double dab = 0;            ///< For H-DAB, the ellipse's mean optical density of DAB (base 10) above the ground's.
  bool   isPositive = false; ///< Whether that reaches the threshold.
};

/** How much nuclei differ in size, on which tumour grading relies. Nuclei that are cut off are left out. */
struct SizeSpread
{
  uint64_t count = 0;
  double   meanArea = 0;
  double   areaDeviation = 0; ///< The population standard deviation.

  /** The 10th, 25th, 50th, 75th and 90th percentiles, by nearest rank, of the diameter of a disc with the same area. */
  std::array<double, 5> diameters{};
};

namespace nuclei
{
class Store;
}

/** The nuclei of an image, numbered from 1 in raster order of their centres. Many are kept in a scratch file. Copies
 * share them. */
class Nuclei
{
public:
  Nuclei() = default;
  Nuclei(std::shared_ptr<const nuclei::Store> store, const NucleusOptions & options);

  uint64_t
  Count() const;

  /** Otherwise lengths are in pixels. */
  bool
  HasPixelSize() const
  {
    return m_HasPixelSize;
  }

  /** Whether the stain is H-DAB. */
  bool
  HasDab() const
  {
    return m_DabThreshold.has_value();
  }

  /** The bounds on the semi-axes that the search had. */
  std::array<double, 2>
  Radii() const;

  /** A pixel's area in square micrometres, or 1 if its size is unknown. */
  double
  PixelArea() const
  {
    return m_PixelSize[0] * m_PixelSize[1];
  }

  /** Returns `count` nuclei from `firstLabel` on. Throws if any of those labels does not exist. */
  std::vector<Nucleus>
  Read(uint64_t firstLabel, uint64_t count) const;

  SizeSpread
  Spread() const;

  /** Writes the labels of a box. A pixel whose centre is inside several outlines goes to the one whose centre it is
   * nearest, as a share of the way to that outline, and then to the lower label. Absent pixels are 0: the source, which
   * must be the one that was searched, is read again where a nucleus is near any.
   * Throws, naming the count, if the label type is too small. */
  void
  Paint(Context & context, const NucleusSource & source, const Box & box, Pixels labels) const;

  /** For the engine's own use. It is null if the image had no pixels. */
  const nuclei::Store *
  GetStore() const
  {
    return m_Store.get();
  }

private:
  std::shared_ptr<const nuclei::Store> m_Store;
  std::array<double, 2>                m_PixelSize{ 1, 1 };
  bool                                 m_HasPixelSize = false;
  std::optional<double>                m_DabThreshold;
};
} // namespace cudaseg
