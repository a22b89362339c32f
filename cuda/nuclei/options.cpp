// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/options.h"

#include "nuclei/survey/scale.h"
#include "runtime/message.h"

namespace cudaseg
{
std::ostream &
operator<<(std::ostream & stream, Stain stain)
{
  return stream << (stain == Stain::HE ? "he" : (stain == Stain::HDab ? "hdab" : "fluorescence"));
}

std::ostream &
operator<<(std::ostream & stream, NucleusEnergy energy)
{
  return stream << (energy == NucleusEnergy::Combined ? "combined" : "border");
}

void
CheckNuclei(const NucleusOptions & options, const NucleusSource & source)
{
  constexpr int64_t  LongestSide = 1 << 20;
  constexpr int64_t  MostBands = 64;
  const bool         isColour = options.stain != Stain::Fluorescence;
  const char * const name = options.stain == Stain::HDab ? "H-DAB" : "H&E";
  const int64_t      bands = source.bands - (source.hasAlpha ? 1 : 0);
  Require(std::min(source.width, source.height) >= 0 && std::max(source.width, source.height) <= LongestSide,
          "an image of ",
          source.width,
          " x ",
          source.height,
          " pixels is too large; a side may have ",
          LongestSide);
  Require(!isColour || bands == 3,
          name,
          " needs red, green and blue, but the image has ",
          bands,
          bands == 1 ? " band" : " bands",
          "; for bright nuclei on a dark ground, choose the stain fluorescence");
  Require(bands >= 1 && bands <= MostBands, "the image has ", bands, " bands; give from 1 to ", MostBands);
  Require(source.largestRead >= 1, "the largest read must be at least one pixel");
  Require(options.sensitivity >= 0 && options.sensitivity <= 1,
          "the sensitivity is ",
          options.sensitivity,
          "; it must be from 0 to 1");
  Require(options.dabThreshold >= 0 && std::isfinite(options.dabThreshold),
          "the threshold for DAB is ",
          options.dabThreshold,
          "; it must be finite and not negative");

  const double least = options.minimumRadius;
  const double greatest = options.maximumRadius;
  const auto [width, height] = options.pixelSize;
  Require(least >= 0 && greatest >= 0 && std::isfinite(least + greatest),
          "the radii are ",
          least,
          " and ",
          greatest,
          "; they must be finite and not negative");
  Require(least == 0 || greatest == 0 || (greatest >= 1.25 * least && greatest <= nuclei::LargestRadius * least),
          "the radii are ",
          least,
          " and ",
          greatest,
          "; the greatest must be from 1.25 to ",
          nuclei::LargestRadius,
          " times the least");
  Require(!isColour || least > 0 || greatest <= nuclei::LargestRadius * nuclei::TissuePixel,
          "a greatest radius above ",
          nuclei::LargestRadius * nuclei::TissuePixel,
          " micrometres makes the search coarser, and loses ordinary nuclei; to seek only large ones, give the least "
          "radius too");
  if (width == 0 && height == 0)
  {
    Require(!isColour && least + greatest == 0,
            isColour ? name : "radii",
            isColour ? " needs" : " need",
            " the pixel size, which is unknown; give it in micrometres");
    return;
  }
  Require(IsPlausiblePixel(options.pixelSize),
          "a pixel of ",
          width,
          " x ",
          height,
          " micrometres is implausible for nuclei; give a size from ",
          FinestPlausiblePixel,
          " to ",
          CoarsestPlausiblePixel);
  Require(std::max(width, height) <= 2 * std::min(width, height),
          "a pixel of ",
          width,
          " x ",
          height,
          " micrometres is too far from square; resample the image");
  const double pixel = nuclei::WorkingPixel(options);
  Require(pixel / std::max(width, height) >= nuclei::LeastRatio &&
            pixel / std::min(width, height) <= nuclei::GreatestRatio,
          "radii of ",
          least,
          " to ",
          greatest,
          " micrometres do not suit a pixel of ",
          width,
          "; check the unit of each");
}
} // namespace cudaseg
