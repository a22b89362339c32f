// SPDX-License-Identifier: Apache-2.0
// Segments a file through ITK's reader and the ITK classes:
//
//   pinned_itk FILTER image=FILE backend=NAME [OPTION=VALUE ...]
//
// The options are Python's keywords, but `mpp` is a pixel's width and height, and the watershed takes a gradient only
// if `sigma` is given. Result N goes to labels_N.raw as bare uint32 and, with `table`, to table_N.csv. It prints the
// back end that ran, and then "streamed" or "whole".
#include "itkCudaBirthDeathImageFilter.h"
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaRegionGrowingImageFilter.h"
#include "itkCudaSignedMaurerDistanceMapImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#if PINNED_RAY_TRACING
#  include "itkCudaRayTracedSegmentationImageFilter.h"
#endif
#include "itkImageFileReader.h"
#include "itkJPEGImageIOFactory.h"
#include "itkMetaImageIOFactory.h"
#include "itkNrrdImageIOFactory.h"
#include "itkPNGImageIOFactory.h"

#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

namespace
{
class Options
{
public:
  Options(char ** first, char ** end)
  {
    std::for_each(first, end, [this](const std::string & argument) {
      const size_t equals = argument.find('=');
      m_Values[argument.substr(0, equals)] = argument.substr(equals + 1);
    });
  }

  bool
  Has(const std::string & key) const
  {
    return m_Values.count(key) != 0;
  }

  std::string
  Text(const std::string & key) const
  {
    return Has(key) ? m_Values.at(key) : "";
  }

  std::vector<double>
  Numbers(const std::string & key) const
  {
    std::vector<double> numbers;
    std::istringstream  text(Text(key));
    for (std::string number; std::getline(text, number, ',');)
    {
      numbers.push_back(std::stod(number));
    }
    return numbers;
  }

  template <typename T>
  T
  Number(const std::string & key, T otherwise) const
  {
    return Has(key) ? static_cast<T>(std::stod(Text(key))) : otherwise;
  }

  /** The one of `others` that prints as the option's value. */
  template <typename TEnum>
  TEnum
  Choice(const std::string & key, TEnum otherwise, std::initializer_list<TEnum> others) const
  {
    for (const TEnum value : others)
    {
      std::ostringstream name;
      name << value;
      otherwise = name.str() == Text(key) ? value : otherwise;
    }
    return otherwise;
  }

