// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaRegionGrowingImageFilter_h
#define itkCudaRegionGrowingImageFilter_h

#include "itkCudaOptionMacro.h"
#include "itkCudaSlabImageFilter.h"
#include "itkVectorImage.h"
#include "region_growing/streaming/streamed.h"

namespace itk
{
/** \class CudaRegionGrowingImageFilter
 * \brief Multiresolution region growing, with the cost of Baatz and Schaepe, for any number of bands.
 *
 * Every pixel starts as a segment, and neighbours merge while that adds less than the square of the scale to their
 * heterogeneity of colour and shape. cudaseg::GrowRegions has the exact rules. Values are taken as they are, and
 * lengths are in pixels. Segments are numbered from 1 in raster order, and pixels that are left out are 0.
 *
 * The input is a VectorImage, or an Image of scalars, RGBPixel or Vector. Every component is a band, so give the alpha
 * of an RGBAPixel the weight 0, and pass it as the mask. There is one output for each scale.
 *
 * A scene that does not fit the memory budget is pulled once in strips, and gets the same labels.
 *
 * After P. N. Happ and others, "A Parallel Image Segmentation Algorithm on GPUs".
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

  /** There is no default, because the scale depends on the range of the values. */
  void
  SetScale(double scale)
  {
    this->SetScales({ scale });
  }
  double
  GetScale() const
  {
    return m_Options.scales.empty() ? 0 : m_Options.scales.front();
  }

  /** Rising. Output i has the segments of scale i, each of which is made of whole segments of the one before. */
  void
  SetScales(const std::vector<double> & scales);
  const std::vector<double> &
  GetScales() const
  {
    return m_Options.scales;
  }

  /** The weight of shape against colour, from 0 to 1. The default is 0.1. */
  itkCudaOptionMacro(Shape, double, shape);

  /** The weight of compactness against smoothness, from 0 to 1. The default is 0.5. */
  itkCudaOptionMacro(Compactness, double, compactness);

  /** One for each band, not normalised. The default, none, is 1 for each. */
  itkCudaOptionMacro(BandWeights, const std::vector<double> &, bandWeights);

  itkCudaOptionMacro(ShapeFeatures, cudaseg::ShapeFeatures, shapeFeatures);
  itkCudaOptionMacro(MergeRule, cudaseg::MergeRule, rule);

  /** Smaller segments join their best neighbour at any cost. The default is 0. */
  itkCudaOptionMacro(MinimumSize, SizeValueType, minimumSize);

  /** A pixel with this value in every band is left out, as is any with a NaN or an infinity. */
  itkCudaOptionMacro(NoDataValue, std::optional<double>, noData);

  /** Whether GetSegments has each segment's measures. Off by default. */
  itkCudaOptionMacro(MeasureSegments, bool, measure);
  itkBooleanMacro(MeasureSegments);

  /** Of the whole image in the last update, and valid until the next. Positions are relative to the start of the
   * largest possible region. */
  const cudaseg::SegmentTable &
  GetSegments(unsigned int scale = 0) const;

  SizeValueType
  GetNumberOfLabels(unsigned int scale = 0) const
  {
    return scale < m_Tables.size() ? m_Tables[scale].Count() : 0;
  }

  bool
  GetStreamed() const override
  {
    return m_Streams;
  }

  /** The least budget with which the CPU holds the image whole, after UpdateOutputInformation. */
  uint64_t
  GetWholeMemoryBudget() const;

  /** An estimate of the least budget, after UpdateOutputInformation. Strips may show that the image needs more. */
  uint64_t
  GetLeastMemoryBudget() const;

  /** After the budget has been refused, the one that the error named. Otherwise 0. */
  itkGetConstMacro(NeededMemoryBudget, uint64_t);

protected:
  CudaRegionGrowingImageFilter();
  ~CudaRegionGrowingImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::RegionGrowing;
  }

  bool
  KeepsResults() const override
  {
    return m_Streams;
  }

  void
  Plan(const cudaseg::Context & context) override;
  void
  Forget() override
  {
    m_Streamed.reset();
  }

  void
  GenerateOutputInformation() override;
  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  cudaseg::GrowingJob
  MakeJob() const;
  /** What a whole image takes beside its inputs. */
  uint64_t
  GetWorkBytes() const;
  cudaseg::GrowingInput
  ReadInputs(CudaExecution & execution, const RegionType & region) const;
  void
  GrowInStrips(cudaseg::Context & context);

  cudaseg::GrowingOptions m_Options;

  bool                                     m_Streams{ false };
  uint64_t                                 m_Budget{ 0 };
  uint64_t                                 m_NeededMemoryBudget{ 0 };
  std::optional<cudaseg::StreamedSegments> m_Streamed;
  std::vector<cudaseg::SegmentTable>       m_Tables;
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaRegionGrowingImageFilter.hxx"
#endif

#endif
