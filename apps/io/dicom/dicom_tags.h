// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cudaseg::app
{

/** What a DICOM file says of one of its frames. GDCM gives them all the first one's. A list is empty if it is absent.
 */
struct DicomFrame
{
  std::vector<double> position;
  std::vector<double> orientation;
  std::vector<double> spacing; /**< Between rows, then between columns. */
  double              slope = 1;
  double              intercept = 0;
  std::vector<double> moment; /**< Frames at one position are put in order of time by comparing these lists. */
};

/** The stored values that pad an image to a rectangle, and are no part of it. */
struct DicomPadding
{
  double lowest;
  double highest;
};

/** What ITK does not tell of a DICOM image, or tells wrongly. */
struct DicomTags
{
  std::string                 series;
  DicomFrame                  whole;  /**< What holds for every frame that has no description of its own. */
  std::vector<DicomFrame>     frames; /**< None unless the file describes each. */
  bool                        framesAreTimePoints = false;
  bool                        hasSliceSpacing = false;
  unsigned                    bitsAllocated = 0;
  std::optional<DicomPadding> padding;
};

/** Refuses a file that is truncated, or whose pixels are stored in a way that cannot be read. */
DicomTags
ReadDicomTags(const std::filesystem::path & path);

/** Whether a file is a report, contour, plan or other object without an image. These often lie among the slices. */
bool
IsOtherDicomObject(const std::filesystem::path & path);

/** A localizer, or scout, is an overview on which the slices of a series were planned. */
bool
IsDicomLocalizer(const std::filesystem::path & path);

/** What the slices of one volume have in common, and the position that tells them apart. */
struct DicomSliceKey
{
  std::string         series;
  std::vector<double> orientation;
  std::vector<double> position;
};

/** Gives a key only for a file of one frame that has a series and a position, and is not a localizer. */
std::optional<DicomSliceKey>
PeekAtDicomSlice(const std::filesystem::path & path);

} // namespace cudaseg::app
