// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_reader.h"

namespace cudaseg::app
{

/** Reads a PNG as 8 or 16 bits, with its palette and transparency expanded. It calls libpng directly because ITK's
 * reader shifts the values of a file that declares its significant bits, and fails on some such files. */
ImageReader
OpenPng(const std::filesystem::path & path, const ReadOptions & options);

/** The EXIF block that precedes the pixels. Empty if there is none. */
std::string
ReadPngExif(const std::filesystem::path & path);

} // namespace cudaseg::app
