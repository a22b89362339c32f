// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMinimumImageFilter_h
#define itkCudaMinimumImageFilter_h

#include "itkCudaArithmeticImageFilterBase.h"

namespace itk
{
/** \class CudaMinimumImageFilter
 * \brief The lesser of two operands, or the second if either is NaN. Either may be a constant.
 *
 * \code
 * auto capped = itk::CudaMinimumImageFilter<Floats>::New();
 * capped->SetInput1(floats);
 * capped->SetConstant2(100);
 * capped->Update();
 * \endcode
 *
 * \sa MinimumImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = TInputImage1>
class ITK_TEMPLATE_EXPORT CudaMinimumImageFilter
  : public CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Minimum>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMinimumImageFilter);

  using Self = CudaMinimumImageFilter;
  using Superclass =
    CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Minimum>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaMinimumImageFilter);

protected:
  CudaMinimumImageFilter() = default;
  ~CudaMinimumImageFilter() override = default;
};
} // namespace itk

#endif
