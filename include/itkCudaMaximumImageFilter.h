// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMaximumImageFilter_h
#define itkCudaMaximumImageFilter_h

#include "itkCudaArithmeticImageFilterBase.h"

namespace itk
{
/** \class CudaMaximumImageFilter
 * \brief The greater of two operands, or the second if either is NaN. Either may be a constant.
 *
 * \code
 * auto positive = itk::CudaMaximumImageFilter<Floats>::New();
 * positive->SetInput1(floats);
 * positive->SetConstant2(0);
 * positive->Update();
 * \endcode
 *
 * \sa MaximumImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = TInputImage1>
class ITK_TEMPLATE_EXPORT CudaMaximumImageFilter
  : public CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Maximum>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMaximumImageFilter);

  using Self = CudaMaximumImageFilter;
  using Superclass =
    CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Maximum>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaMaximumImageFilter);

protected:
  CudaMaximumImageFilter() = default;
  ~CudaMaximumImageFilter() override = default;
};
} // namespace itk

#endif
