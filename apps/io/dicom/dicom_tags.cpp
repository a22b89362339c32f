// SPDX-License-Identifier: Apache-2.0
#include "io/dicom/dicom_tags.h"

#include "common/error.h"
#include "common/text.h"
#include "image/geometry.h"
#include "io/bytes/file_bytes.h"

#include "gdcmImageHelper.h"
#include "gdcmMediaStorage.h"
#include "gdcmReader.h"
#include "gdcmSequenceOfItems.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{
using namespace std::string_view_literals;

/** Each tag has its group in the upper 16 bits, and its element in the lower 16. */
enum Tag : std::uint32_t
{
  TransferSyntaxUid = 0x0002'0010,
  ImageType = 0x0008'0008,
  InstanceUid = 0x0008'0018,
  AcquisitionDate = 0x0008'0022,
  AcquisitionTime = 0x0008'0032,
  SpacingBetweenSlices = 0x0018'0088,
  TriggerTime = 0x0018'1060,
  SliceLocationVector = 0x0018'2005,
  SeriesUid = 0x0020'000E,
  InstanceNumber = 0x0020'0013,
  ImagePosition = 0x0020'0032,
  ImageOrientation = 0x0020'0037,
  TemporalPositionIdentifier = 0x0020'0100,
  FrameContentSequence = 0x0020'9111,
  PlanePositionSequence = 0x0020'9113,
  PlaneOrientationSequence = 0x0020'9116,
  TemporalPositionIndex = 0x0020'9128,
  ConcatenationUid = 0x0020'9161,
  SamplesPerPixel = 0x0028'0002,
  PhotometricInterpretation = 0x0028'0004,
  NumberOfFrames = 0x0028'0008,
  FrameIncrementPointer = 0x0028'0009,
  Rows = 0x0028'0010,
  Columns = 0x0028'0011,
  PixelSpacing = 0x0028'0030,
  BitsAllocated = 0x0028'0100,
  BitsStored = 0x0028'0101,
  PixelRepresentation = 0x0028'0103,
  PixelPaddingValue = 0x0028'0120,
  PixelPaddingRangeLimit = 0x0028'0121,
  RescaleIntercept = 0x0028'1052,
  RescaleSlope = 0x0028'1053,
  PixelMeasuresSequence = 0x0028'9110,
  PixelValueTransformationSequence = 0x0028'9145,
  GridFrameOffsetVector = 0x3004'000C,
  TotalPixelMatrixColumns = 0x0048'0006,
  TotalPixelMatrixRows = 0x0048'0007,
  SharedFunctionalGroups = 0x5200'9229,
  PerFrameFunctionalGroups = 0x5200'9230,
  FloatPixelData = 0x7FE0'0008,
  DoubleFloatPixelData = 0x7FE0'0009,
  PixelData = 0x7FE0'0010
};

bool
Has(const gdcm::DataSet & data, Tag tag)
{
  return data.FindDataElement(gdcm::Tag(tag));
}

std::string
BytesOf(const gdcm::DataSet & data, Tag tag)
{
  const gdcm::ByteValue * const value = Has(data, tag) ? data.GetDataElement(gdcm::Tag(tag)).GetByteValue() : nullptr;
  return value != nullptr && value->GetLength() > 0 ? std::string(value->GetPointer(), value->GetLength()) : "";
}

/** A binary number, or 0 if it is absent. */
double
UnsignedOf(const gdcm::DataSet & data, Tag tag, std::size_t length = 2)
{
  return static_cast<double>(DecodeUnsigned(BytesOf(data, tag).substr(0, length), HostIsBigEndian()));
}

/** Reads numbers that are written as text. The list is empty unless there are exactly `count` of them. */
std::vector<double>
NumbersOf(const gdcm::DataSet & data, Tag tag, std::size_t count)
{
  std::vector<double> numbers;
  std::istringstream  words(BytesOf(data, tag));
  for (std::string word; std::getline(words, word, '\\');)
  {
    const auto number = ParseNumber<double>(OneLine(word));
    if (!number || !std::isfinite(*number))
    {
      return {};
    }
    numbers.push_back(*number);
  }
  return numbers.size() == count ? numbers : std::vector<double>();
}

double
NumberOf(const gdcm::DataSet & data, Tag tag, double otherwise)
{
  const std::vector<double> numbers = NumbersOf(data, tag, 1);
  return numbers.empty() ? otherwise : numbers[0];
}

