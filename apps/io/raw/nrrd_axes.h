// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/geometry.h"

#include <filesystem>
#include <map>
#include <set>

namespace cudaseg::app
{

// ITK reads only those NRRD headers whose axes are the axes of their space, and perhaps one of bands. These functions
// bring others into that form.

/** The values of a text header. Keys are in lower case and have no spaces. */
using HeaderFields = std::map<std::string, std::string>;

struct NrrdTimeAxis
{
  std::size_t length = 1;
  bool isFirst = false; /**< The time points of a voxel lie together. Otherwise the volumes follow one another. */
};

/** Removes the axis of time from the fields, if there is one. `ownKeys` are those of the user's own fields, by which
 * Slicer marks a sequence. */
NrrdTimeAxis
RemoveNrrdTimeAxis(HeaderFields & fields, const std::set<std::string> & ownKeys, const std::filesystem::path & path);

/** Makes a plane that lies in 3D space into a volume of one slice. */
void
AddNrrdSliceAxis(HeaderFields & fields);

/** Sets the unit of a grid to that of its first axis, converts the others to it, and finds whether the header gives a
 * distance between slices. */
void
ApplyNrrdUnits(const HeaderFields & fields, Geometry & geometry);

} // namespace cudaseg::app
