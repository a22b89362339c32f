// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"
#include "io/dicom/dicom_tags.h"

namespace cudaseg::app
{

/** A file of a series, or a frame of a file. */
struct DicomSlice
{
  Geometry            geometry;
  std::vector<double> moment; /**< As in DicomFrame. */
};

struct DicomStack
{
  Geometry                 geometry;
  std::vector<std::size_t> order; /**< The slices that make up the volume, from its first to its last. */
  std::size_t              timePoints = 1;
};

/** Sorts slices along their normal. The third axis runs from the first to the last, so a tilted gantry gives a sheared
 * grid. Slices at one position are time points, of which `time` picks one. Refuses slices that lie on no regular grid.
 * `source` names them in messages. */
DicomStack
StackDicomSlices(const std::vector<DicomSlice> & slices,
                 std::optional<unsigned>         time,
                 const std::filesystem::path &   source);

} // namespace cudaseg::app
