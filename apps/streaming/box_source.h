// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/slides/slide.h"

#include "cudaseg/segmenter/segmenter.h"

// Sources of a 2D image that can be read in any boxes, as the search for nuclei does.
namespace cudaseg::app
{
/** Wraps a source that can only be read from top to bottom. At its first read it is decoded once: into memory or, if
 * the segmenter streams, into scratch, `rows()` rows at a time. */
ImageSource
InBoxes(const ImageSource & slabs, const Segmenter & segmenter, std::function<std::size_t()> rows);

/** A slide, read where it lies. `like` gives its name and its place, and the time of reading goes to `seconds`. */
ImageSource
SlideInBoxes(const Slide & slide, ImageSource like, bool skipsGlass, double & seconds);
} // namespace cudaseg::app
