// SPDX-License-Identifier: Apache-2.0
#include "io/nifti/nifti.h"

#include "nifti1_io.h"

#include <algorithm>
#include <cstring>

namespace cudaseg::app
{
namespace
{

void
CopyPlacement(nifti_1_header & header, const std::vector<char> & sourceBytes)
{
  nifti_1_header source{};
  std::memcpy(&source, sourceBytes.data(), sizeof source);
  std::copy_n(source.pixdim, 4, header.pixdim);
  header.xyzt_units = XYZT_TO_SPACE(source.xyzt_units);
  // Both codes, the quaternion and the sform's rows lie together.
  constexpr std::size_t First = offsetof(nifti_1_header, qform_code);
  constexpr std::size_t End = offsetof(nifti_1_header, intent_name);
  std::memcpy(reinterpret_cast<char *>(&header) + First, sourceBytes.data() + First, End - First);
}

void
SetPlacement(nifti_1_header & header, const Geometry & geometry)
{
  mat44 toRas{};
  for (unsigned row = 0; row < 3; ++row)
  {
    const double sign = row < 2 ? -1 : 1;
    for (unsigned axis = 0; axis < 3; ++axis)
    {
      toRas.m[row][axis] = static_cast<float>(sign * geometry.axes[axis][row] * geometry.spacing[axis]);
    }
    toRas.m[row][3] = static_cast<float>(sign * geometry.origin[row]);
    header.pixdim[row + 1] = static_cast<float>(geometry.spacing[row]);
  }
  std::copy_n(toRas.m[0], 4, header.srow_x);
  std::copy_n(toRas.m[1], 4, header.srow_y);
  std::copy_n(toRas.m[2], 4, header.srow_z);
  // The qform cannot hold the shear of a tilted gantry. It stacks the slices square, as ITK's viewers do with DICOM.
  const Vector3 normal = Cross(geometry.axes[0], geometry.axes[1]);
  const Vector3 square = Scaled(normal, Dot(normal, geometry.axes[2]) < 0 ? -1 : 1);
  for (unsigned row = 0; row < 3; ++row)
  {
    toRas.m[row][2] = static_cast<float>(row < 2 ? -square[row] : square[row]);
  }
  nifti_mat44_to_quatern(toRas,
                         &header.quatern_b,
                         &header.quatern_c,
                         &header.quatern_d,
                         &header.qoffset_x,
                         &header.qoffset_y,
                         &header.qoffset_z,
                         nullptr,
                         nullptr,
                         nullptr,
                         &header.pixdim[0]);
  header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.xyzt_units = NIFTI_UNITS_MM;
}

} // namespace

std::string
NiftiHeader(const Image & image)
{
  const Geometry &       geometry = image.geometry;
  const std::string_view noExtensions("\0\0\0\0", 4);

  nifti_1_header header{};
  header.sizeof_hdr = sizeof header;
  std::fill_n(header.dim, 8, 1);
  std::fill_n(header.pixdim, 8, 1.0F);
  header.dim[0] = static_cast<short>(geometry.dimension);
  std::copy(geometry.size.begin(), geometry.size.end(), header.dim + 1);
  header.intent_code =
    image.type == SampleType::Float32 || image.type == SampleType::Float64 ? NIFTI_INTENT_NONE : NIFTI_INTENT_LABEL;
  std::string typeName = "NIFTI_TYPE_" + NameOf(image.type);
  std::transform(typeName.begin(), typeName.end(), typeName.begin(), [](unsigned char c) { return std::toupper(c); });
  header.datatype = static_cast<short>(nifti_datatype_from_string(typeName.c_str()));
  header.bitpix = static_cast<short>(8 * SizeOf(image.type));
  header.vox_offset = static_cast<float>(sizeof header + noExtensions.size());
  header.scl_slope = 1;
  std::memcpy(header.magic, "n+1", sizeof header.magic);
  geometry.niftiHeader.empty() ? SetPlacement(header, geometry.InMillimetres())
                               : CopyPlacement(header, geometry.niftiHeader);

  return std::string(reinterpret_cast<const char *>(&header), sizeof header).append(noExtensions);
}

} // namespace cudaseg::app
