// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGrayscaleMorphologyImageFilter_h
#define itkCudaGrayscaleMorphologyImageFilter_h

#include "itkCudaMorphologyImageFilterBase.h"

namespace itk
{
/** \class CudaGrayscaleMorphologyImageFilter
 * \brief What grey erosion and dilation share.
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaGrayscaleMorphologyImageFilter
  : public CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGrayscaleMorphologyImageFilter);

  using Self = CudaGrayscaleMorphologyImageFilter;
  using Superclass = CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using PixelType = typename TInputImage::PixelType;

  itkOverrideGetNameOfClassMacro(CudaGrayscaleMorphologyImageFilter);

  /** The value beyond the image. The default is the type's largest for erosion, and its lowest for dilation. */
  itkSetMacro(Boundary, PixelType);
  itkGetConstMacro(Boundary, PixelType);

protected:
  explicit CudaGrayscaleMorphologyImageFilter(cudaseg::Morphology operation)
    : m_Operation(operation)
    , m_Boundary(operation == cudaseg::Morphology::Erode ? NumericTraits<PixelType>::max()
                                                         : NumericTraits<PixelType>::NonpositiveMin())
  {}
  ~CudaGrayscaleMorphologyImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::GreyMorphology(execution.GetContext(),
                            m_Operation,
                            input,
                            this->WriteOutput(execution, region),
                            CudaExecution::ShapeOf(region),
                            this->GetElement(),
                            m_Boundary);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Boundary: " << +m_Boundary << '\n';
  }

private:
  cudaseg::Morphology m_Operation;
  PixelType           m_Boundary;
};
} // namespace itk

#endif
