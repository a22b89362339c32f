// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/raw/nrrd_axes.h"

namespace cudaseg::app
{

// MetaImage and NRRD headers are often typed by hand, and ITK passes over a line that it does not know.

/** The spelling that ITK needs for a MetaImage key, which is given as in HeaderFields. Empty for any other key. */
std::string_view
MetaImageSpelling(const std::string & key);

/** Refuses a MetaImage header that has too few numbers in a line, or a misspelt key in the place of one that it lacks.
 */
void
RequireNoMetaImageSlip(const HeaderFields & fields, const std::filesystem::path & path);

/** Refuses a NRRD header that gives its placement with ":=", which marks the user's own fields. */
void
RequireNoNrrdSlip(const HeaderFields &          fields,
                  const std::set<std::string> & ownKeys,
                  const std::filesystem::path & path);

} // namespace cudaseg::app
