// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaConvolutionImageFilter_h
#define itkCudaConvolutionImageFilter_h

#include "itkConstantBoundaryCondition.h"
#include "itkConvolutionImageFilterBase.h"
#include "itkCudaResidentImageFilter.h"
#include "itkPeriodicBoundaryCondition.h"
#include "cudaseg/filters/neighbourhood/neighbourhood.h"

#include <typeinfo>

namespace itk
{
/** \class CudaConvolutionImageFilter
 * \brief Convolves with a kernel image of any size, summing in double precision in ConvolutionImageFilter's order.
 *
 * KernelImage, Normalize, OutputRegionMode and BoundaryCondition come from ConvolutionImageFilterBase. The boundary
 * condition must be zero-flux (the default), constant or periodic. Integer outputs are truncated towards zero and
 * saturate. Any streamed division gives the same bytes. A program that uses it links ITK's module ITKConvolution.
 *
 * \code
 * auto weights = Floats::New();
 * weights->SetRegions(Floats::SizeType::Filled(3));
 * weights->Allocate();
 * weights->FillBuffer(1);
 * auto blur = itk::CudaConvolutionImageFilter<Floats>::New();
 * blur->SetInput(floats);
 * blur->SetKernelImage(weights);
 * blur->NormalizeOn();
 * blur->Update();
 * \endcode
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
  GenerateInputRequestedRegion() override
  {
    const_cast<TInputImage *>(this->GetInput())->SetRequestedRegion(this->GetInputRegion());
    const_cast<TKernelImage *>(this->GetKernelImage())->SetRequestedRegionToLargestPossibleRegion();
  }

  double
  GetSecondsPerPixel() const override
  {
    const auto taps = this->GetKernelImage()->GetLargestPossibleRegion().GetNumberOfPixels();
    return cudaseg::cost::WindowPixel * static_cast<double>(taps);
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    if (region.GetNumberOfPixels() == 0) // The valid region of a kernel that is larger than the image.
    {
      this->WriteOutput(execution, region);
      return;
    }
    const cudaseg::ConvolutionOptions options = this->GetOptions();
    const RegionType                  inputRegion = this->GetInputRegion();
    const auto *                      input = execution.Read(this->GetInput(), inputRegion);
    cudaseg::Convolve(execution.GetContext(),
                      input,
                      this->WriteOutput(execution, region),
                      CudaExecution::WindowOf(region, inputRegion),
                      options);
  }

private:
  cudaseg::Border
  GetBorder() const
  {
    // The types must match exactly, because a subclass may mean something else.
    const auto * condition = this->GetBoundaryCondition();
    const auto   is = [condition](const std::type_info & type) {
      return condition != nullptr && typeid(*condition) == type;
    };
    if (is(typeid(ZeroFluxNeumannBoundaryCondition<TInputImage>)))
    {
      return cudaseg::Border::Replicate;
    }
    if (is(typeid(ConstantBoundaryCondition<TInputImage>)))
    {
      return cudaseg::Border::Constant;
    }
    if (is(typeid(PeriodicBoundaryCondition<TInputImage>)))
    {
      return cudaseg::Border::Periodic;
    }
    itkExceptionMacro("the boundary condition must be ITK's ZeroFluxNeumann, Constant or Periodic one");
  }

  /** The pixels that the output's requested region depends on. */
  RegionType
  GetInputRegion() const
  {
    const RegionType & largest = this->GetInput()->GetLargestPossibleRegion();
    RegionType         region = this->GetOutput()->GetRequestedRegion();
    if (region.GetNumberOfPixels() == 0)
    {
      return { largest.GetIndex(), {} };
    }
    const bool periodic = this->GetBorder() == cudaseg::Border::Periodic;
    for (unsigned int axis = 0; axis < ImageDimension; ++axis)
    {
      const auto margin =
        std::max<SizeValueType>(this->GetKernelImage()->GetLargestPossibleRegion().GetSize(axis), 1) - 1;
      region.SetIndex(axis, region.GetIndex(axis) - static_cast<IndexValueType>(margin / 2));
      region.SetSize(axis, region.GetSize(axis) + margin);
      if (periodic && (region.GetIndex(axis) < largest.GetIndex(axis) ||
                       region.GetUpperIndex()[axis] > largest.GetUpperIndex()[axis]))
      {
        region.SetIndex(axis, largest.GetIndex(axis));
        region.SetSize(axis, largest.GetSize(axis));
      }
    }
    region.Crop(largest);
    return region;
  }

  cudaseg::ConvolutionOptions
  GetOptions() const
  {
    const TKernelImage * kernel = this->GetKernelImage();
    const RegionType &   region = kernel->GetLargestPossibleRegion();
    const auto *         weights = kernel->GetBufferPointer(); // Brings a resident kernel to the host.
    if (kernel->GetBufferedRegion() != region || (weights == nullptr && region.GetNumberOfPixels() > 0))
    {
      itkExceptionMacro("the kernel image does not hold all of its pixels; allocate it, or connect it to a source");
    }
    cudaseg::ConvolutionOptions options;
    options.size = CudaExecution::ShapeOf(region);
    options.kernel.assign(weights, weights + region.GetNumberOfPixels());
    options.normalize = this->GetNormalize();
    options.border = this->GetBorder();
    if (options.border == cudaseg::Border::Constant)
    {
      options.constant =
        static_cast<const ConstantBoundaryCondition<TInputImage> *>(this->GetBoundaryCondition())->GetConstant();
    }
    return options;
  }
};
} // namespace itk

#endif