std::vector<gdcm::DataSet>
ItemsOf(const gdcm::DataSet & data, Tag tag)
{
  std::vector<gdcm::DataSet> items;
  if (Has(data, tag))
  {
    const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = data.GetDataElement(gdcm::Tag(tag)).GetValueAsSQ();
    for (std::size_t i = 1; sequence != nullptr && i <= sequence->GetNumberOfItems(); ++i)
    {
      items.push_back(sequence->GetItem(i).GetNestedDataSet());
    }
  }
  return items;
}

/** What the pixels take when they are not compressed. */
double
NativeBytes(const gdcm::DataSet & data)
{
  const bool   isSubsampled = BytesOf(data, PhotometricInterpretation).find("422") != std::string::npos;
  const double samples = isSubsampled ? 2 : std::max(UnsignedOf(data, SamplesPerPixel), 1.0);
  const double frames = std::max(NumberOf(data, NumberOfFrames, 1), 1.0);
  return UnsignedOf(data, Rows) * UnsignedOf(data, Columns) * samples * frames * UnsignedOf(data, BitsAllocated) / 8;
}

/** Names what is valid DICOM but cannot be read, so that it is not called corrupt. */
void
RequireKnownEncoding(const gdcm::File & file, const fs::path & path)
{
  const std::string syntax = OneLine(BytesOf(file.GetHeader(), TransferSyntaxUid));
  const bool        isVideo = StartsWith(syntax, "1.2.840.10008.1.2.4.10");
  if (isVideo || (StartsWith(syntax, "1.2.840.10008.1.2.") &&
                  gdcm::TransferSyntax::GetTSType(syntax.c_str()) == gdcm::TransferSyntax::TS_END))
  {
    throw InputError(Quote(path) + " is encoded in the DICOM transfer syntax " + syntax +
                     ", which GDCM does not decode; export it without compression");
  }
  const gdcm::DataSet & data = file.GetDataSet();
  if (Has(data, FloatPixelData) || Has(data, DoubleFloatPixelData))
  {
    throw InputError(Quote(path) + " holds DICOM's Float Pixel Data, which GDCM does not read; convert it to NIfTI");
  }
}

/** Refuses a file whose frames are neither the slices of a whole volume nor time points. */
void
RequireWholeSlices(const gdcm::DataSet & data, const fs::path & path)
{
  if (UnsignedOf(data, TotalPixelMatrixColumns, 4) > UnsignedOf(data, Columns) ||
      UnsignedOf(data, TotalPixelMatrixRows, 4) > UnsignedOf(data, Rows))
  {
    throw InputError(Quote(path) + " holds the tiles of a DICOM slide; convert it to a tiled TIFF");
  }
  if (!BytesOf(data, ConcatenationUid).empty())
  {
    throw InputError(Quote(path) + " is one part of a DICOM concatenation, which has its frames in several files; " +
                     "convert them to NIfTI");
  }
  // Nuclear medicine tells frames apart by elements of group 0054, of which only the Slice Vector counts slices.
  const std::string increment = BytesOf(data, FrameIncrementPointer);
  if (StartsWith(increment, "\x54\0"sv) && increment != "\x54\0\x80\0"sv && NumberOf(data, NumberOfFrames, 1) > 1)
  {
    throw InputError("the frames of " + Quote(path) + " are views, energy windows or phases of a nuclear medicine " +
                     "study, and not one volume; export the frame or the reconstructed volume that you want");
  }
  if (BytesOf(data, ImageType).find("MOSAIC") != std::string::npos)
  {
    throw InputError(Quote(path) + " is a Siemens mosaic, which has the slices of a volume side by side; convert it " +
                     "to NIfTI, for example with dcm2niix");
  }
}

/** GDCM pads incomplete pixel data with zeros, and says so only in its debug builds. `reader` has stopped just after
 * the length of that element. */
