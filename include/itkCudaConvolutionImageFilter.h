// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaConvolutionImageFilter_h
#define itkCudaConvolutionImageFilter_h

#include "itkConstantBoundaryCondition.h"
#include "itkConvolutionImageFilterBase.h"
#include "itkCudaResidentImageFilter.h"
#include "itkPeriodicBoundaryCondition.h"
#include "cudaseg/filters/neighbourhood/neighbourhood.h"

namespace itk
{
/** \class CudaConvolutionImageFilter
 * \brief Convolves with a kernel image of any size, summing in double precision in ConvolutionImageFilter's order.
 *
 * KernelImage, Normalize, OutputRegionMode and BoundaryCondition come from ConvolutionImageFilterBase. The boundary
 * condition must be zero-flux (the default), constant or periodic. Integer outputs are truncated towards zero and
 * saturate. Any streamed division gives the same bytes.
 *
 * \sa ConvolutionImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TKernelImage = TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaConvolutionImageFilter
  : public CudaResidentImageFilter<TInputImage,
                                   TOutputImage,
                                   ConvolutionImageFilterBase<TInputImage, TKernelImage, TOutputImage>>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaConvolutionImageFilter);

  using Self = CudaConvolutionImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage,
                                             TOutputImage,
                                             ConvolutionImageFilterBase<TInputImage, TKernelImage, TOutputImage>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::RegionType;

  itkCudaAssertPixelTypeMacro(typename TInputImage::PixelType);
  itkCudaAssertPixelTypeMacro(typename TOutputImage::PixelType);
  static_assert(std::is_arithmetic_v<typename TKernelImage::PixelType> &&
                  TKernelImage::ImageDimension == ImageDimension,
                "The kernel must be a scalar image with the dimension of the input.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaConvolutionImageFilter);

protected:
  CudaConvolutionImageFilter() = default;
  ~CudaConvolutionImageFilter() override = default;

  void
  GenerateInputRequestedRegion() override;

  double
  GetSecondsPerPixel() const override
  {
    const auto taps = this->GetKernelImage()->GetLargestPossibleRegion().GetNumberOfPixels();
    return cudaseg::cost::WindowPixel * static_cast<double>(taps);
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override;

private:
  cudaseg::Border
  GetBorder() const;

  /** The pixels that the output's requested region depends on. */
  RegionType
  GetInputRegion() const;

  cudaseg::ConvolutionOptions
  GetOptions() const;
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaConvolutionImageFilter.hxx"
#endif

#endif
