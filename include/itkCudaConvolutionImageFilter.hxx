// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaConvolutionImageFilter_hxx
#define itkCudaConvolutionImageFilter_hxx

#include <typeinfo>

namespace itk
{
template <typename TInputImage, typename TKernelImage, typename TOutputImage>
cudaseg::Border
CudaConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::GetBorder() const
{
  // Exact types: a subclass may mean something else.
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

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
auto
CudaConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::GetInputRegion() const -> RegionType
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

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
void
CudaConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::GenerateInputRequestedRegion()
{
  const_cast<TInputImage *>(this->GetInput())->SetRequestedRegion(this->GetInputRegion());
  const_cast<TKernelImage *>(this->GetKernelImage())->SetRequestedRegionToLargestPossibleRegion();
}

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
cudaseg::ConvolutionOptions
CudaConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::GetOptions() const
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

template <typename TInputImage, typename TKernelImage, typename TOutputImage>
void
CudaConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>::GenerateRegion(CudaExecution &    execution,
                                                                                    const RegionType & region)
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
} // namespace itk

#endif
