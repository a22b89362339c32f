// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/rules.h"
#include "outputs/legend.h"

#include <filesystem>

namespace cudaseg::app
{

/** Slicer's time to read a header grows with the square of the number of segments. */
constexpr std::uint64_t MostSlicerSegments = 65535;
constexpr std::uint64_t ManySlicerSegments = 2000;
constexpr std::uint64_t LargestSlicerLabel = 0x7FFFFFFF;

/** Whether the name ends in .seg.nrrd or .seg.nhdr. */
bool
IsSlicerSegmentation(const std::filesystem::path & name);

/** Refuses a slab of a Slicer segmentation whose segments are in several layers. */
void
RequireOneLayer(const InputRules & rules, const Image & stored, const std::filesystem::path & path);

/** The lines of a NRRD header that make it a Slicer segmentation. */
std::string
SlicerSegmentFields(const Legend & legend, const Geometry & geometry);

/** The segments that a Slicer segmentation describes, by their labels. Empty for any other image, and for a pipe. */
GivenLabels
ReadSlicerSegments(const std::filesystem::path & path);

} // namespace cudaseg::app
