// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaSubtractImageFilter_h
#define itkCudaSubtractImageFilter_h

#include "itkCudaArithmeticImageFilterBase.h"

namespace itk
{
/** \class CudaSubtractImageFilter
 * \brief Subtracts the second operand from the first. Either may be a constant. Integers wrap around.
 *
 * \code
 * auto difference = itk::CudaSubtractImageFilter<Floats>::New();
 * difference->SetInput1(floats);
 * difference->SetConstant2(100);
 * difference->Update();
 * \endcode
 *
 * \sa SubtractImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = TInputImage1>
class ITK_TEMPLATE_EXPORT CudaSubtractImageFilter
  : public CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Subtract>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSubtractImageFilter);

  using Self = CudaSubtractImageFilter;
  using Superclass =
    CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Subtract>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaSubtractImageFilter);

protected:
  CudaSubtractImageFilter() = default;
  ~CudaSubtractImageFilter() override = default;
};
} // namespace itk

#endif
