// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaRegionGrowingImageFilter_h
#define itkCudaRegionGrowingImageFilter_h

#include "itkCudaSlabImageFilter.h"
#include "cudaseg/region_growing/segmenter.h"

namespace itk
{
/** \class CudaRegionGrowingImageFilter
 * \brief Multiresolution region growing, with the cost of Baatz and Schaepe, for any number of bands.
 *
 * Every pixel starts as a segment, and neighbours merge while that adds less than the square of the scale to their
 * heterogeneity of colour and shape. cudaseg::GrowRegions has the exact rules. Values are taken as they are, and
 * lengths are in pixels. Segments are numbered from 1 in raster order, and pixels that are left out are 0.
 *
 * The input is a VectorImage, or an Image of scalars, RGBPixel or Vector. Every component is a band, but the alpha of
 * an RGBAPixel serves as a mask, unless it is given a band weight too. There is one output for each scale.
 *
 * A scene that does not fit the memory budget is pulled once in strips, and gets the same labels.
 *
 * \code
 * auto grow = itk::CudaRegionGrowingImageFilter<itk::VectorImage<uint16_t, 2>>::New();
 * grow->SetInput(scene);
 * grow->SetNumberOfSegments(500);
 * grow->Update();
 * \endcode
 *
 * After P. N. Happ, R. Q. Feitosa, C. Bentes and R. Farias, "A Parallel Image Segmentation Algorithm on GPUs",
 * Proceedings of the 4th GEOBIA, 2012.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = Image<uint32_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaRegionGrowingImageFilter : public CudaSlabImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRegionGrowingImageFilter);

  using Self = CudaRegionGrowingImageFilter;
  using Superclass = CudaSlabImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;
  using ComponentType = typename NumericTraits<typename TInputImage::PixelType>::ValueType;
  using MaskImageType = Image<uint8_t, ImageDimension>;
  using SegmentImageType = Image<uint32_t, ImageDimension>;

  itkCudaAssertPixelTypeMacro(ComponentType);
  itkCudaAssertLabelTypeMacro(typename TOutputImage::PixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaRegionGrowingImageFilter);

  /** Optional. Where it is 0 the label is 0, and the pixel is in no statistic. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Optional. Each connected part of a value other than 0 starts as one segment. */
  itkSetInputMacro(InitialSegmentImage, SegmentImageType);
  itkGetInputMacro(InitialSegmentImage, SegmentImageType);

  /** Optional. No segment crosses a border between two of its values, 0 included. */
  itkSetInputMacro(ZoneImage, SegmentImageType);
  itkGetInputMacro(ZoneImage, SegmentImageType);

  /** Without a scale, one is chosen from the image. */
  void
  SetScale(double scale)
  {
    this->SetScales({ scale });
  }
  double
  GetScale() const
  {
    return m_Segmenter.options.scales.empty() ? 0 : m_Segmenter.options.scales.front();
  }

  /** Rising. Output i has the segments of scale i, each of which is made of whole segments of the one before. */
  void
  SetScales(const std::vector<double> & scales)
  {
    if (scales != this->GetScales())
    {
      m_Segmenter.options.scales = scales;
      const size_t before = this->GetNumberOfIndexedOutputs();
      this->SetNumberOfIndexedOutputs(std::max<size_t>(scales.size(), 1));
      for (size_t scale = before; scale < scales.size(); ++scale)
      {
        this->SetNthOutput(scale, this->MakeOutput(scale));
      }
      this->Modified();
    }
  }

  const std::vector<double> &
  GetScales() const
  {
    return m_Segmenter.options.scales;
  }

  /** If it is not 0, the scale is chosen to give about so many segments. Then set no scale. */
  itkCudaOptionMacro(NumberOfSegments, SizeValueType, segmentCount);

  /** The difference in value that counts as 1 against shape. The default, 0, chooses it. */
  itkCudaOptionMacro(Unit, double, options.unit);

  /** The first scale and the unit of the last update, whether they were set or chosen. */
  double
  GetUsedScale() const
  {
    return m_Segmenter.UsedOptions().scales.empty() ? 0 : m_Segmenter.UsedOptions().scales.front();
  }
  double
  GetUsedUnit() const
  {
    return m_Segmenter.UsedOptions().unit;
  }

  /** The weight of shape against colour, from 0 to 1. The default is 0.1. */
  itkCudaOptionMacro(Shape, double, options.shape);

  /** The weight of compactness against smoothness, from 0 to 1. The default is 0.5. */
  itkCudaOptionMacro(Compactness, double, options.compactness);

  /** One for each band, not normalised. The default, none, is 1 for each. */
  itkCudaOptionMacro(BandWeights, const std::vector<double> &, options.bandWeights);

  itkCudaOptionMacro(ShapeFeatures, cudaseg::ShapeFeatures, options.shapeFeatures);
  itkCudaOptionMacro(MergeRule, cudaseg::MergeRule, options.rule);

  /** Smaller segments join their best neighbour at any cost. The default is 0. */
  itkCudaOptionMacro(MinimumSize, SizeValueType, options.minimumSize);

  /** A pixel with this value in every band is left out, as is any with a NaN or an infinity. */
  itkCudaOptionMacro(NoDataValue, std::optional<double>, options.noData);

  /** Whether GetTable and GetSegments have each segment's measures. Off by default. */
  itkCudaOptionMacro(MeasureSegments, bool, settings.measures);
  itkBooleanMacro(MeasureSegments);

  /** Of the whole image in the last update, and valid until the next. Positions are relative to the start of the
   * largest possible region. */
  const cudaseg::SegmentTable &
  GetSegments(unsigned int scale = 0) const
  {
    return CudaTranslateErrors(this->GetNameOfClass(), [&]() -> const auto & { return m_Segmenter.Segments(scale); });
  }

protected:
  CudaRegionGrowingImageFilter()
  {
    this->AddOptionalInputName("MaskImage", 1);
    this->AddOptionalInputName("InitialSegmentImage", 2);
    this->AddOptionalInputName("ZoneImage", 3);
  }

  ~CudaRegionGrowingImageFilter() override = default;

  cudaseg::Segmenter &
  GetSegmenter() const override
  {
    return m_Segmenter;
  }

  void
  DescribeInputs(cudaseg::ImageSource &, cudaseg::Segmenter::Images & others) const override
  {
    this->AddSource(others, "mask", this->GetMaskImage());
    this->AddSource(others, "segments", this->GetInitialSegmentImage());
    this->AddSource(others, "zones", this->GetZoneImage());
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "NoDataValue: " << this->GetNoDataValue().value_or(NAN) << '\n';
    os << indent << "MeasureSegments: " << (this->GetMeasureSegments() ? "On" : "Off") << '\n';
  }

private:
  mutable cudaseg::RegionGrowingSegmenter m_Segmenter;
};
} // namespace itk

#endif
