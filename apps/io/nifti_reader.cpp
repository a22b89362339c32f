// SPDX-License-Identifier: Apache-2.0
#include "io/nifti.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_bytes.h"
#include "io/formats.h"
#include "io/raw_reader.h"

#include "nifti1_io.h"

#include <cmath>
#include <cstring>

namespace cudaseg::app
{
namespace
{

/** Whatever its name says. */
bool
IsGzipped(const std::filesystem::path & path)
{
  RequireReadableFile(path);
  return ReadBytes(path, 0, 3) == "\x1F\x8B\x08";
}

void
SetSampleType(Image & image, int datatype, const std::filesystem::path & path)
{
  constexpr std::array<std::pair<int, SampleType>, 12> Types{ { { DT_INT8, SampleType::Int8 },
                                                                { DT_UINT8, SampleType::UInt8 },
                                                                { DT_INT16, SampleType::Int16 },
                                                                { DT_UINT16, SampleType::UInt16 },
                                                                { DT_INT32, SampleType::Int32 },
                                                                { DT_UINT32, SampleType::UInt32 },
                                                                { DT_INT64, SampleType::Int64 },
                                                                { DT_UINT64, SampleType::UInt64 },
                                                                { DT_FLOAT32, SampleType::Float32 },
                                                                { DT_FLOAT64, SampleType::Float64 },
                                                                { DT_RGB24, SampleType::UInt8 },
                                                                { DT_RGBA32, SampleType::UInt8 } } };
  const auto match = std::find_if(Types.begin(), Types.end(), [&](auto entry) { return entry.first == datatype; });
  if (match == Types.end())
  {
    throw InputError(Quote(path) + " holds " + nifti_datatype_string(datatype) +
                     " values; convert it to integers or real numbers");
  }
  image.type = match->second;
  image.hasAlpha = datatype == DT_RGBA32;
  image.isRgb = datatype == DT_RGB24 || image.hasAlpha;
  image.bands = image.hasAlpha ? 4 : image.isRgb ? 3 : 1;
}

void
SetSize(Geometry & geometry, const nifti_1_header & header, const std::filesystem::path & path)
{
  const int rank = header.dim[0];
  if (rank < 1 || rank > 7 || std::any_of(header.dim + 1, header.dim + 1 + rank, [](short n) { return n < 1; }))
  {
    throw DamagedFile(path, "its header gives an invalid size");
  }
  if (rank > 3 && std::any_of(header.dim + 4, header.dim + 1 + rank, [](short n) { return n > 1; }))
  {
    throw TooManyDimensions(path, JoinNumbers(header.dim + 1, rank, " x "));
  }
  geometry.dimension = std::clamp(rank, 2, 3);
  std::copy_n(header.dim + 1, std::min(rank, 3), geometry.size.begin());
}

/** NIfTI's axes are RAS and ours are LPS. */
Vector3
Column(const mat44 & matrix, unsigned column, double scale)
{
  return { -scale * matrix.m[0][column], -scale * matrix.m[1][column], scale * matrix.m[2][column] };
}

/** Of two transforms, ITK takes the sform if it is in scanner space or agrees with the qform. Labels in another format
 * line up with the input in ITK's viewers only if we do likewise. */
const mat44 &
ChooseTransform(const nifti_image & info)
{
  if (info.sform_code <= 0 || info.qform_code <= 0)
  {
    return info.sform_code > 0 ? info.sto_xyz : info.qto_xyz;
  }
  constexpr double Tolerance = 1e-3;
  bool             agree = true;
  bool             isSheared = false;
  for (unsigned c = 0; c < 4; ++c)
  {
    agree &= Length(Difference(Column(info.sto_xyz, c, 1), Column(info.qto_xyz, c, 1))) < Tolerance;
    const Vector3 a = Column(info.sto_xyz, c % 3, 1);
    const Vector3 b = Column(info.sto_xyz, (c + 1) % 3, 1);
    isSheared |= std::abs(Dot(a, b)) > Tolerance * Length(a) * Length(b);
  }
  return agree || (info.sform_code == NIFTI_XFORM_SCANNER_ANAT && !isSheared) ? info.sto_xyz : info.qto_xyz;
}

void
SetPlacement(Geometry & geometry, const nifti_image & info)
{
  const double toMillimetres = info.xyz_units == NIFTI_UNITS_METER    ? 1e3
                               : info.xyz_units == NIFTI_UNITS_MICRON ? 1e-3
                                                                      : 1;
  geometry.isPlaced = info.sform_code > 0 || info.qform_code > 0;
  const mat44 & transform = ChooseTransform(info);
  for (unsigned axis = 0; axis < geometry.dimension; ++axis)
  {
    const double declared = std::abs(info.pixdim[axis + 1]) * toMillimetres;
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
}

Image
ApplyScale(const Image & stored, double slope, double intercept)
{
  const bool fitsFloat = SizeOf(stored.type) <= 2 || stored.type == SampleType::Float32;
  Image      image = CastImage(stored, fitsFloat ? SampleType::Float32 : SampleType::Float64);
  const auto scale = [&](auto * values) {
    std::transform(values, values + image.SampleCount(), values, [=](double v) { return v * slope + intercept; });
  };
  fitsFloat ? scale(image.Data<float>()) : scale(image.Data<double>());
  return image;
}

/** Returns the header in native byte order, and whether the file has the other one. */
std::pair<nifti_1_header, bool>
ReadHeader(const std::filesystem::path & path)
{
  nifti_1_header header{};
  ByteSource(path, 0, IsGzipped(path)).Read(&header, sizeof header);
  constexpr int Nifti1Size = sizeof header;
  constexpr int Nifti2Size = 540;
  const bool    isSwapped = header.sizeof_hdr != Nifti1Size && header.sizeof_hdr != Nifti2Size;
  if (isSwapped)
  {
    swap_nifti_header(&header, NIFTI_VERSION(header));
  }
  if (header.sizeof_hdr == Nifti2Size)
  {
    throw InputError(Quote(path) + " is NIfTI-2, which is not supported; convert it to NIfTI-1 or NRRD");
  }
  if (header.sizeof_hdr != Nifti1Size)
  {
    throw DamagedFile(path, "it has no NIfTI header");
  }
  return { header, isSwapped };
}

} // namespace

ImageReader
OpenNifti(const std::filesystem::path & path, Notes & notes)
{
  const bool isPair = !HasExtension(path, ".nii") && !HasExtension(path, ".nii.gz");
  const bool isData = HasExtension(path, ".img") || HasExtension(path, ".img.gz");
  const auto headerPath = isData ? SiblingFile(path, ".hdr") : path;
  const auto dataPath = isPair && !isData ? SiblingFile(path, ".img") : path;

  const auto [header, isSwapped] = ReadHeader(headerPath);
  Image image;
  SetSize(image.geometry, header, path);
  SetSampleType(image, header.datatype, path);
  const std::unique_ptr<nifti_image, void (*)(nifti_image *)> info(nifti_convert_nhdr2nim(header, nullptr),
                                                                   nifti_image_free);
  if (!info || !(header.vox_offset >= 0 && header.vox_offset < 1e15F))
  {
    throw DamagedFile(path, "its header is invalid");
  }
  SetPlacement(image.geometry, *info);
  if (NIFTI_VERSION(header) != 0)
  {
    const auto * const bytes = reinterpret_cast<const char *>(&header);
    image.geometry.niftiHeader.assign(bytes, bytes + sizeof header);
  }
  else
  {
    notes.push_back(Quote(path) + " is Analyze, whose orientation is ambiguous; only its spacing is used");
  }
  if (header.dim[0] > 3)
  {
    notes.push_back(Quote(path) + " has a single time point; reading it as a 3D volume");
  }

  // In a single file the samples start after the header and its four extension bytes, even if the offset is left 0.
  const std::size_t offset = std::max(static_cast<std::size_t>(header.vox_offset), isPair ? 0 : sizeof header + 4);
  ImageReader       reader = OpenRaw(image, { dataPath, 0, IsGzipped(dataPath), offset, isSwapped });
  reader.files.push_back(headerPath);

  const bool isScaled = info->scl_slope != 0 && (info->scl_slope != 1 || info->scl_inter != 0) && !image.isRgb;
  if (isScaled)
  {
    reader.Transform([slope = info->scl_slope, intercept = info->scl_inter](const Image & slab) {
      return ApplyScale(slab, slope, intercept);
    });
  }
  return reader;
}

} // namespace cudaseg::app
