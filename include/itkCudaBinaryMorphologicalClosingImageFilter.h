// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryMorphologicalClosingImageFilter_h
#define itkCudaBinaryMorphologicalClosingImageFilter_h

#include "itkCudaMorphologyImageFilterBase.h"

namespace itk
{
/** \class CudaBinaryMorphologicalClosingImageFilter
 * \brief Adds to the foreground the gaps into which the structuring element does not fit.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto closing = itk::CudaBinaryMorphologicalClosingImageFilter<Bytes, Bytes, Kernel>::New();
 * closing->SetInput(mask);
 * closing->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * closing->SetForegroundValue(1);
 * closing->Update();
 * \endcode
 *
 * \sa BinaryMorphologicalClosingImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaBinaryMorphologicalClosingImageFilter
  : public CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryMorphologicalClosingImageFilter);

  using Self = CudaBinaryMorphologicalClosingImageFilter;
  using Superclass = CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::RegionType;
  using typename Superclass::SizeType;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryMorphologicalClosingImageFilter);

  /** The value of the object. The default is the type's largest. */
  itkSetMacro(ForegroundValue, InputPixelType);
  itkGetConstMacro(ForegroundValue, InputPixelType);

  /** Whether the first step's result goes on beyond the image, where the second step sees it. On by default. */
  itkSetMacro(SafeBorder, bool);
  itkGetConstReferenceMacro(SafeBorder, bool);
  itkBooleanMacro(SafeBorder);

protected:
  CudaBinaryMorphologicalClosingImageFilter() = default;
  ~CudaBinaryMorphologicalClosingImageFilter() override = default;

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
                               cudaseg::Morphology::Dilate,
                               input,
                               this->WriteOutput(execution, region),
                               CudaExecution::ShapeOf(region),
                               this->GetElement(),
                               { static_cast<double>(m_ForegroundValue) },
                               m_SafeBorder ? cudaseg::Surround::Extended : cudaseg::Surround::Ignored);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "ForegroundValue: " << +m_ForegroundValue << '\n';
    os << indent << "SafeBorder: " << (m_SafeBorder ? "On" : "Off") << '\n';
  }

private:
  InputPixelType m_ForegroundValue{ NumericTraits<InputPixelType>::max() };
  bool           m_SafeBorder{ true };
};
} // namespace itk

#endif
