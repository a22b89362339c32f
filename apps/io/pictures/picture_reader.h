// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "io/formats.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

// What the decoders of pictures leave undone.

ImageReader
OpenJpeg(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Through GDAL if it has a driver, since that streams and keeps map coordinates. */
ImageReader
OpenJpeg2000(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Refuses an animated PNG or WebP. */
void
RequireStill(const std::filesystem::path & path);

/** Takes a picture's map coordinates from a world file or an .aux.xml beside it, if there is one. */
void
PlaceOnMap(ImageReader & reader, const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Turns a JPEG, PNG or WebP as its EXIF orientation asks. Call it last: side files describe the stored pixels. */
void
ApplyExifOrientation(ImageReader & reader, Format format, const std::filesystem::path & path, Notes & notes);

/** Whether a pixel's size is one that programs write when they know none, such as that of 72 dpi. */
bool
IsScreenResolution(const Vector3 & millimetres);

} // namespace cudaseg::app
