// SPDX-License-Identifier: Apache-2.0
#include "io/nifti/nifti.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/byte_source.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/formats.h"
#include "io/image_reader.h"
#include "io/nifti/nifti_placement.h"
#include "io/raw/raw_reader.h"

#include "nifti1_io.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace cudaseg::app
{
namespace
{

/** A header of either version, in native byte order. Sizes, the offset and the scale may not fit NIfTI-1's fields. */
struct Header
{
  nifti_1_header              fields{};
  std::array<std::int64_t, 8> dim{};
  double                      offset = 0;
  double                      slope = 0;
  double                      intercept = 0;
  std::size_t                 length = sizeof fields;
  bool                        isSwapped = false;
  std::array<int, 3>          spmOrigin{}; /**< Only Analyze has it. */
};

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

/** The fourth axis is time, and the fifth holds the components of a vector. Returns their number. */
unsigned
SetSize(Image & image, const Header & header, const std::filesystem::path & path)
{
  const auto rank = header.dim[0];
  const auto size = header.dim.begin() + 1;
  if (rank < 1 || rank > 7 || std::any_of(size, size + rank, [](auto n) { return n < 1; }))
  {
    throw DamagedFile(path, "its header gives an invalid size");
  }
  const auto length = [&](int axis) { return axis < rank ? size[axis] : 1; };
  const auto intent = header.fields.intent_code;
  const bool isMatrix = intent == NIFTI_INTENT_SYMMATRIX || intent == NIFTI_INTENT_GENMATRIX;
  if (length(3) > std::int64_t{ LongestAxis } || length(5) > 1 || length(6) > 1 ||
      (length(4) > 1 && (isMatrix || image.bands > 1)))
  {
    throw TooManyDimensions(path, JoinNumbers(size, rank, " x "));
  }
  // A 2D image of vectors has a third axis only to reach the fifth.
  image.geometry.dimension = rank < 3 || (length(4) > 1 && length(2) == 1) ? 2 : 3;
  std::copy_n(size, std::min<std::int64_t>(rank, 3), image.geometry.size.begin());
  Image whole = image;
  whole.bands = static_cast<unsigned>(std::min<std::int64_t>(length(4), std::numeric_limits<unsigned>::max()));
  RequireWithinLimits(whole, path);
  return whole.bands;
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

constexpr std::size_t Nifti2Length = 540;

/** The niftilib that ITK ships knows only NIfTI-1, so the fields that it interprets are moved there. */
Header
DecodeNifti2(std::string_view bytes, bool isBigEndian)
{
  const auto whole = [&](std::size_t at, std::size_t size) {
    return static_cast<std::int64_t>(DecodeUnsigned(bytes.substr(at, size), isBigEndian));
  };
  const auto real = [&](std::size_t at) { return DecodeDouble(bytes.substr(at, 8), isBigEndian); };
  const auto single = [&](std::size_t at) {
    return std::abs(real(at)) <= std::numeric_limits<float>::max() ? static_cast<float>(real(at)) : std::nanf("");
  };
  Header           header{ {},        {},           static_cast<double>(whole(168, 8)), real(176),
                           real(184), Nifti2Length, isBigEndian != HostIsBigEndian() };
  nifti_1_header & fields = header.fields;
  fields.sizeof_hdr = sizeof fields;
  fields.datatype = static_cast<short>(whole(12, 2));
  for (std::size_t i = 0; i < header.dim.size(); ++i)
  {
    header.dim[i] = whole(16 + 8 * i, 8);
    fields.dim[i] = static_cast<short>(std::clamp<std::int64_t>(header.dim[i], 0, LongestNiftiAxis));
    fields.pixdim[i] = single(104 + 8 * i);
  }
  fields.qform_code = static_cast<short>(whole(344, 4));
  fields.sform_code = static_cast<short>(whole(348, 4));
  std::size_t at = 352;
  for (float * field : { &fields.quatern_b,
                         &fields.quatern_c,
                         &fields.quatern_d,
                         &fields.qoffset_x,
                         &fields.qoffset_y,
                         &fields.qoffset_z })
  {
    *field = single(std::exchange(at, at + 8));
  }
  for (float * row : { fields.srow_x, fields.srow_y, fields.srow_z })
  {
    std::generate_n(row, 4, [&] { return single(std::exchange(at, at + 8)); });
  }
  fields.xyzt_units = static_cast<char>(whole(500, 4));
  fields.intent_code = static_cast<short>(whole(504, 4));
  std::memcpy(fields.magic, "n+1", sizeof fields.magic);
  return header;
}

/** SPM keeps an origin in a text field of Analyze. Its scale lies where NIfTI's does, or else follows from the range of
 * the stored values and the range that they stand for. */
void
AddSpmFields(Header & header, std::string_view bytes, bool isBigEndian)
{
  constexpr std::size_t OriginAt = 253;
  for (std::size_t axis = 0; axis < 3; ++axis)
  {
    header.spmOrigin[axis] =
      static_cast<std::int16_t>(DecodeUnsigned(bytes.substr(OriginAt + 2 * axis, 2), isBigEndian));
  }
  const nifti_1_header & fields = header.fields;
  if (!std::isnormal(header.slope) && fields.glmax != fields.glmin)
  {
    header.slope =
      (static_cast<double>(fields.cal_max) - fields.cal_min) / (static_cast<double>(fields.glmax) - fields.glmin);
    header.intercept = fields.cal_min - header.slope * fields.glmin;
  }
}

Header
ReadHeader(const std::filesystem::path & path)
{
  Header      header;
  std::string bytes(Nifti2Length, '\0');
  ByteSource  source(path, 0, EncodingOf(path) == RawLayout::Encoding::Deflated);
  source.Read(bytes.data(), header.length);
  const bool isBigEndian = bytes[0] == 0;
  const auto length = DecodeUnsigned(bytes.substr(0, 4), isBigEndian);
  if (length == Nifti2Length)
  {
    source.Read(&bytes[header.length], length - header.length);
    return DecodeNifti2(bytes, isBigEndian);
  }
  if (length != header.length)
  {
    throw DamagedFile(path, "it has no NIfTI header");
  }
  nifti_1_header & fields = header.fields;
  std::memcpy(&fields, bytes.data(), sizeof fields);
  if (header.isSwapped = isBigEndian != HostIsBigEndian(); header.isSwapped)
  {
    swap_nifti_header(&fields, NIFTI_VERSION(fields));
  }
  std::copy_n(fields.dim, header.dim.size(), header.dim.begin());
  header.offset = fields.vox_offset;
  header.slope = fields.scl_slope;
  header.intercept = fields.scl_inter;
  if (NIFTI_VERSION(fields) == 0)
  {
    AddSpmFields(header, bytes, isBigEndian);
  }
  return header;
}

} // namespace

ImageReader
OpenNifti(const std::filesystem::path & path, const ReadOptions & options, Notes & notes)
{
  const bool isPair = !HasExtension(path, ".nii") && !HasExtension(path, ".nii.gz");
  const bool isData = HasExtension(path, ".img") || HasExtension(path, ".img.gz");
  const auto headerPath = isData ? SiblingFile(path, ".hdr") : path;
  const auto dataPath = isPair && !isData ? SiblingFile(path, ".img") : path;

  const Header           header = ReadHeader(headerPath);
  const nifti_1_header & fields = header.fields;
  Image                  image;
  SetSampleType(image, fields.datatype, path);
  const unsigned    components = SetSize(image, header, path);
  const std::size_t timePoints = header.dim[0] > 3 ? static_cast<std::size_t>(header.dim[4]) : 1;
  if (!PlaceByNiftiHeader(image.geometry, fields, NiftiRule::ScannerFirst) ||
      !(header.offset >= 0 && header.offset < 1e15))
  {
    throw DamagedFile(path, "its header is invalid");
  }
  std::vector<std::filesystem::path> sideFiles{ headerPath };
  if (NIFTI_VERSION(fields) != 0)
  {
    const auto * const bytes = reinterpret_cast<const char *>(&fields);
    image.geometry.niftiHeader.assign(bytes, bytes + sizeof fields);
  }
  else if (const auto matrixFile = SiblingFile(headerPath, ".mat");
           PlaceAsSpm(image.geometry, header.spmOrigin, matrixFile))
  {
    sideFiles.push_back(matrixFile);
  }
  else
  {
    notes.push_back(Quote(path) + " is Analyze, which gives no orientation; placing it as SPM and nibabel do");
  }
  if (header.dim[0] > 3 && components == 1 && timePoints == 1)
  {
    notes.push_back(Quote(path) + " has a single time point; reading it as a 3D volume");
  }

  // In a single file the samples start after the header and its four extension bytes, even if the offset is left 0.
  const std::size_t offset = std::max(static_cast<std::size_t>(header.offset), isPair ? 0 : header.length + 4);
  const auto        encoding = EncodingOf(dataPath);
  // Each component of each time point is a volume of its own.
  RawLayout layout{ { dataPath }, 0, encoding, header.isSwapped, offset };
  layout.volumes = components * timePoints;
  std::vector<ImageReader> planes(components);
  for (std::size_t plane = 0; plane < components; ++plane)
  {
    layout.volume = plane * timePoints + TimeIndex(options.time, timePoints);
    planes[plane] = OpenRaw(image, layout, path);
  }
  ImageReader reader = Interleave(std::move(planes));
  reader.timePoints = timePoints;
  reader.files.insert(reader.files.end(), sideFiles.begin(), sideFiles.end());

  const double slope = std::isfinite(header.slope) ? header.slope : 0;
  const double intercept = std::isfinite(header.intercept) ? header.intercept : 0;
  if (slope != 0 && (slope != 1 || intercept != 0) && !image.isRgb)
  {
    reader.Transform([slope, intercept](const Image & slab) { return ApplyScale(slab, slope, intercept); });
  }
  // As in MetaImage, three bytes a voxel are colour.
  if (components == 3 && (reader.header.type == SampleType::UInt8 || fields.intent_code == NIFTI_INTENT_RGB_VECTOR))
  {
    reader.Transform([](Image slab) {
      slab.isRgb = true;
      return slab;
    });
  }
  return reader;
}

} // namespace cudaseg::app