void
RequireWholePixelData(const gdcm::Reader & reader, const fs::path & path)
{
  const gdcm::TransferSyntax syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  if (syntax == gdcm::TransferSyntax::DeflatedExplicitVRLittleEndian)
  {
    return; // Positions in the file say nothing about the inflated stream.
  }
  const std::uint64_t start = reader.GetStreamCurrentPosition();
  const std::uint64_t size = fs::file_size(path);
  if (start < 4 || start >= size)
  {
    throw DamagedFile(path, "it is truncated or holds no image");
  }
  const auto length =
    DecodeUnsigned(ReadBytes(path, start - 4, 4), syntax == gdcm::TransferSyntax::ExplicitVRBigEndian);
  constexpr std::uint64_t Encapsulated = 0xFFFFFFFF;
  constexpr auto          EndOfFragments = "\xFE\xFF\xDD\xE0\0\0\0\0"sv;
  if (length == Encapsulated
        ? ReadBytes(path, start, size - start).rfind(EndOfFragments) == std::string::npos
        : length > size - start || static_cast<double>(length) < NativeBytes(reader.GetFile().GetDataSet()))
  {
    throw TruncatedFile(path);
  }
}

/** The range of values that mark padding. It is unset if the file gives none that a pixel could have. */
std::optional<DicomPadding>
PaddingOf(const gdcm::DataSet & data)
{
  if (BytesOf(data, PixelPaddingValue).empty())
  {
    return std::nullopt;
  }
  // The values have a sign if the pixels do, whichever type the file declares for them.
  const bool isSigned = UnsignedOf(data, PixelRepresentation) != 0;
  const auto valueOf = [&](Tag tag) {
    const double bits = UnsignedOf(data, tag);
    return isSigned && bits >= 0x8000 ? bits - 0x10000 : bits;
  };
  const double       value = valueOf(PixelPaddingValue);
  const double       limit = BytesOf(data, PixelPaddingRangeLimit).empty() ? value : valueOf(PixelPaddingRangeLimit);
  const double       levels = std::exp2(UnsignedOf(data, BitsStored));
  const double       least = isSigned ? -levels / 2 : 0;
  const DicomPadding padding{ std::max(std::min(value, limit), least),
                              std::min(std::max(value, limit), least + levels - 1) };
  return padding.lowest <= padding.highest ? std::optional(padding) : std::nullopt;
}

DicomFrame
DescribeWhole(const gdcm::File & file)
{
  // GDCM knows where each kind of image keeps its scale. ITK has it apply one in any kind, and so do we.
  gdcm::ImageHelper::SetForceRescaleInterceptSlope(true);
  const std::vector<double> scale = gdcm::ImageHelper::GetRescaleInterceptSlopeValue(file);
  const gdcm::DataSet &     data = file.GetDataSet();
  DicomFrame                whole{ NumbersOf(data, ImagePosition, 3),
                                   NumbersOf(data, ImageOrientation, 6),
                                   NumbersOf(data, PixelSpacing, 2),
                                   scale.at(1),
                                   scale.at(0),
                                   {} };
  for (const Tag tag : { TemporalPositionIdentifier, AcquisitionDate, AcquisitionTime, TriggerTime, InstanceNumber })
  {
    whole.moment.push_back(NumberOf(data, tag, 0));
  }
  return whole;
}

std::vector<DicomFrame>
DescribeFrames(const gdcm::DataSet & data, const DicomFrame & whole)
{
  std::vector<DicomFrame> frames;
  const auto              shared = ItemsOf(data, SharedFunctionalGroups);
  for (const gdcm::DataSet & own : ItemsOf(data, PerFrameFunctionalGroups))
  {
    const auto group = [&](Tag sequence) {
      auto items = ItemsOf(own, sequence);
      items = items.empty() && !shared.empty() ? ItemsOf(shared[0], sequence) : items;
      return items.empty() ? data : items[0];
    };
    const gdcm::DataSet scale = group(PixelValueTransformationSequence);
    frames.push_back(
      { NumbersOf(group(PlanePositionSequence), ImagePosition, 3),
        NumbersOf(group(PlaneOrientationSequence), ImageOrientation, 6),
        NumbersOf(group(PixelMeasuresSequence), PixelSpacing, 2),
        NumberOf(scale, RescaleSlope, whole.slope),
        NumberOf(scale, RescaleIntercept, whole.intercept),
        { UnsignedOf(group(FrameContentSequence), TemporalPositionIndex, 4), static_cast<double>(frames.size()) } });
  }
  return frames;
}

