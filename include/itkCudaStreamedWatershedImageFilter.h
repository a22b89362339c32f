// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaStreamedWatershedImageFilter_h
#define itkCudaStreamedWatershedImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/watershed/watershed.h"

namespace itk
{
/** \class CudaStreamedWatershedImageFilter
 * \brief Labels each voxel with the regional minimum that it drains to.
 *
 * Each voxel follows its lowest neighbour. A flat minimum is one basin, and any other plateau is split by distance to
 * its exits. Basins are numbered from 1 in raster order of their minima. Masked and NaN voxels are 0.
 * cudaseg::Watershed has the rules for ties. On a relief without ties the labels are those of
 * MorphologicalWatershedImageFilter at level 0 without lines.
 *
 * The filter holds the whole image in memory.
 *
 * After M. Hucko and M. Sramek, "Streamed Watershed Transform on GPU for Processing of Large Volume Data".
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = Image<uint32_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaStreamedWatershedImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaStreamedWatershedImageFilter);

  using Self = CudaStreamedWatershedImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::RegionType;
  using MaskImageType = Image<uint8_t, Superclass::ImageDimension>;

  itkCudaAssertPixelTypeMacro(typename TInputImage::PixelType);
  itkCudaAssertLabelTypeMacro(typename TOutputImage::PixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaStreamedWatershedImageFilter);

  /** Optional, on the input's grid. Where it is 0 the label is 0, and no path passes. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Whether voxels that share only an edge or a corner are neighbours. Off by default. */
  itkSetMacro(FullyConnected, bool);
  itkGetConstMacro(FullyConnected, bool);
  itkBooleanMacro(FullyConnected);

  /** Which of the paper's two variants to use. It affects only speed. */
  itkSetMacro(Descent, cudaseg::Descent);
  itkGetConstMacro(Descent, cudaseg::Descent);

  /** The largest label of the last update. */
  itkGetConstMacro(NumberOfLabels, SizeValueType);

protected:
  CudaStreamedWatershedImageFilter() { this->AddOptionalInputName("MaskImage", 1); }
  ~CudaStreamedWatershedImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  VerifyInputInformation() const override
  {
    Superclass::VerifyInputInformation();
    const MaskImageType * mask = this->GetMaskImage();
    if (mask != nullptr && mask->GetLargestPossibleRegion() != this->GetInput()->GetLargestPossibleRegion())
    {
      itkCudaInvalidInputMacro(
        "the mask has another size or start index than the input; resample it to the input's grid");
    }
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    cudaseg::WatershedOptions options;
    options.fullyConnected = m_FullyConnected;
    options.descent = m_Descent;
    const auto * relief = execution.Read(this->GetInput(), region);
    const auto * mask = execution.Read(this->GetMaskImage(), region);
    m_NumberOfLabels = 0;
    m_NumberOfLabels = cudaseg::Watershed(execution.GetContext(),
                                          relief,
                                          mask,
                                          this->WriteOutput(execution, region),
                                          CudaExecution::ShapeOf(region),
                                          options);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "FullyConnected: " << (m_FullyConnected ? "On" : "Off") << '\n';
    os << indent << "Descent: " << m_Descent << '\n';
    os << indent << "NumberOfLabels: " << m_NumberOfLabels << '\n';
  }

private:
  bool             m_FullyConnected{ false };
  cudaseg::Descent m_Descent{ cudaseg::Descent::PointerJumping };
  SizeValueType    m_NumberOfLabels{ 0 };
};
} // namespace itk

#endif
