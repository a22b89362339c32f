// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "common/output_files.h"
#include "image/image.h"

namespace cudaseg::app
{

// niftilib interprets the header, but the samples bypass it and ITK: they pad a short file with zeros, turn NaN and
// infinity into 0, and read x.nii when asked for x.nii.gz if both exist.

/** Reads NIfTI-1 or Analyze, as one file or a pair, gzipped or not, and applies the scale slope. */
Image
ReadNifti(const std::filesystem::path & path, Notes & notes);

/** Writes .nii or .nii.gz. If the geometry came from NIfTI, both of its transforms are repeated bit for bit. */
void
WriteNifti(const Image & labels, const OutputFile & file);

/** The header stores each size in 16 bits. */
constexpr std::size_t LongestNiftiAxis = 32767;

} // namespace cudaseg::app