  /** The output of a reader that has not yet read any pixel, or null if the option is not given. */
  template <typename TImage>
  const TImage *
  Image(const std::string & key) const
  {
    if (!Has(key))
    {
      return nullptr;
    }
    const auto reader = itk::ImageFileReader<TImage>::New();
    reader->SetFileName(Text(key));
    m_Readers.emplace_back(reader);
    return reader->GetOutput();
  }

private:
  std::map<std::string, std::string>               m_Values;
  mutable std::vector<itk::ProcessObject::Pointer> m_Readers;
};

/** The numbers of an outline have spaces between them. */
void
WriteCsv(const cudaseg::Table & table, const std::string & path)
{
  std::ofstream file(path);
  file << std::setprecision(17);
  for (const cudaseg::Table::Column & column : table.columns)
  {
    file << column.name << (&column == &table.columns.back() ? '\n' : ',');
  }
  const cudaseg::Table::Batch batch = table.rows > 0 ? table.read(0, table.rows) : cudaseg::Table::Batch{};
  for (uint64_t row = 0; row < table.rows; ++row)
  {
    for (size_t column = 0; column < batch.size(); ++column)
    {
      const auto & [name, type, width, texts] = table.columns[column];
      for (size_t i = 0; i < width; ++i)
      {
        const cudaseg::Table::Cell cell = batch[column][row * width + i];
        type == cudaseg::Table::Column::Type::Real ? file << cell.real : file << cell.whole;
        file << (i + 1 < width ? ' ' : column + 1 < batch.size() ? ',' : '\n');
      }
    }
  }
}

/** Updates a filter and writes its results. */
template <typename TInput, typename TLabels>
void
Run(itk::CudaSlabImageFilter<TInput, TLabels> & filter, const TInput * image, const Options & options)
{
  filter.SetInput(image);
  filter.SetMemoryBudget(options.Number("memory", uint64_t{ 0 }));
  filter.Update();
  for (unsigned int output = 0; output < filter.GetNumberOfIndexedOutputs(); ++output)
  {
    const TLabels * labels = filter.GetOutput(output);
    std::ofstream("labels_" + std::to_string(output) + ".raw", std::ios::binary)
      .write(reinterpret_cast<const char *>(labels->GetBufferPointer()),
             static_cast<std::streamsize>(labels->GetBufferedRegion().GetNumberOfPixels() * sizeof(uint32_t)));
    if (options.Has("table"))
    {
      WriteCsv(filter.GetTable(output), "table_" + std::to_string(output) + ".csv");
    }
  }
  std::cout << filter.GetLastBackend() << (filter.GetStreamed() ? " streamed\n" : " whole\n");
}

template <typename TRelief>
void
Flood(const TRelief * relief, const Options & options)
{
  using Filter = itk::CudaStreamedWatershedImageFilter<TRelief>;
  const auto filter = Filter::New();
  filter->SetMaskImage(options.Image<typename Filter::MaskImageType>("mask"));
  filter->SetMarkerImage(options.Image<typename Filter::MarkerImageType>("markers"));
  filter->SetFullyConnected(options.Has("fully_connected"));
  filter->SetUseImageSpacing(options.Has("slope"));
  filter->SetMarkWatershedLine(options.Has("lines"));
  filter->SetLevel(options.Number("level", filter->GetLevel()));
  filter->SetMinimumSize(options.Number("min_size", filter->GetMinimumSize()));
  filter->SetNumberOfRegions(options.Number("regions", filter->GetNumberOfRegions()));
  filter->SetRank(options.Choice("rank", filter->GetRank(), { cudaseg::Rank::Depth }));
  filter->SetDropSmallRegions(options.Has("split_objects"));
  filter->SetMeasureBasins(options.Has("table"));
  Run(*filter, relief, options);
}

template <typename TImage>
void
Watershed(const TImage * image, const Options & options)
{
  using Bytes = itk::Image<uint8_t, TImage::ImageDimension>;
  using Floats = itk::Image<float, TImage::ImageDimension>;
  if (options.Has("split_objects"))
  {
    const auto distance = itk::CudaSignedMaurerDistanceMapImageFilter<Bytes, Floats>::New();
    distance->SetInput(options.Image<Bytes>("image"));
    Flood<Floats>(distance->GetOutput(), options);
  }
  else if (options.Has("sigma"))
  {
    const auto gradient = itk::CudaGradientMagnitudeGaussianImageFilter<TImage, Floats>::New();
    gradient->SetInput(image);
    gradient->SetSigma(options.Number("sigma", 0.0));
    Flood<Floats>(gradient->GetOutput(), options);
  }
  else
  {
    Flood(image, options);
  }
}

template <typename TImage>
void
Grow(const TImage * image, const Options & options)
{
  using Filter = itk::CudaRegionGrowingImageFilter<TImage>;
  const auto filter = Filter::New();
  filter->SetMaskImage(options.Image<typename Filter::MaskImageType>("mask"));
  filter->SetInitialSegmentImage(options.Image<typename Filter::SegmentImageType>("segments"));
  filter->SetZoneImage(options.Image<typename Filter::SegmentImageType>("zones"));
  filter->SetScales(options.Numbers("scale"));
  filter->SetNumberOfSegments(options.Number("segment_count", filter->GetNumberOfSegments()));
  filter->SetUnit(options.Number("unit", filter->GetUnit()));
  filter->SetShape(options.Number("shape", filter->GetShape()));
  filter->SetCompactness(options.Number("compactness", filter->GetCompactness()));
  filter->SetBandWeights(options.Numbers("band_weights"));
  filter->SetMinimumSize(options.Number("min_size", filter->GetMinimumSize()));
  filter->SetShapeFeatures(
    options.Choice("shape_features", filter->GetShapeFeatures(), { cudaseg::ShapeFeatures::Moments }));
  filter->SetMergeRule(options.Choice("rule", filter->GetMergeRule(), { cudaseg::MergeRule::BestFit }));
  if (options.Has("no_data"))
  {
    filter->SetNoDataValue(options.Number("no_data", 0.0));
  }
  filter->SetMeasureSegments(options.Has("table"));
  Run(*filter, image, options);
}

template <typename TImage>
void
Nuclei(const TImage * image, const Options & options)
{
  using Filter = itk::CudaBirthDeathImageFilter<TImage>;
  const auto filter = Filter::New();
  filter->SetMaskImage(options.Image<typename Filter::MaskImageType>("mask"));
  filter->SetProbabilityImage(options.Image<typename Filter::ProbabilityImageType>("probability"));
  if (options.Has("mpp"))
  {
    filter->SetPixelSize(typename Filter::PixelSizeType(options.Numbers("mpp").data()));
  }
  filter->SetStain(options.Choice("stain", filter->GetStain(), { cudaseg::Stain::HDab, cudaseg::Stain::Fluorescence }));
  filter->SetDabThreshold(options.Number("dab_threshold", filter->GetDabThreshold()));
  filter->SetEnergy(options.Choice("energy", filter->GetEnergy(), { cudaseg::NucleusEnergy::Border }));
  filter->SetSensitivity(options.Number("sensitivity", filter->GetSensitivity()));
  filter->SetMinimumRadius(options.Number("min_radius", filter->GetMinimumRadius()));
  filter->SetMaximumRadius(options.Number("max_radius", filter->GetMaximumRadius()));
  filter->SetSeed(options.Number("seed", filter->GetSeed()));
  filter->SetExpansion(options.Number("expand", filter->GetExpansion()));
  Run(*filter, image, options);
}

#if PINNED_RAY_TRACING
template <typename TImage>
void
RayTrace(const TImage * image, const Options & options)
{
  using cudaseg::RayInput;
  using Filter = itk::CudaRayTracedSegmentationImageFilter<TImage>;
  const auto filter = Filter::New();
  filter->SetMaskImage(options.Image<typename Filter::MaskImageType>("mask"));
  filter->SetDepthImage(options.Image<typename Filter::DepthImageType>("depth"));
  filter->SetEdgeImage(options.Image<typename Filter::EdgeImageType>("edges"));
  filter->SetInputKind(options.Choice(
    "kind", filter->GetInputKind(), { RayInput::Bands, RayInput::Colour, RayInput::Edges, RayInput::Points }));
  filter->SetOutputKind(options.Has("sparse")     ? cudaseg::RayOutput::Sparse
                        : options.Has("no_merge") ? cudaseg::RayOutput::Complete
                                                  : filter->GetOutputKind());
  filter->SetSeedSpacing(options.Number("seed_spacing", filter->GetSeedSpacing()));
  filter->SetSensitivity(options.Number("sensitivity", filter->GetSensitivity()));
  filter->SetLinkLimit(options.Number("link_limit", filter->GetLinkLimit()));
  filter->SetUnvisitedLabel(options.Number("unvisited", filter->GetUnvisitedLabel()));
  filter->SetNoise(options.Number("noise", filter->GetNoise()));
  filter->SetEdgeThreshold(options.Number("edge_threshold", filter->GetEdgeThreshold()));
  filter->SetLinkThreshold(options.Number("link_threshold", filter->GetLinkThreshold()));
  filter->SetDepthNoise(options.Number("depth_noise", filter->GetDepthNoise()));
  if (options.Has("min_size"))
  {
    filter->SetMinimumSize(options.Number("min_size", uint64_t{ 0 }));
  }
  if (const std::vector<double> lens = options.Numbers("intrinsics"); lens.size() == 9)
  {
    filter->SetCameraMatrix(itk::Matrix<double, 3, 3>(vnl_matrix_fixed<double, 3, 3>(lens.data())), 0);
  }
  else if (!lens.empty())
  {
    filter->SetCamera({ lens.at(0), lens.at(1), lens.at(2), lens.at(3) });
  }
  filter->SetDepthScale(options.Number("depth_scale", filter->GetDepthScale()));
  filter->SetTrackRegions(options.Has("track"));
  filter->SetMaximumGap(options.Number("max_gap", filter->GetMaximumGap()));
  filter->SetMeasureRegions(options.Has("table"));
  Run(*filter, image, options);
}
#endif

template <typename TImage>
void
Segment(const std::string & name, const Options & options)
{
  std::map<std::string, void (*)(const TImage *, const Options &)> filters{ { "grow", Grow<TImage> } };
  if constexpr (std::is_arithmetic_v<typename TImage::PixelType>)
  {
    filters["watershed"] = Watershed<TImage>;
  }
  if constexpr (TImage::ImageDimension == 2)
  {
    filters["nuclei"] = Nuclei<TImage>;
  }
#if PINNED_RAY_TRACING
  filters["raytrace"] = RayTrace<TImage>;
#endif
  filters.at(name)(options.Image<TImage>("image"), options);
}

/** Such as "2D vector of unsigned_char". A file that cannot declare colour needs the option `rgb` or `rgba`. */
std::string
TypeOfImage(const Options & options)
{
  const std::string path = options.Text("image");
  const auto        file = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::ReadMode);
  if (!file)
  {
    throw std::invalid_argument("cannot read '" + path + "'");
  }
  file->SetFileName(path);
  file->ReadImageInformation();
  const std::string pixel = options.Has("rgb")    ? "rgb"
                            : options.Has("rgba") ? "rgba"
                                                  : itk::ImageIOBase::GetPixelTypeAsString(file->GetPixelType());
  return std::to_string(file->GetNumberOfDimensions()) + "D " + pixel + " of " +
         itk::ImageIOBase::GetComponentTypeAsString(file->GetComponentType());
}

