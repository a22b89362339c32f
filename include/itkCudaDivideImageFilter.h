// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaDivideImageFilter_h
#define itkCudaDivideImageFilter_h

#include "itkCudaArithmeticImageFilterBase.h"

namespace itk
{
/** \class CudaDivideImageFilter
 * \brief Divides the first operand by the second. Either may be a constant. Integers are rounded toward 0.
 *
 * A denominator of 0, or a real one within a tenth of its type's epsilon of 0, gives the type's highest value. As a
 * constant it is an error.
 *
 * \code
 * auto quotient = itk::CudaDivideImageFilter<Floats>::New();
 * quotient->SetInput1(floats);
 * quotient->SetConstant2(255);
 * quotient->Update();
 * \endcode
 *
 * \sa DivideImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = TInputImage1>
class ITK_TEMPLATE_EXPORT CudaDivideImageFilter
  : public CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Divide>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaDivideImageFilter);

  using Self = CudaDivideImageFilter;
  using Superclass =
    CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Divide>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaDivideImageFilter);

protected:
  CudaDivideImageFilter() = default;
  ~CudaDivideImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    // VerifyPreconditions would be too early: a constant that another filter computes has no value there yet.
    const auto * denominator = this->template FindConstant<typename Superclass::PixelType>(1);
    if (denominator != nullptr && cudaseg::IsZeroDenominator(denominator))
    {
      itkCudaInvalidInputMacro("the constant denominator is zero");
    }
    Superclass::GenerateRegion(execution, region);
  }
};
} // namespace itk

#endif
