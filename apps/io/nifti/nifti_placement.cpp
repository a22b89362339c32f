// SPDX-License-Identifier: Apache-2.0
#include "io/nifti/nifti_placement.h"

#include "nifti1_io.h"

#include <cmath>
#include <cstring>
#include <memory>

namespace cudaseg::app
{
namespace
{

/** NIfTI's axes are RAS and ours are LPS. */
Vector3
Column(const mat44 & matrix, unsigned column, double scale)
{
  return { -scale * matrix.m[0][column], -scale * matrix.m[1][column], scale * matrix.m[2][column] };
}

const mat44 &
ChooseTransform(const nifti_image & info, NiftiRule rule)
{
  if (info.sform_code <= 0 || info.qform_code <= 0 || rule == NiftiRule::SformFirst)
  {
    return info.sform_code > 0 ? info.sto_xyz : info.qto_xyz;
  }
  constexpr double Tolerance = 1e-3;
  bool             agree = true;
  for (unsigned c = 0; c < 4; ++c)
  {
    agree &= Length(Difference(Column(info.sto_xyz, c, 1), Column(info.qto_xyz, c, 1))) < Tolerance;
  }
  // Only the sform can hold the shear of a tilted gantry.
  return agree || info.sform_code == NIFTI_XFORM_SCANNER_ANAT ? info.sto_xyz : info.qto_xyz;
}

} // namespace

bool
PlaceByNiftiHeader(Geometry & geometry, const nifti_1_header & header, NiftiRule rule)
{
  const std::unique_ptr<nifti_image, void (*)(nifti_image *)> info(nifti_convert_nhdr2nim(header, nullptr),
                                                                   nifti_image_free);
  if (!info)
  {
    return false;
  }
  const double toMillimetres = info->xyz_units == NIFTI_UNITS_METER    ? 1e3
                               : info->xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                                       : 1;
  geometry.isPlaced = info->sform_code > 0 || info->qform_code > 0;
  const mat44 & transform = ChooseTransform(*info, rule);
  for (unsigned axis = 0; axis < geometry.dimension; ++axis)
  {
    const double declared = std::abs(info->pixdim[axis + 1]) * toMillimetres;
    if (geometry.isPlaced)
    {
      geometry.SetStep(axis, Column(transform, axis, toMillimetres));
      geometry.origin = Column(transform, 3, toMillimetres);
    }
    // The length of a rotated column carries rounding that the declared spacing does not.
    if (!geometry.isPlaced || std::abs(geometry.spacing[axis] - declared) < 1e-4 * declared)
    {
      geometry.spacing[axis] = declared;
    }
  }
  // niftilib puts 1 in the place of a spacing that is left 0.
  geometry.hasSliceSpacing = geometry.size[2] == 1 || header.pixdim[3] != 0 || &transform == &info->sto_xyz;
  return true;
}

Geometry
PlacedBySform(Geometry geometry)
{
  if (nifti_1_header header{}; geometry.niftiHeader.size() == sizeof header)
  {
    std::memcpy(&header, geometry.niftiHeader.data(), sizeof header);
    Geometry asRead = geometry;
    PlaceByNiftiHeader(asRead, header, NiftiRule::ScannerFirst);
    if (DescribeGridDifference(asRead, geometry).empty())
    {
      PlaceByNiftiHeader(geometry, header, NiftiRule::SformFirst);
    }
  }
  return geometry;
}

} // namespace cudaseg::app