// Each type takes seconds to compile, so there are fewer for volumes. random_cases.py draws from the same ones.
const std::map<std::string, void (*)(const std::string &, const Options &)> Types{
  { "2D scalar of unsigned_char", Segment<itk::Image<uint8_t, 2>> },
  { "2D scalar of unsigned_short", Segment<itk::Image<uint16_t, 2>> },
  { "2D scalar of short", Segment<itk::Image<int16_t, 2>> },
  { "2D scalar of float", Segment<itk::Image<float, 2>> },
  { "2D vector of unsigned_char", Segment<itk::VectorImage<uint8_t, 2>> },
  { "2D vector of short", Segment<itk::VectorImage<int16_t, 2>> },
  { "2D vector of float", Segment<itk::VectorImage<float, 2>> },
  { "2D rgb of unsigned_char", Segment<itk::Image<itk::RGBPixel<uint8_t>, 2>> },
  { "2D rgb of unsigned_short", Segment<itk::Image<itk::RGBPixel<uint16_t>, 2>> },
  { "2D rgba of unsigned_char", Segment<itk::Image<itk::RGBAPixel<uint8_t>, 2>> },
  { "3D scalar of unsigned_char", Segment<itk::Image<uint8_t, 3>> },
  { "3D scalar of short", Segment<itk::Image<int16_t, 3>> },
  { "3D scalar of float", Segment<itk::Image<float, 3>> },
  { "3D vector of unsigned_char", Segment<itk::VectorImage<uint8_t, 3>> },
  { "3D rgb of unsigned_char", Segment<itk::Image<itk::RGBPixel<uint8_t>, 3>> },
};
} // namespace

int
main(int count, char ** arguments)
try
{
  itk::JPEGImageIOFactory::RegisterOneFactory();
  itk::MetaImageIOFactory::RegisterOneFactory();
  itk::NrrdImageIOFactory::RegisterOneFactory();
  itk::PNGImageIOFactory::RegisterOneFactory();
  const std::string name = count > 1 ? arguments[1] : "";
  const Options     options(arguments + std::min(count, 2), arguments + count);
  cudaseg::SetDefaultBackend(cudaseg::ParseBackend(options.Text("backend")));
  const std::string type = TypeOfImage(options);
  if (Types.count(type) == 0)
  {
    throw std::invalid_argument("the driver is not compiled for a " + type);
  }
  Types.at(type)(name, options);
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
