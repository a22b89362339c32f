// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

#include <filesystem>

struct nifti_1_header;

namespace cudaseg::app
{

/** Which transform counts in a file whose qform and sform differ. */
enum class NiftiRule : unsigned char
{
  ScannerFirst, /**< The sform only if it is in the scanner's space, as in ITK and its viewers. */
  SformFirst    /**< As in nibabel, FSL and SPM. */
};

/** Places a grid, which has its size already, by a NIfTI header in native byte order. Returns false if that is invalid.
 */
bool
PlaceByNiftiHeader(Geometry & geometry, const nifti_1_header & header, NiftiRule rule);

/** The grid as nibabel places it. One that is not from NIfTI, or was moved since, is returned as it is. */
Geometry
PlacedBySform(Geometry geometry);

/** Places the grid of an Analyze image, which has its spacing already, as SPM and nibabel do: by the MATLAB file
 * `matrixFile` if there is one, or else around the voxel `origin`, which counts from 1. Returns whether it used the
 * file. */
bool
PlaceAsSpm(Geometry & geometry, const std::array<int, 3> & origin, const std::filesystem::path & matrixFile);

} // namespace cudaseg::app
