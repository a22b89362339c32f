// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

// niftilib interprets the header, but the samples bypass it and ITK: they pad a short file with zeros, turn NaN and
// infinity into 0, and read x.nii when asked for x.nii.gz if both exist.

/** Reads NIfTI-1, NIfTI-2 or Analyze, as one file or a pair, gzipped or not, and applies the scale slope. */
ImageReader
OpenNifti(const std::filesystem::path & path, const ReadOptions & options, Notes & notes);

/** What precedes the samples in a .nii file. If the geometry came from NIfTI, both of its transforms are repeated bit
 * for bit. */
std::string
NiftiHeader(const Image & image);

/** The header stores each size in 16 bits. */
constexpr std::size_t LongestNiftiAxis = 32767;

} // namespace cudaseg::app
