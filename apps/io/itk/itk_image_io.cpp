// SPDX-License-Identifier: Apache-2.0
#include "io/itk/itk_image_io.h"

#include "common/error.h"
#include "common/text.h"
#include "image/rules.h"
#include "io/dicom/dicom_plugin.h"
#include "io/formats.h"
#include "io/itk/hdf5_plugin.h"

#include "itkGiplImageIO.h"
#include "itkJPEGImageIO.h"
#include "itkMetaImageIO.h"
#include "itkNrrdImageIO.h"
#include "itkVTKImageIO.h"

namespace cudaseg::app
{
namespace
{

SampleType
TypeOf(const itk::ImageIOBase & io, const fs::path & path)
{
  using Component = itk::IOComponentEnum;
  const Component component = io.GetComponentType();
  if (component == Component::UNKNOWNCOMPONENTTYPE || component == Component::LDOUBLE)
  {
    throw DamagedFile(path, "its header gives no known pixel type");
  }
  const bool isSigned = !StartsWith(itk::ImageIOBase::GetComponentTypeAsString(component), "unsigned");
  const bool isFloat = component == Component::FLOAT || component == Component::DOUBLE;
  return SampleTypeOf({ static_cast<std::uint8_t>(io.GetComponentSize()), isSigned, isFloat });
}

bool
IsPicture(Format format)
{
  return format == Format::Jpeg || format == Format::Jpeg2000;
}

void
SetBands(Image & image, const itk::ImageIOBase & io, Format format, const fs::path & path)
{
  image.bands = io.GetNumberOfComponents();
  if (HasTimeInBands(io, format))
  {
    return;
  }
  const bool saysColour = io.GetPixelType() == itk::IOPixelEnum::RGB || io.GetPixelType() == itk::IOPixelEnum::RGBA;
  // MetaImage and others cannot say "RGB", but three bytes a voxel are hardly ever anything else.
  const bool looksColour = image.bands == 3 && image.type == SampleType::UInt8;
  if (image.bands != 1 && !saysColour && !looksColour && !IsPicture(format))
  {
    const auto kind = io.GetPixelType();
    if (kind != itk::IOPixelEnum::VECTOR && kind != itk::IOPixelEnum::COVARIANTVECTOR &&
        kind != itk::IOPixelEnum::VARIABLELENGTHVECTOR)
    {
      throw TooManyDimensions(path, FormatNumber(image.bands) + " components a voxel");
    }
    return; // They are bands.
  }
  image.isRgb = image.bands == 3 || image.bands == 4;
  image.hasAlpha = image.bands == 2 || image.bands == 4;
}

Geometry
GeometryOf(const itk::ImageIOBase & io, Format format, const fs::path & path, Notes & notes)
{
  const unsigned           rank = io.GetNumberOfDimensions();
  std::vector<std::size_t> size(rank);
  for (unsigned axis = 0; axis < rank; ++axis)
  {
    size[axis] = io.GetDimensions(axis);
  }
  if (rank == 0 || std::count(size.begin(), size.end(), 0) > 0)
  {
    throw DamagedFile(path, "its header gives an invalid size");
  }
  if (rank > 4 && *std::max_element(size.begin() + 4, size.end()) > 1)
  {
    throw TooManyDimensions(path, JoinNumbers(size, rank, " x "));
  }
  if (rank > 3 && size[3] == 1)
  {
    notes.push_back(Quote(path) + " has a single time point; reading it as a 3D volume");
  }

  Geometry       geometry;
  const unsigned used = std::min(rank, 3U);
  geometry.dimension = std::max(used, 2U);
  for (unsigned axis = 0; axis < used; ++axis)
  {
    geometry.size[axis] = size[axis];
    geometry.origin[axis] = io.GetOrigin(axis);
    geometry.spacing[axis] = std::abs(io.GetSpacing(axis));
    const std::vector<double> direction = io.GetDirection(axis);
    for (unsigned c = 0; c < used; ++c)
    {
      geometry.axes[axis][c] = io.GetSpacing(axis) < 0 ? -direction[c] : direction[c];
    }
  }
  geometry.isPlaced = !IsPicture(format);
  geometry.spacingIsResolution = format == Format::Jpeg;
  return geometry;
}

} // namespace

itk::ImageIOBase::Pointer
MakeImageIO(Format format)
{
  switch (format)
  {
    case Format::MetaImage:
      return itk::MetaImageIO::New();
    case Format::Nrrd:
      return itk::NrrdImageIO::New();
    case Format::Hdf5:
      return Hdf5().makeImageIO();
    case Format::Vtk:
      return itk::VTKImageIO::New();
    case Format::Dicom:
      return Dicom().makeImageIO();
    case Format::Jpeg:
      return itk::JPEGImageIO::New();
    case Format::Gipl:
      return itk::GiplImageIO::New();
    default:
      break;
  }
  const std::string_view module = InfoOf(format).itkModule;
  LoadItkModule(module);
  for (const auto & object : itk::ObjectFactoryBase::CreateAllInstance("itkImageIOBase"))
  {
    if (object->GetNameOfClass() == std::string(module) + "ImageIO")
    {
      return dynamic_cast<itk::ImageIOBase *>(object.GetPointer());
    }
  }
  throw std::logic_error("this format does not go through ITK");
}

std::string
Cause(const itk::ExceptionObject & exception)
{
  constexpr std::size_t Longest = 240;
  std::string           text = OneLine(exception.GetDescription());
  if (const auto end = text.find("): "); StartsWith(text, "ITK ERROR") && end != std::string::npos)
  {
    text.erase(0, end + 3);
  }
  // The "reason" that ITK appends is whatever errno last held.
  text = text.substr(0, text.find(" Reason:"));
  return text.size() > Longest ? "..." + text.substr(text.size() - Longest) : text;
}

Image
HeaderOf(const itk::ImageIOBase & io, Format format, const fs::path & path, Notes & notes)
{
  Image header = MakeHeader(GeometryOf(io, format, path, notes), TypeOf(io, path));
  SetBands(header, io, format, path);
  return header;
}

std::size_t
FourthAxisLength(const itk::ImageIOBase & io)
{
  return io.GetNumberOfDimensions() > 3 ? io.GetDimensions(3) : 1;
}

bool
HasTimeInBands(const itk::ImageIOBase & io, Format format)
{
  return format == Format::Minc && io.GetNumberOfComponents() > 1 && io.GetMetaDataDictionary().HasKey("tstart");
}

std::uint64_t
VtkHeaderLength(const itk::ImageIOBase & io)
{
  return static_cast<std::uint64_t>(dynamic_cast<const itk::VTKImageIO &>(io).GetHeaderSize());
}

void
SelectLayers(itk::ImageIOBase & io, const Geometry & geometry, std::size_t first, std::size_t count, std::size_t time)
{
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    region.SetIndex(axis, axis == geometry.LayerAxis() ? static_cast<itk::IndexValueType>(first) : 0);
    region.SetSize(axis, axis == geometry.LayerAxis() ? count : io.GetDimensions(axis));
  }
  if (io.GetNumberOfDimensions() > 3)
  {
    region.SetIndex(3, static_cast<itk::IndexValueType>(time));
    region.SetSize(3, 1);
  }
  io.SetIORegion(region);
}

} // namespace cudaseg::app
