// SPDX-License-Identifier: Apache-2.0
#include "io/grids/misfit.h"

#include "io/gdal/crs.h"
#include "io/nifti/nifti_placement.h"

namespace cudaseg::app
{

std::string
DescribeMisfit(const Geometry & actual, const Geometry & expected)
{
#if CUDASEG_WITH_GDAL
  if (actual.geoReference && expected.geoReference)
  {
    if (auto difference = DescribeCrsDifference(actual.geoReference->crs, expected.geoReference->crs);
        !difference.empty())
    {
      return difference;
    }
  }
#endif
  // Programs differ in which of NIfTI's two transforms they take, and the further image may come from either kind.
  const std::string difference = DescribeGridDifference(actual, expected);
  return difference.empty() || DescribeGridDifference(PlacedBySform(actual), PlacedBySform(expected)).empty()
           ? ""
           : difference;
}

} // namespace cudaseg::app
