// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/tiff/tiff_stack.h"

namespace cudaseg::app
{

/** The largest image of an OME-TIFF, whose planes and metadata may lie in other files. Nothing for any other TIFF. */
std::optional<TiffStack>
FindOmeStack(const TiffDirectories & directories, const ReadOptions & options, Notes & notes);

/** The OME-XML of an image with a page for each slice. Refuses a type that OME lacks. */
std::string
DescribeAsOme(const Image & header);

} // namespace cudaseg::app
