// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/box.h"
#include "cudaseg/runtime/pixels.h"

#include <array>
#include <functional>
#include <optional>
#include <iosfwd>
#include <string>

namespace cudaseg
{
enum class Stain
{
  /** Haematoxylin and eosin in bright field: red, green and blue, with dark nuclei. */
  HE,
  /** Bright nuclei on a dark ground. Several bands are averaged. */
  Fluorescence,
  /** Haematoxylin and DAB in bright field, as for Ki-67: blue nuclei, of which the positive ones are brown. */
  HDab
};

/** How an ellipse is rated against the image. */
enum class NucleusEnergy
{
  /** Combines the votes that a built-in network gives for the pixels inside it. */
  Combined,
  /** Rates the Bhattacharyya distance between the two sides of its border, as in the paper. */
  Border
};

std::ostream &
operator<<(std::ostream & stream, Stain stain);
std::ostream &
operator<<(std::ostream & stream, NucleusEnergy energy);

/** Lengths are in micrometres. */
struct NucleusOptions
{
  Stain         stain = Stain::HE;
  NucleusEnergy energy = NucleusEnergy::Combined;

  /** A pixel's width and height. 0 means unknown, which is allowed only for fluorescence with no radii given. */
  std::array<double, 2> pixelSize = { 0, 0 };

  /** Bounds on an ellipse's semi-axes. 0 takes the default: 0.8 and 10 for stained tissue, and a wide range
   * for fluorescence. */
  double minimumRadius = 0;
  double maximumRadius = 0;

  double   sensitivity = 0.5; ///< From 0 to 1. Higher values find fainter nuclei, and also more false ones.
  uint64_t seed = 0;

  double dabThreshold = 0.2; ///< For H-DAB, the optical density of DAB from which a nucleus is positive.
};

/** The range of pixel sizes in a file that are trusted. Any other is more likely a default, such as 72 dots an inch. */
inline constexpr double FinestPlausiblePixel = 0.02;
inline constexpr double CoarsestPlausiblePixel = 4;

inline bool
IsPlausiblePixel(const std::array<double, 2> & size)
{
  return std::all_of(size.begin(), size.end(), [](double side) {
    return side >= FinestPlausiblePixel && side <= CoarsestPlausiblePixel;
  });
}

/** Dense arrays over one box, in a context's memory. All but the pixels may be null. */
struct NucleusPixels
{
  ConstPixels     pixels; ///< A pixel's bands are next to each other.
  const uint8_t * mask = nullptr;
  const float *   probability = nullptr; ///< From 0 to 1. It stands in for the stain when ellipses are rated.
};

/** An image that is read in boxes, in any order. A pixel is absent where the mask or alpha is 0, or a value is not
 * finite. */
struct NucleusSource
{
  int64_t width = 0;
  int64_t height = 0;
  int64_t bands = 1;
  bool    hasAlpha = false; ///< Whether the last of the bands is alpha.
  bool    hasProbability = false;

  /** Reads a box. What it returns must stay valid until the next call. */
  std::function<NucleusPixels(const Box &)> read = {};

  /** Optional. True if a box is known to hold no tissue, so that it need not be read. */
  std::function<bool(const Box &)> isEmpty = {};

  /** The most pixels that `read` is asked for at once, unless one row of a tile takes more. */
  int64_t largestRead = int64_t{ 6 } << 20;

  /** False promises that no pixel is absent, so that cells are painted without reading the image. */
  bool mayLackPixels = true;

  /** Optional. The whole image, if it stays in the context's memory whatever is read. The search then takes its tiles
   * from here, which saves a copy and a wait for each. */
  std::optional<NucleusPixels> whole = std::nullopt;

  /** A mask that only chooses among the nuclei, by their centres, and hides nothing from the search. */
  struct Region
  {
    std::function<NucleusPixels(const Box &)> readUnmasked;
    std::function<bool(const Box &)>          covers; ///< Whether all of a box's pixels are in the region.
  };
  std::optional<Region> region = std::nullopt;

  /** What the search reads. */
  NucleusSource
  Unmasked() const
  {
    NucleusSource searched = *this;
    searched.read = region ? region->readUnmasked : read;
    return searched;
  }

  Box
  Whole() const
  {
    return { 0, 0, width, height };
  }
};

/** Throws the error that FindNuclei would throw for these arguments, if any. It reads no pixels. */
void
CheckNuclei(const NucleusOptions & options, const NucleusSource & source);
} // namespace cudaseg