/** A dose grid or a secondary capture places its frames by one list of distances along their normal. */
std::vector<DicomFrame>
PlaceFramesByList(const gdcm::DataSet & data, const DicomFrame & whole)
{
  const bool              isDose = Has(data, GridFrameOffsetVector);
  const auto              count = static_cast<std::size_t>(std::clamp(NumberOf(data, NumberOfFrames, 1), 1.0, 1e9));
  const auto              distances = NumbersOf(data, isDose ? GridFrameOffsetVector : SliceLocationVector, count);
  const auto &            o = whole.orientation;
  const Vector3           normal = o.empty() ? Vector3{ 0, 0, 1 } : Cross({ o[0], o[1], o[2] }, { o[3], o[4], o[5] });
  std::vector<DicomFrame> frames;
  for (const double distance : distances)
  {
    // Slice locations may be counted from either end, so they are taken to run the way that the frames are stored.
    const double sign = isDose || distances.back() > distances.front() ? 1 : -1;
    DicomFrame & frame = frames.emplace_back(whole);
    frame.position.resize(3);
    for (std::size_t axis = 0; axis < 3; ++axis)
    {
      frame.position[axis] += sign * (distance - distances.front()) * normal[axis];
    }
    frame.moment = { static_cast<double>(frames.size()) };
  }
  return frames;
}

bool
IsLocalizer(const gdcm::DataSet & data)
{
  return BytesOf(data, ImageType).find("LOCALIZER") != std::string::npos;
}

} // namespace

DicomTags
ReadDicomTags(const fs::path & path)
{
  RequireReadableFile(path);
  const gdcm::Tag pixels(PixelData);
  gdcm::Reader    reader;
  reader.SetFileName(path.c_str());
  const bool isRead = reader.ReadUpToTag(pixels, { pixels });
  RequireKnownEncoding(reader.GetFile(), path);
  RequireWholeSlices(reader.GetFile().GetDataSet(), path);
  if (!isRead)
  {
    throw DamagedFile(path, "it is truncated or is not DICOM");
  }
  RequireWholePixelData(reader, path);

  const gdcm::DataSet & data = reader.GetFile().GetDataSet();
  DicomTags             tags;
  tags.series = OneLine(BytesOf(data, SeriesUid));
  tags.whole = DescribeWhole(reader.GetFile());
  tags.frames =
    Has(data, PerFrameFunctionalGroups) ? DescribeFrames(data, tags.whole) : PlaceFramesByList(data, tags.whole);
  // The pointer names the element that tells frames apart, here Frame Time or Frame Time Vector.
  const std::string increment = BytesOf(data, FrameIncrementPointer);
  tags.framesAreTimePoints = increment == "\x18\0\x63\x10"sv || increment == "\x18\0\x65\x10"sv;
  tags.hasSliceSpacing = NumberOf(data, SpacingBetweenSlices, 0) != 0;
  tags.bitsAllocated = static_cast<unsigned>(UnsignedOf(data, BitsAllocated));
  tags.padding = PaddingOf(data);
  return tags;
}

bool
IsOtherDicomObject(const fs::path & path)
{
  gdcm::Reader reader;
  reader.SetFileName(path.c_str());
  gdcm::MediaStorage kind;
  return reader.ReadUpToTag(gdcm::Tag(InstanceUid)) && kind.SetFromHeader(reader.GetFile().GetHeader()) &&
         !kind.IsUndefined() && !gdcm::MediaStorage::IsImage(kind);
}

bool
IsDicomLocalizer(const fs::path & path)
{
  gdcm::Reader reader;
  reader.SetFileName(path.c_str());
  return reader.ReadUpToTag(gdcm::Tag(ImageType)) && IsLocalizer(reader.GetFile().GetDataSet());
}

std::optional<DicomSliceKey>
PeekAtDicomSlice(const fs::path & path)
{
  gdcm::Reader reader;
  reader.SetFileName(path.c_str());
  if (!reader.ReadUpToTag(gdcm::Tag(NumberOfFrames)))
  {
    return std::nullopt;
  }
  const gdcm::DataSet & data = reader.GetFile().GetDataSet();
  const DicomSliceKey   key{ OneLine(BytesOf(data, SeriesUid)),
                             NumbersOf(data, ImageOrientation, 6),
                             NumbersOf(data, ImagePosition, 3) };
  const bool            isSlice =
    !key.series.empty() && !key.position.empty() && NumberOf(data, NumberOfFrames, 1) <= 1 && !IsLocalizer(data);
  return isSlice ? std::optional(key) : std::nullopt;
}

} // namespace cudaseg::app
