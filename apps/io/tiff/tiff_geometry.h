// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/gdal/gdal_scope.h"
#include "io/tiff/tiff_stack.h"

namespace cudaseg::app
{

/** Sets all but the size, from the first that the file has of these: map coordinates, an item of our own, the
 * `calibration` of the program that wrote it, and the resolution. */
void
ReadTiffGeometry(GDALDatasetH dataset, Geometry & geometry, const std::optional<TiffCalibration> & calibration = {});

/** Creates a deflated TIFF with the geometry of `header`, and with OME metadata if the file's name asks for it.
 * `layout` holds more of GDAL's creation options. The result is null if GDAL fails. */
Dataset
CreateTiffPage(const Image & header, const OutputFile & file, std::initializer_list<std::string> layout);

} // namespace cudaseg::app
