// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/tiff/tiff_stack.h"

#include <cpl_minixml.h>

#include <map>

namespace cudaseg::app
{

/** What the program that wrote a file says about its pages. */
struct TiffContents
{
  TiffAxes                       axes;
  std::vector<std::string>       bandNames{};
  std::optional<TiffCalibration> calibration{};
};

/** Knows the files of ImageJ, tifffile, MetaMorph (STK), Zeiss (LSM) and Akoya (QPTIFF). The pages of any other file
 * are slices. */
TiffContents
DescribeTiffContents(const TiffDirectories & pages);

/** The value of each key in a description by ImageJ. Empty for any other description. */
std::map<std::string, std::string>
ParseImageJDescription(const std::string & description);

/** The XML that a TIFF's description may hold, without the prefixes of its namespaces. Null if it is not XML. */
CPLXMLTreeCloser
ParseDescription(const std::string & text);

} // namespace cudaseg::app
