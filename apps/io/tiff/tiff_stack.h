// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/tiff/tiff_directories.h"

namespace cudaseg::app
{

// A TIFF file is only a list of pages. Each program has its own way to say which slice, channel and time point a page
// holds. A plane is one slice of one channel at one time point.

struct TiffPlane
{
  std::shared_ptr<const TiffDirectory> page;
  std::size_t                          index = 0; /**< Its place in a volumetric page, or in a raw stack. */
};

/** The size of a voxel, from a program's own metadata. */
struct TiffCalibration
{
  Vector3                   spacing{}; /**< 0 where it is not given. */
  std::optional<LengthUnit> unit;
};

/** The planes of one image at one time point. */
struct TiffStack
{
  std::vector<std::vector<TiffPlane>> channels; /**< For each channel, the plane of each slice. */

  /** The planes have no blocks of their own, and follow each other from the `rawOffset` of their page on. */
  bool isRaw = false;

  std::size_t                        timePoints = 1;
  std::vector<std::string>           bandNames;
  std::optional<TiffCalibration>     calibration;
  std::vector<std::filesystem::path> files; /**< The other files that the image lies in. */
};

/** How a file counts its planes. The lengths are a file's, so they may be anything from 1 on. */
struct TiffAxes
{
  double      channels = 1;
  double      slices = 1;
  double      times = 1;
  std::string order = "CZT"; /**< The axis that varies fastest comes first. */

  double
  PlaneCount() const
  {
    return channels * slices * times;
  }

  /** The number of planes from one step along 'C', 'Z' or 'T' to the next. */
  double
  Stride(char axis) const;

  /** The time point to read, from 0. Nothing if the time points are to be read as slices: Bio-Formats calls the pages
   * of a plain stack time points, so the user may overrule that by giving a slice spacing. */
  std::optional<double>
  ChooseTime(const ReadOptions & options) const;
};

/** A file's count of something, or 1 if the text is no such count. */
double
ParseCount(std::string_view text);

/** Picks the planes of the wanted time point. `plane` gives the one with a number, or throws. */
TiffStack
ArrangePlanes(const TiffAxes & axes, const ReadOptions & options, const std::function<TiffPlane(std::size_t)> & plane);

/** Finds the image in a file of any program. Refuses one that is incomplete, or is more than a volume with channels and
 * time points. */
TiffStack
FindTiffStack(const TiffDirectories & directories, const ReadOptions & options, Notes & notes);

/** Decodes the planes of a stack with libtiff, in a time that is proportional to their number. `header` has the type
 * that GDAL gives a page, and the bands of all the channels. `alpha` is the sample of a page that becomes its last
 * band.
 */
ImageReader
DecodeTiffStack(const Image & header, std::vector<std::vector<TiffPlane>> channels, std::optional<unsigned> alpha);

} // namespace cudaseg::app
