// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/gdal_scope.h"

namespace cudaseg::app
{

/** Sets all but the size, from map coordinates, an item of our own, or the resolution: the first that the file has. */
void
ReadTiffGeometry(GDALDatasetH dataset, Geometry & geometry);

void
WriteTiffGeometry(GDALDatasetH dataset, const Geometry & geometry);

} // namespace cudaseg::app
