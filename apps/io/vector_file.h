// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/gdal/vector_reader.h"
#include "io/image_reader.h"

#include "cudaseg/nuclei/annotations.h"

// Files of polygons, in the place of a mask or of an image of labels.
namespace cudaseg::app
{
/** Nothing unless the path is that of a vector file. One of a GeoPackage's layers is named as in "farm.gpkg:fields". */
std::optional<VectorName>
AsVectorName(const std::filesystem::path & path);

/** The regions of a vector file, on an image. */
Annotations
ReadAnnotations(const VectorName & name, const Geometry & image, Notes & notes);

/** The features of a vector file, drawn with their ids on an image's grid. PolygonLayer describes `idField`. */
ImageReader
OpenVectorFile(const VectorName & name, const Geometry & image, const std::string & idField, Notes & notes);
} // namespace cudaseg::app
