// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryMorphologicalOpeningImageFilter_h
#define itkCudaBinaryMorphologicalOpeningImageFilter_h

#include "itkCudaMorphologyImageFilterBase.h"

namespace itk
{
/** \class CudaBinaryMorphologicalOpeningImageFilter
 * \brief Removes the parts of the foreground into which the structuring element does not fit.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto opening = itk::CudaBinaryMorphologicalOpeningImageFilter<Bytes, Bytes, Kernel>::New();
 * opening->SetInput(mask);
 * opening->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * opening->SetForegroundValue(1);
 * opening->Update();
 * \endcode
 *
 * \sa BinaryMorphologicalOpeningImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaBinaryMorphologicalOpeningImageFilter
  : public CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryMorphologicalOpeningImageFilter);

  using Self = CudaBinaryMorphologicalOpeningImageFilter;
  using Superclass = CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::RegionType;
  using typename Superclass::SizeType;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryMorphologicalOpeningImageFilter);

  /** The value of the object. The default is the type's largest. */
  itkSetMacro(ForegroundValue, InputPixelType);
  itkGetConstMacro(ForegroundValue, InputPixelType);

  /** The value for pixels that leave the object. The default is 0. */
  itkSetMacro(BackgroundValue, InputPixelType);
  itkGetConstMacro(BackgroundValue, InputPixelType);

protected:
  CudaBinaryMorphologicalOpeningImageFilter() = default;
  ~CudaBinaryMorphologicalOpeningImageFilter() override = default;

  SizeType
  GetReach() const override
  {
    return this->GetRadius() + this->GetRadius();
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::BinaryOpenOrClose(execution.GetContext(),
                               cudaseg::Morphology::Erode,
                               input,
                               this->WriteOutput(execution, region),
                               CudaExecution::ShapeOf(region),
                               this->GetElement(),
                               { static_cast<double>(m_ForegroundValue), static_cast<double>(m_BackgroundValue) });
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "ForegroundValue: " << +m_ForegroundValue << '\n';
    os << indent << "BackgroundValue: " << +m_BackgroundValue << '\n';
  }

private:
  InputPixelType m_ForegroundValue{ NumericTraits<InputPixelType>::max() };
  InputPixelType m_BackgroundValue{};
};
} // namespace itk

#endif
