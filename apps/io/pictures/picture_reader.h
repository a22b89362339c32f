// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/formats.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

/** Reads a BMP. ITK refuses the headers of most programs, and neither it nor GDAL obeys the masks of 32-bit pixels. */
ImageReader
OpenBmp(const std::filesystem::path & path, const ReadOptions & options);

/** Reads a PNG as 8 or 16 bits, with its palette and transparency expanded. It calls libpng directly because ITK's
 * reader shifts the values of a file that declares its significant bits, and fails on some such files. */
ImageReader
OpenPng(const std::filesystem::path & path, const ReadOptions & options);

/** The EXIF block that precedes the pixels. Empty if there is none. */
std::string
ReadPngExif(const std::filesystem::path & path);

/** Reads a JPEG. ITK reads its header, and libjpeg its pixels. */
ImageReader
OpenJpeg(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Reads JPEG 2000, through GDAL if that has a driver, because GDAL streams and keeps map coordinates. */
ImageReader
OpenJpeg2000(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

// These functions do what the decoders of pictures leave undone.

/** Refuses an animated PNG or WebP. */
void
RequireStill(const std::filesystem::path & path);

/** Takes a picture's map coordinates from a world file or an .aux.xml beside it, if there is one. */
void
PlaceOnMap(ImageReader & reader, const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** Whether GDAL may keep something of a picture outside its pixels. Loading GDAL takes longer than reading most
 * pictures, so it is asked only about these. */
bool
MayHaveGdalSideData(const std::filesystem::path & path);

/** Turns a JPEG, PNG or WebP as its EXIF orientation asks. Call it last: side files describe the stored pixels. */
void
ApplyExifOrientation(ImageReader & reader, Format format, const std::filesystem::path & path, Notes & notes);

/** Whether a pixel's size is one that programs write when they know none, such as that of 72 dpi. */
bool
IsScreenResolution(const Vector3 & millimetres);

/** Turns and mirrors each slice as viewers do for an orientation of EXIF or TIFF, which runs from 1 to 8. An image with
 * map coordinates stays as it is, because those refer to its stored pixels. */
void
TurnUpright(ImageReader & reader, unsigned orientation, const std::filesystem::path & path, Notes & notes);

} // namespace cudaseg::app
